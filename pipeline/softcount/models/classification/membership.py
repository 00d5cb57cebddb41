"""The chance that a row belongs to any of the known classes.

A classifier shares all its belief among its classes, however unlike them a row is. This model looks at where the row
lies instead: in a part of the corpus that has its share of labelled rows or has none, and near rows that were given
a class or near rows that were labelled as having none.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats
from softcount.models.probability import sigmoid
from softcount.models.rows import Rows

BLOCK_ROWS = 2000  # that are compared with all the anchors at once
CLUSTER_SHARPNESS, EXAMPLE_SHARPNESS = 12.0, 15.0
"""Of the kernel exp(sharpness * cosine). More trusts the nearest anchor alone, and less blurs neighbouring classes."""
FARTHEST = 0.0  # the cosine of an imagined example, so that a row far from every real one is near none in particular


@dataclass(frozen=True)
class Projection:
    """One set of features as centred rows of a given length."""

    name: str
    basis: Floats | None  # (leading terms, dimensions), for sparse features
    centre: Floats  # (dimensions,)
    length: float = 1.0

    def of(self, rows: Rows) -> Floats:
        matrix = rows.matrices[self.name]
        if self.basis is not None:
            matrix = matrix[:, : len(self.basis)] @ self.basis
        return self.length * unit_rows(matrix - self.centre)


@dataclass(frozen=True)
class Space:
    """Rows as points of unit length, among which like rows have a high cosine."""

    projections: tuple[Projection, ...]

    def of(self, rows: Rows) -> Floats:
        return unit_rows(np.hstack([projection.of(rows) for projection in self.projections]))


@dataclass(frozen=True)
class Membership:
    """Logistic regression on three signs: the coverage of a row's clusters, and its nearness to each kind of row."""

    space: Space
    centres: Floats  # (clusters, dimensions), of several clusterings of the corpus
    log_coverages: Floats  # (clusters,): the log of the labelled rows in each, over the number to be expected
    members: Floats  # (rows, dimensions): examples that have a class
    outsiders: Floats  # (rows, dimensions): examples that have none
    weights: Floats  # (3,)
    bias: float

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(projection.name for projection in self.space.projections)

    def chances(self, rows: Rows) -> Floats:
        """(rows,)"""
        signs = np.concatenate([self.signs(self.space.of(block)) for block in rows.blocks(BLOCK_ROWS)])
        return sigmoid(signs @ self.weights + self.bias)

    def signs(self, points: Floats) -> Floats:
        """(rows, 3)"""
        coverage = cluster_shares(points, self.centres) @ self.log_coverages
        return np.column_stack([coverage, nearness(points @ self.members.T), nearness(points @ self.outsiders.T)])


def cluster_shares(points: Floats, centres: Floats) -> Floats:
    """(rows, clusters), each row summing to 1."""
    kernel = np.exp(CLUSTER_SHARPNESS * (points @ centres.T))
    return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))


def nearness(cosines: Floats) -> Floats:
    """(rows,): the log of a kernel density, from each row's cosines with some examples."""
    return np.asarray(np.log(np.exp(EXAMPLE_SHARPNESS * cosines).sum(axis=1) + np.exp(EXAMPLE_SHARPNESS * FARTHEST)))


def unit_rows(matrix: Floats) -> Floats:
    return np.asarray(matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-12))
