"""What self-, co- and tri-training share: some models, each retrained in every round on its own pseudo-labels."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from softcount.arrays import Ints
from softcount.methods.classification.problem import Problem, share_changed
from softcount.methods.classification.pseudo_labels import PseudoLabels
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.classification.row_scorers import RowScorer, ViewScorer


@dataclass(frozen=True)
class Member:
    view_scorer: ViewScorer
    taken: PseudoLabels  # what it was last trained on, beside the labelled rows
    error: float = 0.5  # the estimated share of those that are wrong, where a method keeps track


@dataclass(frozen=True)
class WrapperOutcome(Outcome[RowScorer]):
    pseudo_labels: PseudoLabels
    sources: tuple[str, ...]  # the name of each learner that `pseudo_labels.sources` numbers


Members = tuple[Member, ...]


def wrap(
    problem: Problem,
    loop: Loop,
    start: Callable[[], Sequence[ViewScorer]],
    retrain: Callable[[Members, int], Members],
    combine: Callable[[tuple[ViewScorer, ...]], RowScorer],
    sources: Sequence[str],
) -> WrapperOutcome:
    """Apply `retrain(members, round)` until the combined models' answers settle."""

    def scorer(members: Members) -> RowScorer:
        return combine(tuple(member.view_scorer for member in members))

    def measured(members: Members) -> tuple[Ints, Record]:
        return problem.answers(scorer(members)), problem.observe(scorer(members))

    # Scoring the sample costs as much as training, so each round leaves its measurements for the next.
    by_round: dict[int, tuple[Ints, Record]] = {}

    def step(members: Members, round: int) -> tuple[Members, Record]:
        answers, observed = by_round.pop(round - 1) if by_round else measured(members)
        retrained = retrain(members, round)
        new_answers = answers
        if not all(map(operator.is_, members, retrained)):
            new_answers, observed = measured(retrained)
        by_round[round] = new_answers, observed
        # Answers can stand still for a round while the sets are still filling.
        sizes = [len(member.taken) for member in retrained]
        growth = (sum(sizes) - sum(len(member.taken) for member in members)) / max(sum(sizes), 1)
        record = {"change": max(share_changed(answers, new_answers), growth)} | observed
        return retrained, record | ({"pseudo_labelled": sizes} if any(sizes) else {})

    outcome = iterate(lambda: tuple(Member(view_scorer, PseudoLabels.none()) for view_scorer in start()), step, loop)
    taken = sum((member.taken for member in outcome.model), PseudoLabels.none())
    return WrapperOutcome(scorer(outcome.model), outcome.history, outcome.stop_reason, taken, tuple(sources))
