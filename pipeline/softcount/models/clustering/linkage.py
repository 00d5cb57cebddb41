"""Agglomerative clustering by the nearest-neighbour chain (Müllner 2011). Unlike SciPy's, its leaves have weights."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.clustering.distances import squared_distances
from softcount.models.kernel import kernel
from softcount.models.neighbours.nearest import k_nearest

LINKAGES = ("single", "complete", "average", "ward")
SINGLE, COMPLETE, AVERAGE, WARD = range(4)


@dataclass(frozen=True)
class Dendrogram:
    """Leaves are numbered from 0, and merge `i` makes node `leaves + i`, as in SciPy."""

    children: Ints  # (leaves - 1, 2)
    heights: Floats  # (leaves - 1,), ascending
    weights: Floats  # (leaves,): the rows that each stands for

    @staticmethod
    def of(points: Matrix, weights: Floats, linkage: str) -> "Dendrogram":
        table = squared_distances(points, points)
        if linkage != "ward":
            np.sqrt(table, out=table)
        elif (weights != 1).any():
            table *= 2 / np.add.outer(1 / weights, 1 / weights)
        slots, heights = _chain(table, weights.copy(), LINKAGES.index(linkage))
        order = np.argsort(heights, kind="stable")
        return Dendrogram(_nodes(slots[order]), (np.sqrt(heights) if linkage == "ward" else heights)[order], weights)

    def cut(self, clusters: int) -> Ints:
        """Each leaf's node once the last merges are undone. Equal rows are never parted, so there may be fewer."""
        leaves = len(self.weights)
        made = max(leaves - clusters, int(np.count_nonzero(self.heights == 0)))
        tops = np.arange(leaves + made)
        for merge in reversed(range(made)):
            tops[self.children[merge]] = tops[leaves + merge]
        return tops[:leaves]

    def totals(self, values: Floats) -> Floats:
        """For each merge, the sum of a value over its leaves."""
        totals = np.concatenate([values, np.zeros(len(self.heights))])
        for merge, pair in enumerate(self.children):
            totals[len(values) + merge] = totals[pair].sum()
        return totals[len(values) :]


@dataclass(frozen=True)
class Leaves:
    """A dendrogram cut into clusters. A row belongs with its nearest leaf."""

    points: Matrix
    dendrogram: Dendrogram
    clusters: Ints  # (leaves,)

    @staticmethod
    def cut(points: Matrix, dendrogram: Dendrogram, clusters: int) -> "Leaves":
        return Leaves(points, dendrogram, np.unique(dendrogram.cut(clusters), return_inverse=True)[1])

    def assign(self, matrix: Matrix) -> Ints:
        return np.asarray(self.clusters[k_nearest(matrix, self.points, 1)[:, 0]])


def _nodes(slots: Ints) -> Ints:
    """From pairs of leaves, one in each of the clusters that merge, to those clusters' nodes."""
    leaves, children = len(slots) + 1, slots.tolist()
    parents = list(range(2 * leaves - 1))
    for merge, pair in enumerate(children):
        for side, node in enumerate(pair):
            while parents[node] != node:
                parents[node], node = parents[parents[node]], parents[node]
            pair[side], parents[node] = node, leaves + merge
    return np.sort(np.array(children, np.int64).reshape(-1, 2), axis=1)


@kernel
def _chain(table: Floats, weights: Floats, linkage: int) -> tuple[Ints, Floats]:
    """Follow nearest neighbours until two are each other's, and merge those. Both arrays are overwritten."""
    leaves = len(weights)
    slots, heights = np.empty((leaves - 1, 2), np.int64), np.empty(leaves - 1)
    chain, length = np.empty(leaves, np.int64), 0
    for merge in range(leaves - 1):
        if length == 0:
            chain[0], length = np.argmax(weights > 0), 1
        while True:
            a, before = chain[length - 1], chain[length - 2] if length > 1 else -1
            b, least = before, table[a, before] if length > 1 else np.inf  # a tie must go back, or the chain could loop
            for other in range(leaves):
                if table[a, other] < least and weights[other] > 0 and other != a:
                    b, least = other, table[a, other]
            if b == before:
                break
            chain[length], length = b, length + 1
        a, b, length = min(a, b), max(a, b), length - 2
        slots[merge, 0], slots[merge, 1], heights[merge] = a, b, least
        for other in range(leaves):
            if weights[other] > 0 and other != a and other != b:
                joined = _joined(
                    table[a, other], table[b, other], least, weights[a], weights[b], weights[other], linkage
                )
                table[b, other] = table[other, b] = joined
        weights[a], weights[b] = 0.0, weights[a] + weights[b]
    return slots, heights


@kernel
def _joined(to_a: float, to_b: float, between: float, a: float, b: float, other: float, linkage: int) -> float:
    """The distance from another cluster to the union of two (Lance and Williams 1967). Ward's are squared."""
    if linkage == SINGLE:
        return min(to_a, to_b)
    if linkage == COMPLETE:
        return max(to_a, to_b)
    if linkage == AVERAGE:
        return (a * to_a + b * to_b) / (a + b)
    return ((a + other) * to_a + (b + other) * to_b - other * between) / (a + b + other)
