"""The nearest-centroid rule (Rocchio 1971). Self-trained, it is soft spherical k-means."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.models.classification.linear import Linear
from softcount.models.counts import Additive


@dataclass(frozen=True)
class Totals(Additive):
    sums: Floats  # (features, classes)
    rows: Floats  # (classes,)


@dataclass(frozen=True)
class Centroids:
    """Scores a row by its cosine with each class's mean, both seen from the corpus's `centre`.

    Terms' centre is the common words, of which some classes use more than others. With `oblique`, each class's mean
    loses as much of the centre as it has.
    """

    centre: Floats  # (features,)
    oblique: bool = False

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return self.estimate(self.count(matrix, targets), matrix.shape[1])

    @staticmethod
    def count(matrix: Matrix, targets: Floats) -> Totals:
        return Totals(np.asarray(matrix.T @ targets.astype(np.float32), np.float64), targets.sum(axis=0))

    def estimate(self, counts: Totals, width: int) -> Linear:
        common = self.centre @ counts.sums / (self.centre @ self.centre + 1e-30) if self.oblique else counts.rows
        directions = counts.sums - np.outer(self.centre, common)
        directions /= np.linalg.norm(directions, axis=0) + 1e-30
        return Linear(directions, -self.centre @ directions)


@dataclass(frozen=True)
class Discriminant:
    """Ridge regression on the classes' indicators, for rows that stay the same while their soft labels change.

    The features' covariance is then inverted once, and what is left of a fit is to whiten the centroids.
    """

    centre: Floats  # (features,)
    precision: Floats  # (features, features)

    @staticmethod
    def of(matrix: Floats, shrinkage: float) -> "Discriminant":
        """`shrinkage` is the penalty, as a share of the mean variance, so that it suits features of any scale."""
        centre = matrix.mean(axis=0, dtype=np.float64)
        centred = matrix - centre
        covariance = centred.T @ centred / len(matrix)
        penalty = shrinkage * covariance.diagonal().mean() + 1e-12
        return Discriminant(centre, np.linalg.inv(covariance + penalty * np.eye(len(centre))))

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return self.estimate(self.count(matrix, targets), matrix.shape[1])

    count = staticmethod(Centroids.count)

    def estimate(self, counts: Totals, width: int) -> Linear:
        slopes = self.precision @ (counts.sums - np.outer(self.centre, counts.rows)) / counts.rows.sum()
        return Linear(slopes, -self.centre @ slopes)
