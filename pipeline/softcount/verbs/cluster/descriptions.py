"""Describes each cluster by its size, its most distinctive words, and its typical rows."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from softcount.arrays import Floats, Ints, Matrix
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.featuriser import Featuriser
from softcount.features.text.terms import Terms
from softcount.models.clustering.centres import Centres, Sums
from softcount.models.neighbours.nearest import squared_lengths
from softcount.trained.clustering import Filled
from softcount.verbs.shared.typical_rows import Placed, typical_rows

TOP_WORDS = 10


def describe_clusters(
    features: Featuriser, shards: Shards[Filled], assigned: Shards[Ints], size: int, width: int
) -> list[dict[str, Any]]:
    """Return each cluster's size, top words and typical rows.

    `assigned` has a cluster for every row, or -1. None of the `size` clusters may be empty.
    """
    both = shards.zip(assigned)
    sums = both.sum("centres", _sums_of_filled, size)
    typical = typical_rows(features.corpus, both.map(_closeness, Centres.at(sums.means(width))), size)
    return [
        {"rows": int(rows), "words": words, "typical": examples}
        for rows, words, examples in zip(sums.sizes, _top_words(features, assigned, size), typical, strict=True)
    ]


def _top_words(features: Featuriser, assigned: Shards[Ints], size: int) -> list[list[str]]:
    """Return the words that add most to each cluster's KL divergence from the corpus, which stop words do not."""
    terms = None
    with suppress(InputError):  # beside vectors, the text may be absent or empty
        terms, matrices = features["words"] if "text" in features.corpus.columns else (None, None)
    if not (isinstance(terms, Terms) and matrices):
        return [[] for _ in range(size)]
    weights = matrices.zip(assigned).sum("top-words", _sums, size).features.dense(len(terms.vocabulary)).T
    own, usual = weights / (weights.sum(axis=1, keepdims=True) + 1e-30), weights.sum(axis=0) / (weights.sum() + 1e-30)
    telling = rel_entr(own, usual) if size > 1 else own
    best = np.argsort(-telling, axis=1, kind="stable")[:, :TOP_WORDS]
    return [terms.vocabulary.terms.take(ids[row[ids] > 0]).to_pylist() for ids, row in zip(best, telling, strict=True)]


def _sums(shard: tuple[Matrix, Ints], size: int) -> Sums:
    matrix, clusters = shard
    return Sums.of(matrix[clusters >= 0], clusters[clusters >= 0], size)


def _sums_of_filled(shard: tuple[Filled, Ints], size: int) -> Sums:
    filled, clusters = shard
    return Sums.of(filled.matrix, clusters[filled.which], size)


def _closeness(shard: tuple[Filled, Ints], centres: Centres) -> Placed:
    """Minus the squared distance to the mean of the row's own cluster."""
    filled, clusters = shard
    matrix, own = filled.matrix, clusters[filled.which]
    if sparse.issparse(matrix):
        owners = np.repeat(np.arange(len(own)), np.diff(matrix.indptr))
        parts = matrix.data * (2 * centres.points[matrix.indices, own[owners]] - matrix.data)
        closeness: Floats = np.bincount(owners, parts, len(own)) - centres.lengths[own]
    else:
        closeness = -squared_lengths(matrix - centres.points.T[own])
    return clusters, filled.among_all(closeness, 0)
