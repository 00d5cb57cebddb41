"""Naive Bayes with no labels: a mixture of multinomials over terms."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Ints, Matrix
from softcount.models.classification.naive_bayes import Mixture, NaiveBayes, SoftCounts

LENGTH = 10.0
"""Every row counts as this many tokens, or clusters would sort rows by length (Nigam et al. 2000)."""


@dataclass(frozen=True)
class Multinomials:
    """A mixture with equal priors. With learned priors, a large cluster goes on to take the others' rows."""

    learner: NaiveBayes
    mixture: Mixture

    @staticmethod
    def at_random(smoothing: float, sample: Matrix, clusters: int, random: np.random.Generator) -> "Multinomials":
        learner = NaiveBayes(smoothing)
        return Multinomials.estimate(learner, learner.count_at_random(_even(sample), clusters, random), sample.shape[1])

    @staticmethod
    def estimate(learner: NaiveBayes, counts: SoftCounts, width: int) -> "Multinomials":
        return Multinomials(learner, learner.estimate(replace(counts, rows=np.ones_like(counts.rows)), width))

    @property
    def log_prior(self) -> float:
        return self.learner.log_prior(self.mixture)

    def assign(self, matrix: Matrix) -> Ints:
        return np.asarray(self.mixture.scores(matrix).argmax(axis=1))

    def expect(self, matrix: Matrix) -> SoftCounts:
        return self.mixture.expect(_even(matrix))

    def maximise(self, counts: SoftCounts) -> "Multinomials":
        return Multinomials.estimate(self.learner, counts, len(self.mixture.log_terms))


def _even(matrix: Matrix) -> Matrix:
    """Scale each row to sum to `LENGTH`."""
    scales = np.repeat(LENGTH / np.maximum(matrix.sum(axis=1), 1e-30), np.diff(matrix.indptr))
    return type(matrix)((matrix.data * scales, matrix.indices, matrix.indptr), matrix.shape)
