"""Tri-training (Zhou and Li 2005; Søgaard 2010): each of three learners trains on what the other two agree on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from softcount.arrays import Ints
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.pseudo_labels import BUDGET, PseudoLabels, Shortlist
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.wrappers.wrapper import Member, Members, WrapperOutcome, wrap
from softcount.methods.rounds import Loop
from softcount.models.classification.row_scorers import MajorityVote, ViewScorer
from softcount.models.rows import Examples, Rows

OTHERS = ((1, 2), (0, 2), (0, 1))  # for each learner, the two that label rows for it


@dataclass(frozen=True)
class TriTraining:
    view_learners: tuple[ViewLearner, ViewLearner, ViewLearner]
    resample: bool = True  # start each on a bootstrap sample, since three learners of one kind would be the same
    error_test: bool = True  # take an update only while the estimated number of wrong pseudo-labels falls
    disagreement: bool = False  # take only the rows to which the learner itself gives another class
    budget: int = BUDGET  # rows that a learner may take; beyond that, a random choice
    weight: float = 1.0  # of an unlabelled row

    @staticmethod
    def of(view_learners: Sequence[ViewLearner], variant: str, weight: float, budget: int = BUDGET) -> "TriTraining":
        """Zhou and Li's `bootstrap`, or Søgaard's `generalised` or `disagreement`."""
        first, second, third = view_learners
        alike = first.learner == second.learner == third.learner
        return TriTraining(
            view_learners=(first, second, third),
            resample=alike,
            error_test=alike and variant == "bootstrap",
            disagreement=variant == "disagreement",
            budget=budget,
            weight=weight,
        )

    def __call__(self, problem: Problem, loop: Loop) -> WrapperOutcome:
        def start() -> list[ViewScorer]:
            random = np.random.default_rng(problem.seed)
            sets = [bootstrap(problem.labelled, random) if self.resample else problem.labelled for _ in range(3)]
            return [replace(problem, labelled=one).train(s) for one, s in zip(sets, self.view_learners, strict=True)]

        def retrain(members: Members, round: int) -> Members:
            view_scorers = [member.view_scorer for member in members]
            errors = _joint_errors(problem.labelled, view_scorers)
            if self.error_test and all(error >= member.error for error, member in zip(errors, members, strict=True)):
                return members  # no offer could pass the test
            offers = problem.corpus.sum(
                "agreement", _offers, view_scorers, self.disagreement, self.budget, problem.seed, round
            )
            return tuple(self._update(problem, i, members[i], offers.lists[i].rows, errors[i]) for i in range(3))

        sources = [" and ".join(self.view_learners[other].name for other in pair) for pair in OTHERS]
        return wrap(problem, loop, start, retrain, MajorityVote, sources)

    def _update(self, problem: Problem, i: int, member: Member, offer: PseudoLabels, error: float) -> Member:
        if self.error_test:
            offer = offer.best(safe_size(len(offer), error, len(member.taken), member.error))
        return Member(offer.train(problem, self.view_learners[i], self.weight), offer, error) if len(offer) else member


def safe_size(offered: int, error: float, last_size: int, last_error: float) -> int:
    """Zhou and Li's test: how many of the offered rows can be taken with error x size still falling, or 0."""
    if error >= last_error:
        return 0
    last_size = last_size or floor(error / (last_error - error) + 1)
    if offered <= last_size:
        return 0
    if error * offered < last_error * last_size:
        return offered
    return ceil(last_error * last_size / error - 1) if last_size > error / (last_error - error) else 0


def bootstrap(labelled: Examples, random: np.random.Generator) -> Examples:
    """A resample within each class, so that none is lost."""
    labels = labelled.labels
    by_class, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    return labelled.take(by_class[(np.cumsum(sizes) - sizes)[labels] + random.integers(sizes[labels])])


@dataclass(frozen=True)
class Offers:
    lists: tuple[Shortlist, ...]  # for each learner

    def __add__(self, other: "Offers") -> "Offers":
        return Offers(tuple(ours + theirs for ours, theirs in zip(self.lists, other.lists, strict=True)))


def _offers(
    rows: Rows, view_scorers: Sequence[ViewScorer], disagreement: bool, budget: int, seed: int, round: int
) -> Offers:
    votes, lists = _votes(rows, view_scorers), []
    for i, (j, k) in enumerate(OTHERS):
        wanted = (votes[j] == votes[k]) & ~(disagreement & (votes[i] == votes[j]))
        offer = PseudoLabels.of(rows.numbers, votes[j], rows.draws(seed, round, i + 1), round, i)
        lists.append(Shortlist.of(offer.take(wanted), budget))
    return Offers(tuple(lists))


def _joint_errors(labelled: Examples, view_scorers: Sequence[ViewScorer]) -> list[float]:
    """For each learner, how often the other two are wrong on the labelled rows where they agree."""
    votes = _votes(labelled.rows, view_scorers)
    agreed = [labelled.weights * (votes[j] == votes[k]) for j, k in OTHERS]
    return [
        float(weights @ (votes[j] != labelled.labels) / weights.sum()) if weights.any() else 1.0
        for weights, (j, _) in zip(agreed, OTHERS, strict=True)
    ]


def _votes(rows: Rows, view_scorers: Sequence[ViewScorer]) -> list[Ints]:
    return [view_scorer.scores(rows).argmax(axis=1) for view_scorer in view_scorers]


def build(setup: Setup) -> TriTraining:
    variant = setup.options.chosen_variant
    default = (None, "logistic", "svm") if variant == "generalised" else (None,)
    learners = setup.learners(setup.view, setup.view, setup.view, default=default)
    return TriTraining.of(learners, variant, setup.weight, setup.options.max_pseudo_labels)
