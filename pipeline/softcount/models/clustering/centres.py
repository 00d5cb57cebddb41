"""k-means (Lloyd 1982) as EM with a hard E-step. Sparse rows stay sparse."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.counts import Additive, RowCounts, own_terms
from softcount.models.kernel import kernel, vector_kernel
from softcount.models.neighbours.nearest import squared_lengths

BLOCK_CELLS = 1 << 21  # of the table of dense rows against centres
LANES = 32  # what one turn of a vectorised loop takes


@dataclass(frozen=True)
class Sums(Additive):
    features: RowCounts  # (features, clusters)
    sizes: Floats  # (clusters,)
    log_likelihood: float = 0.0  # minus the squared distances

    @staticmethod
    def of(matrix: Matrix, clusters: Ints, size: int, log_likelihood: float = 0.0) -> "Sums":
        """The rows added up by cluster."""
        if sparse.issparse(matrix):
            features, slots = own_terms(matrix.indices, matrix.shape[1])
            totals = np.zeros((len(features), size))
            _add_rows(matrix.data, matrix.indices, matrix.indptr, slots, clusters, totals)
        else:
            member = sparse.csc_array((np.ones(len(matrix)), clusters, np.arange(len(matrix) + 1)), (size, len(matrix)))
            features, totals = np.arange(matrix.shape[1]), np.ascontiguousarray((member @ matrix).T)
        return Sums(RowCounts(features, totals), np.bincount(clusters, minlength=size).astype(float), log_likelihood)

    def means(self, width: int) -> Floats:
        """(features, clusters), with zeros for an empty cluster."""
        return self.features.dense(width) / np.maximum(self.sizes, 1)


@dataclass(frozen=True)
class Centres:
    points: Floats  # (features, clusters) float32
    lengths: Floats  # (clusters,), squared
    log_prior = 0.0

    @staticmethod
    def at(points: Floats) -> "Centres":
        points = np.ascontiguousarray(points, np.float32)
        return Centres(points, np.einsum("ij,ij->j", points, points, dtype=np.float64))

    @staticmethod
    def of_rows(matrix: Matrix) -> "Centres":
        return Centres.at((matrix.toarray() if sparse.issparse(matrix) else matrix).T)

    def nearest(self, matrix: Matrix) -> tuple[Ints, Floats]:
        """Each row's nearest centre, and its squared distance."""
        if sparse.issparse(matrix):
            padded = np.pad(self.points, ((0, 0), (0, -len(self.lengths) % LANES)))
            return _nearest(matrix.data, matrix.indices, matrix.indptr, padded, self.lengths)
        # Double precision, because the expanded square cancels for rows that lie far from the origin.
        clusters, distances = np.empty(len(matrix), np.int64), np.empty(len(matrix))
        doubled, step = -2 * self.points.astype(np.float64), 1 + BLOCK_CELLS // max(self.points.shape)
        for start in range(0, len(matrix), step):
            block = matrix[(rows := slice(start, start + step))].astype(np.float64)
            gaps = block @ doubled + self.lengths
            clusters[rows] = gaps.argmin(axis=1)
            distances[rows] = gaps[np.arange(len(block)), clusters[rows]] + squared_lengths(block)
        return clusters, np.maximum(distances, 0)

    def assign(self, matrix: Matrix) -> Ints:
        return self.nearest(matrix)[0]

    def expect(self, matrix: Matrix) -> Sums:
        clusters, distances = self.nearest(matrix)
        return Sums.of(matrix, clusters, len(self.lengths), -float(distances.sum()))

    def maximise(self, sums: Sums) -> "Centres":
        """A centre that no row chose stays where it is."""
        return Centres.at(np.where(sums.sizes > 0, sums.means(len(self.points)), self.points))


@vector_kernel
def _nearest(values: Floats, features: Ints, starts: Ints, points: Floats, lengths: Floats) -> tuple[Ints, Floats]:
    clusters, distances = np.empty(len(starts) - 1, np.int64), np.empty(len(starts) - 1)
    width, products = np.uint64(points.shape[1]), np.empty(points.shape[1], np.float32)
    for row in range(len(clusters)):
        for c in range(width):
            products[c] = 0
        length = 0.0
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            feature, value = np.uint32(features[at]), values[at]
            length += value * value
            for c in range(width):
                products[c] += value * points[feature, c]
        best, least = 0, np.inf
        for centre in range(len(lengths)):
            gap = lengths[centre] - 2 * products[centre]
            if gap < least:
                best, least = centre, gap
        clusters[row], distances[row] = best, max(length + least, 0.0)
    return clusters, distances


@kernel
def _add_rows(values: Floats, features: Ints, starts: Ints, slots: Ints, clusters: Ints, totals: Floats) -> None:
    for row, cluster in enumerate(clusters):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            totals[np.uint32(slots[np.uint32(features[at])]), np.uint32(cluster)] += values[at]
