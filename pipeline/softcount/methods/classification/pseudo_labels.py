"""Choosing rows of the corpus to train on. Workers shortlist them by number; only those chosen are then fetched."""

from dataclasses import dataclass, fields
from math import ceil

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.methods.classification.class_mix import places_in_class
from softcount.methods.classification.problem import Problem, ViewLearner, drawn, fetch
from softcount.models.classification.row_scorers import RowScorer, ViewScorer
from softcount.models.probability import log_softmax
from softcount.models.rows import Examples, Rows, View

BUDGET = 50_000  # rows that a learner holds at once


@dataclass(frozen=True)
class PseudoLabels:
    """Each field has an entry for each row."""

    numbers: Ints
    labels: Ints
    priorities: Floats  # the higher, the sooner a row is chosen
    rounds: Ints  # the round in which it was chosen
    sources: Ints  # the learner that chose it

    @staticmethod
    def of(numbers: Ints, labels: Ints, priorities: Floats, round: int, source: int) -> "PseudoLabels":
        return PseudoLabels(numbers, labels, priorities, np.full(len(numbers), round), np.full(len(numbers), source))

    @staticmethod
    def none() -> "PseudoLabels":
        return PseudoLabels.of(np.arange(0), np.arange(0), np.zeros(0), 0, 0)

    def __len__(self) -> int:
        return len(self.numbers)

    def __add__(self, other: "PseudoLabels") -> "PseudoLabels":
        return PseudoLabels(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def take(self, rows: Ints | Bools) -> "PseudoLabels":
        return PseudoLabels(*(getattr(self, field.name)[rows] for field in fields(self)))

    def best(self, limit: int, quotas: Ints | None = None) -> "PseudoLabels":
        """At most `limit` rows, and of each class at most its quota. Ties go to the earlier row."""
        ranked = self.take(np.lexsort((self.numbers, -self.priorities)))
        if quotas is not None:
            ranked = ranked.take(places_in_class(ranked.labels) < quotas[ranked.labels])
        return ranked.take(np.arange(min(limit, len(ranked))))

    def examples(self, problem: Problem, view: View, weight: float = 1.0) -> Examples:
        """These rows, fetched from the corpus, in this order."""
        rows = fetch(problem.corpus, self.numbers, view.names)
        rows = rows.take(np.searchsorted(rows.numbers, self.numbers))
        return Examples.of(rows, self.labels, problem.labelled.classes, weight)

    def train(self, problem: Problem, view_learner: ViewLearner, weight: float) -> ViewScorer:
        """The learner, trained on the labelled rows and these, in the corpus's order."""
        in_order = self.take(np.argsort(self.numbers))
        return problem.train(view_learner, in_order.examples(problem, view_learner.view, weight))


@dataclass(frozen=True)
class Shortlist:
    """The best rows so far. Two add up to the best of both, so the sum stays small however large the corpus."""

    rows: PseudoLabels
    limit: int
    quotas: Ints | None = None
    offered: int = 0  # how many rows there were to choose from

    @staticmethod
    def of(rows: PseudoLabels, limit: int, quotas: Ints | None = None) -> "Shortlist":
        return Shortlist(rows.best(limit, quotas), limit, quotas, len(rows))

    def __add__(self, other: "Shortlist") -> "Shortlist":
        best = (self.rows + other.rows).best(self.limit, self.quotas)
        return Shortlist(best, self.limit, self.quotas, self.offered + other.offered)


@dataclass(frozen=True)
class Selection:
    """Which rows a learner labels: those of a random pool that it is surest of."""

    threshold: float = 0.0
    pool: int | None = None  # rows looked at in a round; by default, the budget
    throttle: int | None = None  # rows by which a set may grow in a round; by default, a tenth of all that it may hold
    balance: bool = True  # whether each class is limited to its share of those
    budget: int = BUDGET  # rows that a set may hold

    def choose(
        self, problem: Problem, labeller: RowScorer, taken: PseudoLabels, round: int, source: int = 0, steps: int = 1
    ) -> PseudoLabels:
        """Rows that are not yet `taken`, as many as `steps` rounds allow."""
        throttle = self.throttle or ceil(min(self.budget, problem.size) / 10)
        limit = max(0, min(steps * throttle, self.budget - len(taken)))
        quotas = np.ceil(limit * problem.shares - 1e-9).astype(np.int64) if self.balance else None
        pool = problem.corpus.map(drawn, (self.pool or self.budget) / max(problem.size, 1), problem.seed, round)
        offers = pool.map(_confident, labeller, self.threshold, taken.numbers, round, source)
        return offers.sum("pseudo-label", Shortlist.of, limit, quotas).rows


def _confident(rows: Rows, labeller: RowScorer, threshold: float, taken: Ints, round: int, source: int) -> PseudoLabels:
    logs = log_softmax(labeller.scores(rows))
    offered = PseudoLabels.of(rows.numbers, logs.argmax(axis=1), logs.max(axis=1), round, source)
    return offered.take((np.exp(offered.priorities) >= threshold) & ~np.isin(rows.numbers, taken))
