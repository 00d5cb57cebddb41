"""The loop that every iterative method runs in: step, record, checkpoint, and stop or resume."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.checkpoints import Checkpoints

M = TypeVar("M")

Record = dict[str, Any]
"""A round's entry in metrics.json. The stop rule reads `objective`, which is to rise, or `change`, which is to fall."""


@dataclass(frozen=True)
class Loop:
    """How long to go on, and where the rounds are kept and shown."""

    rounds: int
    tolerance: float = 0.0  # 0 runs every round
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    watcher: Watcher = field(default_factory=Watcher)
    name: str = "round"

    def stage(self, name: str) -> "Loop":
        """A loop within this one's method, such as a restart, with checkpoints of its own."""
        return replace(self, checkpoints=self.checkpoints / name.replace(" ", "-"), name=f"{self.name}, {name}")

    def stop_reason(self, history: tuple[Record, ...]) -> str | None:
        """Say why to stop, or None. It reads only the history, so a resumed run stops where an unbroken one would."""
        if self.tolerance and history:
            if "change" in history[-1]:
                if history[-1]["change"] <= self.tolerance:
                    return "converged"
            elif len(history) > 1 and "objective" in history[-1]:
                before, after = (record["objective"] for record in history[-2:])
                if after - before <= self.tolerance * abs(before):
                    return "converged" if after >= before - 1e-12 * abs(before) else "objective fell"
        return "round limit" if len(history) >= self.rounds else None


@dataclass(frozen=True)
class Outcome(Generic[M]):
    model: M
    history: tuple[Record, ...]
    stop_reason: str

    @property
    def metrics(self) -> dict[str, Any]:
        return {"rounds": list(self.history), "stop_reason": self.stop_reason}


def iterate(start: Callable[[], M], step: Callable[[M, int], tuple[M, Record]], loop: Loop) -> Outcome[M]:
    """Apply `step(model, round)` from round 1. `start` is not called when there is a checkpoint to resume from."""
    model, history = loop.checkpoints.latest() or (start(), ())
    if len(history) > loop.rounds:  # a default that depends on the data cannot be compared any sooner
        raise InputError(f"The run has had {len(history)} rounds already. Ask for more --rounds, or give --overwrite.")
    while not (reason := loop.stop_reason(history)):
        loop.watcher.rounds(loop.name, len(history), loop.rounds)
        number = len(history) + 1
        model, record = step(model, number)
        history = (*history, {"round": number} | record)
        loop.checkpoints.save(number, (model, history))
    loop.watcher.rounds(loop.name, len(history), len(history))
    return Outcome(model, history, reason)


def once(work: Callable[[], M], loop: Loop) -> M:
    """Run `work` as a stage with the loop's name, and checkpoint its result so that a resumed run skips it."""
    result: M
    with loop.watcher.during(loop.name):
        if kept := loop.checkpoints.latest():
            result, _ = kept
        else:
            result = work()
            loop.checkpoints.save(1, (result, ()))
    return result
