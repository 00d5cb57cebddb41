"""Two views that teach each other: co-training (Blum and Mitchell 1998) and co-EM (Nigam and Ghani 2000)."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.pseudo_labels import PseudoLabels, Selection
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.soft_labels import SoftLabelling
from softcount.methods.classification.wrappers.wrapper import Member, Members, WrapperOutcome, wrap
from softcount.methods.rounds import Loop
from softcount.models.classification.row_scorers import ProductOfExperts


@dataclass(frozen=True)
class CoTraining:
    """Shared: both views add to one set. Cross: each trains on a set of its own, which the other fills."""

    view_learners: tuple[ViewLearner, ViewLearner]
    variant: str = "shared"
    selection: Selection = field(default_factory=Selection)
    weight: float = 1.0  # of an unlabelled row

    def __call__(self, problem: Problem, loop: Loop) -> WrapperOutcome:
        def retrain(members: Members, round: int) -> Members:
            # Each view chooses rows for the other.
            offers = [
                self.selection.choose(problem, members[1 - i].view_scorer, members[i].taken, round, 1 - i)
                for i in (0, 1)
            ]
            if self.variant == "shared":
                offers = [_agreed(offers[1] + offers[0]).best(self.selection.budget - len(members[0].taken))] * 2
            sets = [member.taken + offer for member, offer in zip(members, offers, strict=True)]
            return tuple(
                Member(taken.train(problem, view_learner, self.weight), taken)
                for view_learner, taken in zip(self.view_learners, sets, strict=True)
            )

        return _wrap(problem, loop, self.view_learners, retrain)


@dataclass(frozen=True)
class CoEm:
    """The views take turns to give each other soft labels for the whole corpus."""

    view_learners: tuple[ViewLearner, ViewLearner]
    soft_labelling: SoftLabelling = field(default_factory=SoftLabelling)

    def __call__(self, problem: Problem, loop: Loop) -> WrapperOutcome:
        def retrain(members: Members, round: int) -> Members:
            second = self.soft_labelling(problem, members[0].view_scorer, self.view_learners[1], round)
            first = self.soft_labelling(problem, second, self.view_learners[0], round)
            return Member(first, PseudoLabels.none()), Member(second, PseudoLabels.none())

        return _wrap(problem, loop, self.view_learners, retrain)


def _wrap(
    problem: Problem,
    loop: Loop,
    view_learners: tuple[ViewLearner, ViewLearner],
    retrain: Callable[[Members, int], Members],
) -> WrapperOutcome:
    return wrap(
        problem,
        loop,
        lambda: list(map(problem.train, view_learners)),
        retrain,
        lambda view_scorers: ProductOfExperts(view_scorers, (1.0, 1.0)),
        [view_learner.name for view_learner in view_learners],
    )


def _agreed(offers: PseudoLabels) -> PseudoLabels:
    """Each row once, and none that is offered with two labels."""
    _, first, row = np.unique(offers.numbers, return_index=True, return_inverse=True)
    conflicts = np.bincount(row, offers.labels != offers.labels[first][row], len(first))
    return offers.take(first[conflicts == 0])


def build_co_training(setup: Setup) -> CoTraining:
    return CoTraining(setup.two_views(), setup.options.chosen_variant, setup.selection, setup.weight)


def build_co_em(setup: Setup) -> CoEm:
    options = setup.options
    labelling = SoftLabelling(setup.weight, options.threshold, options.max_pseudo_labels, options.sharpen)
    return CoEm(setup.two_views(), labelling)
