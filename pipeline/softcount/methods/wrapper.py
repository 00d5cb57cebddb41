"""What self-, co- and tri-training share: some voters, each retrained in every round on its own pseudo-labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from softcount.methods.problem import Problem
from softcount.methods.pseudo_labels import PseudoLabels
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.judges import Judge, Voter


@dataclass(frozen=True)
class Pupil:
    voter: Voter
    taken: PseudoLabels  # what it was last trained on, beside the labelled rows
    error: float = 0.5  # the estimated share of those that are wrong, where a method keeps track


@dataclass(frozen=True)
class Wrapped(Outcome[Judge]):
    pseudo_labels: PseudoLabels
    sources: tuple[str, ...]  # the names of those who chose them


Pupils = tuple[Pupil, ...]


def wrap(
    problem: Problem,
    loop: Loop,
    start: Callable[[], Sequence[Voter]],
    retrain: Callable[[Pupils, int], Pupils],
    combine: Callable[[tuple[Voter, ...]], Judge],
    sources: Sequence[str],
) -> Wrapped:
    """Apply `retrain(pupils, round)` until the combined voters' answers settle."""

    def judge(pupils: Pupils) -> Judge:
        return combine(tuple(pupil.voter for pupil in pupils))

    def step(pupils: Pupils, round: int) -> tuple[Pupils, Record]:
        retrained = retrain(pupils, round)
        record, sizes = problem.record(judge(pupils), judge(retrained)), [len(pupil.taken) for pupil in retrained]
        # Answers can stand still for a round while the sets are still filling.
        grown = sum(sizes) - sum(len(pupil.taken) for pupil in pupils)
        record["change"] = max(record["change"], grown / max(sum(sizes), 1))
        return retrained, record | ({"pseudo_labelled": sizes} if any(sizes) else {})

    outcome = iterate(lambda: tuple(Pupil(voter, PseudoLabels.none()) for voter in start()), step, loop)
    taken = sum((pupil.taken for pupil in outcome.model), PseudoLabels.none())
    return Wrapped(judge(outcome.model), outcome.history, outcome.stop_reason, taken, tuple(sources))
