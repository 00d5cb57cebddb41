"""A dense space in which to compare rows, whatever their features, and clusters in it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.dense.lsa import learn_lsa
from softcount.models.classification.membership import Projection, Space, unit_rows
from softcount.models.rows import Rows

LSA_TERMS = 20_000  # the commonest. The rest are too rare in a sample to be worth their time, or their room in a model
LSA_LENGTH = 0.6  # beside 1 for dense features, which as a rule come from an encoder and say more
K_MEANS_ROUNDS = 8  # The clusters only estimate density, so they need not have settled.


def learn_space(rows: Rows, names: Sequence[str], dimensions: int, seed: int) -> Space:
    """The named features side by side: dense ones as they are, and sparse ones by so many `dimensions` of their LSA."""
    projections = []
    for name in names:
        matrix = rows.matrices[name]
        if sparse.issparse(matrix):
            matrix = matrix[:, :LSA_TERMS]
            lsa = learn_lsa(Shards.here(matrix), name, matrix.shape, dimensions, seed)
            projections.append(Projection(name, lsa.basis, lsa.centre.astype(np.float64), LSA_LENGTH))
        else:
            projections.append(Projection(name, None, matrix.mean(axis=0, dtype=np.float64)))
    return Space(tuple(projections))


def spherical_k_means(points: Floats, size: int, random: np.random.Generator) -> Floats:
    """At most `size` centres of unit length, from a random start."""
    points = points.astype(np.float32)
    centres = points[random.choice(len(points), min(size, len(points)), replace=False)]
    for _ in range(K_MEANS_ROUNDS):
        clusters = nearest(points, centres)
        centres = mean_directions(points, clusters, len(centres))[np.unique(clusters)]
    return centres


def nearest(points: Floats, centres: Floats) -> Ints:
    return np.asarray((points @ centres.T).argmax(axis=1))


def mean_directions(points: Floats, groups: Ints, size: int) -> Floats:
    """(groups, dimensions), with zeros for a group that has no point."""
    ones = np.ones(len(points), points.dtype)
    return unit_rows(sparse.csr_array((ones, (groups, np.arange(len(points)))), (size, len(points))) @ points)
