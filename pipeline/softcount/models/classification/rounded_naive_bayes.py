"""Naive Bayes EM for many classes, whose tables of terms by classes are rounded so that they travel small."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.classification.naive_bayes import Mixture, SoftCounts
from softcount.models.classification.soft_totals import soft_totals
from softcount.models.counts import Additive, RowCounts
from softcount.models.kernel import kernel
from softcount.models.probability import log_softmax
from softcount.models.whole_numbers import WholeNumbers

COUNT_STEP, LOG_STEP = np.float32(1 / 128), np.float32(1 / 64)
"""To which a shard's counts, and log-probabilities, are rounded. Finer steps make larger messages."""
TABULATED = 4096  # count steps. Nearly all cells have fewer, and looking their boosts up is faster than a logarithm


@dataclass(frozen=True)
class RoundedCounts(Additive):
    terms: WholeNumbers  # (terms, classes), in count steps
    rows: Floats  # (classes,)
    log_likelihood: float

    @staticmethod
    def under(matrix: Matrix, weights: Floats, bias: Floats, factor: float = 1.0) -> "RoundedCounts":
        """Under the posteriors of a linear model, as `soft_totals` takes it."""
        totals, log_likelihood = soft_totals(matrix, weights, bias, factor)
        steps = np.multiply(totals.sums, 1 / COUNT_STEP, out=totals.sums)
        return RoundedCounts(WholeNumbers(np.rint(steps, out=steps)), totals.rows, log_likelihood)


@dataclass(frozen=True)
class RoundedTerms:
    """Each class's distribution over the terms."""

    boosts: WholeNumbers  # (terms, classes), in log steps: how much likelier each term is than one never seen
    log_unseen: Floats  # (classes,)

    @staticmethod
    def estimate(labelled: RowCounts, corpus: WholeNumbers, weight: float, smoothing: float) -> "RoundedTerms":
        """A ratio is a count over the smoothing, and a boost is the logarithm of one more than that."""
        step_ratio, labelled_ratios = float(COUNT_STEP) * weight / smoothing, labelled.values / smoothing
        boosts, steps = np.empty(corpus.values.shape, np.uint16), np.zeros(corpus.values.shape[1])
        _boost(corpus.values, step_ratio, boosts, steps)
        ratios = step_ratio * corpus.values[labelled.rows] + labelled_ratios
        boosts[labelled.rows] = np.rint(np.log1p(ratios, dtype=np.float32) / LOG_STEP)
        totals = len(boosts) + step_ratio * steps + labelled_ratios.sum(axis=0)
        return RoundedTerms(WholeNumbers(boosts), -np.log(totals))

    @cached_property
    def logs(self) -> Floats:
        """(terms, classes): log P(term | class)."""
        logs = self.boosts.values * LOG_STEP
        logs += self.log_unseen.astype(np.float32)
        return logs

    def __getstate__(self) -> dict[str, object]:
        """Each process makes its own `logs`."""
        return {name: value for name, value in vars(self).items() if name != "logs"}


@dataclass(frozen=True)
class RoundedMixture:
    terms: RoundedTerms
    log_prior: Floats  # (classes,)

    @staticmethod
    def estimate(labelled: SoftCounts, corpus: RoundedCounts, weight: float, smoothing: float) -> "RoundedMixture":
        """The M-step. `weight` is that of an unlabelled row."""
        rows = labelled.rows + weight * corpus.rows
        log_prior = np.log(np.maximum(rows / rows.sum(), np.exp(IMPOSSIBLE)))
        return RoundedMixture(RoundedTerms.estimate(labelled.terms, corpus.terms, weight, smoothing), log_prior)

    @property
    def mixture(self) -> Mixture:
        return Mixture(self.terms.logs, self.log_prior)

    def scores(self, matrix: Matrix) -> Floats:
        return self.mixture.scores(matrix)

    def expect(self, matrix: Matrix) -> RoundedCounts:
        return RoundedCounts.under(matrix, self.terms.logs, self.log_prior)

    def shifted(self, bias: Floats) -> "RoundedMixture":
        """With `bias` (classes,) added to the scores."""
        return replace(self, log_prior=log_softmax((self.log_prior + bias)[None])[0])

    def log_likelihood(self, labelled: SoftCounts, smoothing: float) -> float:
        """Of the labelled rows, and of the Dirichlet prior that the smoothing stands for."""
        boosts, counts = self.terms.boosts.values, labelled.terms
        boosted = np.vdot(counts.values, boosts[counts.rows]) + smoothing * boosts.sum(dtype=np.int64)
        uses = counts.values.sum(axis=0) + smoothing * len(boosts)
        return float(float(LOG_STEP) * boosted + uses @ self.terms.log_unseen + labelled.rows @ self.log_prior)


@kernel
def _boost(steps: Floats | Ints, step_ratio: float, boosts: Ints, totals: Floats) -> None:
    """Fill in the `boosts` of counts that are given in steps, and add each class's steps to `totals`."""
    table = np.rint(np.log1p(step_ratio * np.arange(TABULATED)) / LOG_STEP).astype(np.uint16)
    for term in range(len(steps)):
        for to in range(len(totals)):
            totals[to] += steps[term, to]
        for to in range(len(totals)):
            if steps[term, to] < TABULATED:
                boosts[term, to] = table[np.uint32(steps[term, to])]
            else:
                boosts[term, to] = np.rint(np.log1p(step_ratio * steps[term, to]) / LOG_STEP)
