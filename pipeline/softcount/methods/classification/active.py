"""Which unlabelled rows a person's time is best spent on.

Rows are `points` in a dense space in which like rows lie close. Some are picked from `among` those that are on offer.
"""

import warnings

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.dense.lsa import learn_lsa
from softcount.methods.classification.space import nearest, spherical_k_means
from softcount.models.rows import Rows, View

DIMENSIONS = 100  # of the space in which rows are compared, if they have no dense features
SPARE_CLUSTERS = 200  # one for each labelled row, up to this many, so that some are left with none
TYPICAL_SHARE = 0.25  # of a cluster, nearest its centre. More allows picks that are less sure, and less typical
UNCERTAIN_CHOICE = 4  # rows for each pick. More makes the picks more varied, and less uncertain


def points_of(pool: Rows, labelled: Rows, names: tuple[str, ...], seed: int) -> tuple[Floats, Floats]:
    """Return the pool and the labelled rows in the model's dense features or, if it has none, in the pool's LSA."""
    if dense := tuple(name for name in names if not sparse.issparse(pool.matrices[name])):
        return View(dense).of(pool), View(dense).of(labelled)
    matrix, known = View(names).of(pool), View(names).of(labelled)
    spanning = Shards.here(matrix, known) if len(pool) < DIMENSIONS else Shards.here(matrix)
    lsa = learn_lsa(spanning, "", matrix.shape, DIMENSIONS, seed)
    return lsa.project(matrix), lsa.project(known)


def worth_labelling(points: Floats, posteriors: Floats, labelled: Floats, seed: int, among: Ints, count: int) -> Ints:
    """From each of the largest clusters that have few `labelled` points, the least sure of its typical rows.

    This follows Hacohen et al. (2022). Taking the least sure rows of all does worse than chance on a skewed corpus:
    they are odd rows, and far from the corpus's class mix.
    """
    from sklearn.cluster import KMeans  # Importing the package must not load scikit-learn.
    from sklearn.exceptions import ConvergenceWarning

    points, ranked = points[among], np.sort(posteriors[among], axis=1)
    margins = ranked[:, -1] - ranked[:, -2]
    if len(points) <= count:
        return among[np.argsort(margins, kind="stable")]
    size = min(len(points), count + min(len(labelled), SPARE_CLUSTERS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct points than clusters
        found = KMeans(size, init="random", n_init=1, max_iter=10, random_state=seed % 2**32).fit(points)
    clusters, distances = found.labels_, np.square(points - found.cluster_centers_[found.labels_]).sum(axis=1)
    covered = np.bincount(found.predict(labelled), minlength=size) if len(labelled) else 0
    needs, picked = np.bincount(clusters, minlength=size) / (1 + 2 * covered), []
    for cluster in np.argsort(-needs, kind="stable")[: min(count, np.count_nonzero(needs))]:
        members = np.flatnonzero(clusters == cluster)
        typical = members[np.argsort(distances[members], kind="stable")[: max(1, int(TYPICAL_SHARE * len(members)))]]
        picked.append(typical[margins[typical].argmin()])
    return among[picked]


def least_sure(confidence: Floats, count: int) -> Ints:
    """The rows from which to pick `count` uncertain ones. There are more of them, so that the picks can differ."""
    return np.sort(np.argsort(confidence, kind="stable")[: UNCERTAIN_CHOICE * count])


def likeliest(probabilities: Floats, among: Ints, count: int) -> Ints:
    return among[np.argsort(-probabilities[among], kind="stable")[:count]]


def typical_of_clusters(points: Floats, clusters: Ints, count: int, seed: int) -> Ints:
    """Rows of unit length that show each cluster's parts. Every cluster gets one before any gets a second."""
    sizes, random = np.bincount(clusters), np.random.default_rng(seed)
    quotas = np.zeros(len(sizes), np.int64)
    for _ in range(min(count, len(points))):
        quotas[np.argmax(sizes / (quotas + 1e-9) * (quotas < sizes))] += 1
    picked = []
    for cluster in np.flatnonzero(quotas):
        members = np.flatnonzero(clusters == cluster)
        centres = spherical_k_means(points[members], quotas[cluster], random)
        middles = np.unique(nearest(centres, points[members]))
        spare = np.setdiff1d(np.arange(len(members)), middles)  # for centres that have come to share a row
        picked.append(members[np.append(middles, spare)[: quotas[cluster]]])
    return np.concatenate(picked)
