"""The k-nearest-neighbour classifier, with votes weighted by distance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.models.neighbours.nearest import squared_lengths, votes

VOTE_SMOOTHING = 1e-3  # shared among the classes, so that every score is finite


@dataclass(frozen=True)
class Knn:
    k: int = 9
    metric: str = "euclidean"  # or cosine

    def fit(self, matrix: Matrix, targets: Floats) -> "Neighbours":
        voting = np.flatnonzero(targets.any(axis=1))
        return Neighbours(self, self.points(matrix[voting]), targets[voting])

    def points(self, matrix: Matrix) -> Matrix:
        """The rows, placed so that Euclidean distance ranks them as the metric does."""
        if self.metric == "euclidean":
            return matrix
        lengths = np.sqrt(squared_lengths(matrix))
        scales = (1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)[:, None]
        return sparse.csr_array(matrix.multiply(scales)) if sparse.issparse(matrix) else matrix * scales


@dataclass(frozen=True)
class Neighbours:
    rule: Knn
    points: Matrix
    targets: Floats  # (points, classes): each one's vote

    def shares(self, matrix: Matrix) -> Floats:
        """(rows, classes) shares of the vote."""
        return votes(self.rule.points(matrix), self.points, self.targets, self.rule.k)

    def scores(self, matrix: Matrix) -> Floats:
        """(rows, classes) log shares of the vote, or minus infinity for a row whose neighbours have no vote."""
        shares = self.shares(matrix)
        scores: Floats = np.log(shares + VOTE_SMOOTHING / shares.shape[1])
        scores[~shares.any(axis=1)] = -np.inf
        return scores
