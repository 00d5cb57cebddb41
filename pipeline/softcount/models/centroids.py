"""The nearest-centroid rule (Rocchio 1971). Self-trained, it is soft spherical k-means."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.models.counts import Additive
from softcount.models.linear import Linear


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
