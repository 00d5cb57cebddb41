"""What self-, co- and tri-training share: some voters, each retrained in every round on its own pseudo-labels."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from softcount.arrays import Ints
from softcount.methods.problem import Problem, share_changed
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

    last: dict[int, tuple[Ints, Record]] = {}  # by round; scoring the sample costs as much as training

    def step(pupils: Pupils, round: int) -> tuple[Pupils, Record]:
        before = last.pop(round - 1, None) or (problem.answers(judge(pupils)), problem.observe(judge(pupils)))
        retrained = retrain(pupils, round)
        same = all(map(operator.is_, pupils, retrained))
        last[round] = before if same else (problem.answers(judge(retrained)), problem.observe(judge(retrained)))
        # Answers can stand still for a round while the sets are still filling.
        sizes = [len(pupil.taken) for pupil in retrained]
        growth = (sum(sizes) - sum(len(pupil.taken) for pupil in pupils)) / max(sum(sizes), 1)
        record = {"change": max(share_changed(before[0], last[round][0]), growth)} | last[round][1]
        return retrained, record | ({"pseudo_labelled": sizes} if any(sizes) else {})

    outcome = iterate(lambda: tuple(Pupil(voter, PseudoLabels.none()) for voter in start()), step, loop)
    taken = sum((pupil.taken for pupil in outcome.model), PseudoLabels.none())
    return Wrapped(judge(outcome.model), outcome.history, outcome.stop_reason, taken, tuple(sources))
