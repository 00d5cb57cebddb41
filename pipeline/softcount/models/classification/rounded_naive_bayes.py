"""Naive Bayes EM for many classes, whose tables of terms by classes are rounded so that they travel small."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.classification.naive_bayes import Mixture, SoftCounts
from softcount.models.classification.soft_totals import soft_totals
from softcount.models.counts import Additive
from softcount.models.probability import log_softmax
from softcount.models.whole_numbers import WholeNumbers

COUNT_STEP, LOG_STEP = np.float32(1 / 128), np.float32(1 / 64)
"""To which a shard's counts, and log-probabilities, are rounded. Finer steps make larger messages."""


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
class RoundedMixture:
    boosts: WholeNumbers  # (terms, classes), in log steps: how much likelier each term is than one never seen
    log_unseen: Floats  # (classes,)
    log_prior: Floats  # (classes,)

    @staticmethod
    def estimate(labelled: SoftCounts, corpus: RoundedCounts, weight: float, smoothing: float) -> "RoundedMixture":
        """The M-step. `weight` is that of an unlabelled row."""
        ratios = corpus.terms.values * np.float32(COUNT_STEP * weight / smoothing)
        ratios[labelled.terms.rows] += labelled.terms.values / smoothing
        ratios += 1
        log_unseen = -np.log(ratios.sum(axis=0, dtype=np.float64))
        boosts = np.multiply(np.log(ratios, out=ratios), 1 / LOG_STEP, out=ratios)
        rows = labelled.rows + weight * corpus.rows
        log_prior = np.log(np.maximum(rows / rows.sum(), np.exp(IMPOSSIBLE)))
        return RoundedMixture(WholeNumbers(np.rint(boosts, out=boosts).astype(np.uint16)), log_unseen, log_prior)

    @cached_property
    def log_terms(self) -> Floats:
        log_terms = self.boosts.values * LOG_STEP
        log_terms += self.log_unseen.astype(np.float32)
        return log_terms

    def __getstate__(self) -> dict[str, object]:
        """Each process makes its own `log_terms`."""
        return {name: value for name, value in vars(self).items() if name != "log_terms"}

    @property
    def mixture(self) -> Mixture:
        return Mixture(self.log_terms, self.log_prior)

    def scores(self, matrix: Matrix) -> Floats:
        return self.mixture.scores(matrix)

    def expect(self, matrix: Matrix) -> RoundedCounts:
        return RoundedCounts.under(matrix, self.log_terms, self.log_prior)

    def shifted(self, bias: Floats) -> "RoundedMixture":
        """With `bias` (classes,) added to the scores."""
        return replace(self, log_prior=log_softmax((self.log_prior + bias)[None])[0])

    def log_likelihood(self, labelled: SoftCounts, smoothing: float) -> float:
        """Of the labelled rows, and of the Dirichlet prior that the smoothing stands for."""
        boosts, counts = self.boosts.values, labelled.terms
        boosted = np.vdot(counts.values, boosts[counts.rows]) + smoothing * boosts.sum(dtype=np.int64)
        uses = counts.values.sum(axis=0) + smoothing * len(boosts)
        return float(float(LOG_STEP) * boosted + uses @ self.log_unseen + labelled.rows @ self.log_prior)
