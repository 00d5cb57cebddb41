"""Where a person's time is best spent: on which unlabelled rows, and on checking which labels.

Rows are `points` in a dense space in which like rows lie close.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from softcount.arrays import Floats, Ints
from softcount.methods.classification.validation.cross_validation import deal
from softcount.models.classification.linear import MARGIN_NATS, Ridge
from softcount.models.rows import Examples

SPARE_CLUSTERS = 200  # one for each labelled row, up to this many, so that some are left with none
TYPICAL_SHARE = 0.25
FOLDS = 10


def worth_labelling(points: Floats, posteriors: Floats, labelled: Floats, count: int, seed: int) -> Ints:
    """From each of the largest clusters that have few `labelled` points, the least sure of its typical rows.

    This follows Hacohen et al. (2022). Taking the least sure rows of all does worse than chance on a skewed corpus:
    they are odd rows, and far from the corpus's class mix.
    """
    ranked = np.sort(posteriors, axis=1)
    margins = ranked[:, -1] - ranked[:, -2]
    if len(points) <= count:
        return np.argsort(margins, kind="stable")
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
    return np.array(picked)


def second_opinions(labelled: Examples, name: str, points: Floats, posteriors: Floats, seed: int) -> Floats:
    """(labelled rows, classes): each row's shares by a model that saw the other rows and the corpus, but not its label.

    `name` is that of the labelled rows' points. A row that cannot be held out agrees with itself.
    """
    known, folds = labelled.rows.matrices[name], deal(labelled, FOLDS, seed)
    guesses = np.eye(labelled.classes)[posteriors.argmax(axis=1)] * min(1, 4 * len(labelled) / max(len(points), 1))
    opinions = np.eye(labelled.classes)[labelled.labels]
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        model = Ridge().fit(np.vstack([known[~held], points]), np.vstack([labelled.targets[~held], guesses]))
        opinions[held] = model.scores(known[held]) / MARGIN_NATS
    return opinions
