"""Tri-training (Zhou and Li 2005; Søgaard 2010): each of three learners trains on what the other two agree on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from softcount.arrays import Ints
from softcount.errors import InputError
from softcount.methods.problem import Problem, Student
from softcount.methods.pseudo_labels import BUDGET, PseudoLabels, Shortlist
from softcount.methods.rounds import Loop
from softcount.methods.wrapper import Pupil, Pupils, Wrapped, wrap
from softcount.models.judges import Majority, Voter
from softcount.models.rows import Examples, Rows

OTHERS = ((1, 2), (0, 2), (0, 1))


@dataclass(frozen=True)
class TriTraining:
    students: tuple[Student, Student, Student]
    resample: bool = True  # start each on a bootstrap sample, since three learners of one kind would be the same
    error_test: bool = True  # take an update only while the estimated number of wrong pseudo-labels falls
    disagreement: bool = False  # take only the rows that the learner itself gets otherwise
    budget: int = BUDGET  # rows that a learner may take; beyond that, a random choice
    weight: float = 1.0  # of an unlabelled row

    @staticmethod
    def of(students: Sequence[Student], variant: str, weight: float, budget: int = BUDGET) -> "TriTraining":
        """Zhou and Li's `bootstrap`, or Søgaard's `generalised` or `disagreement`."""
        first, second, third = students
        alike = first.learner == second.learner == third.learner
        if variant == "generalised" and alike:
            raise InputError("Generalised tri-training needs different learners. Name three, or leave out --learner.")
        error_test, disagreement = alike and variant == "bootstrap", variant == "disagreement"
        return TriTraining((first, second, third), alike, error_test, disagreement, budget, weight)

    def __call__(self, problem: Problem, loop: Loop) -> Wrapped:
        def start() -> list[Voter]:
            random = np.random.default_rng(problem.seed)
            sets = [bootstrap(problem.labelled, random) if self.resample else problem.labelled for _ in range(3)]
            return [replace(problem, labelled=one).train(s) for one, s in zip(sets, self.students, strict=True)]

        def retrain(pupils: Pupils, round: int) -> Pupils:
            voters = [pupil.voter for pupil in pupils]
            errors = _joint_errors(problem.labelled, voters)
            if self.error_test and all(error >= pupil.error for error, pupil in zip(errors, pupils, strict=True)):
                return pupils  # no offer could pass the test
            offers = problem.corpus.sum(
                "agreement", _offers, voters, self.disagreement, self.budget, problem.seed, round
            )
            return tuple(self._update(problem, i, pupils[i], offers.lists[i].rows, errors[i]) for i in range(3))

        sources = [" and ".join(self.students[other].name for other in pair) for pair in OTHERS]
        return wrap(problem, loop, start, retrain, Majority, sources)

    def _update(self, problem: Problem, i: int, pupil: Pupil, offer: PseudoLabels, error: float) -> Pupil:
        if self.error_test:
            offer = offer.best(safe_size(len(offer), error, len(pupil.taken), pupil.error))
        return Pupil(offer.train(problem, self.students[i], self.weight), offer, error) if len(offer) else pupil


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


def _offers(rows: Rows, voters: Sequence[Voter], disagreement: bool, budget: int, seed: int, round: int) -> Offers:
    votes, lists = _votes(rows, voters), []
    for i, (j, k) in enumerate(OTHERS):
        wanted = (votes[j] == votes[k]) & ~(disagreement & (votes[i] == votes[j]))
        offer = PseudoLabels.of(rows.numbers, votes[j], rows.draws(seed, round, i + 1), round, i)
        lists.append(Shortlist.of(offer.take(wanted), budget))
    return Offers(tuple(lists))


def _joint_errors(labelled: Examples, voters: Sequence[Voter]) -> list[float]:
    """For each learner, how often the other two are wrong on the labelled rows where they agree."""
    votes = _votes(labelled.rows, voters)
    agreed = [labelled.weights * (votes[j] == votes[k]) for j, k in OTHERS]
    return [
        float(weights @ (votes[j] != labelled.labels) / weights.sum()) if weights.any() else 1.0
        for weights, (j, _) in zip(agreed, OTHERS, strict=True)
    ]


def _votes(rows: Rows, voters: Sequence[Voter]) -> list[Ints]:
    return [voter.scores(rows).argmax(axis=1) for voter in voters]
