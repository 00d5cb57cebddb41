"""Euclidean distances among a bounded number of rows, and the silhouette that is read from them."""

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.neighbours.nearest import squared_lengths

BLOCK_ROWS = 512
ROUNDING = 1e-13  # of two squared lengths: what is left of the distance between duplicates


def squared_distances(rows: Matrix, others: Matrix) -> Floats:
    """(rows, others), in double precision."""
    rows, others = rows.astype(np.float64), others.astype(np.float64)
    table, lengths = np.empty((rows.shape[0], others.shape[0])), squared_lengths(others)
    columns = others.T.tocsr() if sparse.issparse(others) else others.T
    for start in range(0, len(table), BLOCK_ROWS):
        block = rows[start : start + BLOCK_ROWS]
        products, both = block @ columns, squared_lengths(block)[:, None] + lengths
        gaps = both - 2 * (products.toarray() if sparse.issparse(products) else products)
        table[start : start + BLOCK_ROWS] = np.where(gaps > ROUNDING * both, gaps, 0)
    return table


def silhouette(distances: Floats, clusters: Ints) -> float:
    """How much nearer a row is to its own cluster than to the next, from -1 to 1, on average (Rousseeuw 1987)."""
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    member = clusters[:, None] == np.arange(len(sizes))
    totals, others = distances @ member, sizes[clusters] - 1
    own, other = totals[member] / np.maximum(others, 1), np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((others > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-300)))
