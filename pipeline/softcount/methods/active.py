"""Where a person's time is best spent: on which unlabelled rows, and on checking which labels.

Rows are `points` in a dense space in which like rows lie close.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from softcount.arrays import Floats, Ints
from softcount.methods.trials import deal
from softcount.models.linear import MARGIN_NATS, Ridge
from softcount.models.rows import Examples

UNCERTAIN_SHARE = 0.5
FOLDS = 10


def worth_labelling(points: Floats, posteriors: Floats, count: int, seed: int) -> Ints:
    """Cluster the rows that the model is least sure of, and take the most typical of each cluster (Zhdanov 2019).

    The very least sure rows are mostly odd or empty ones, whose labels would teach nothing about any other.
    """
    ranked = np.sort(posteriors, axis=1)
    unsure = np.argsort(ranked[:, -1] - ranked[:, -2], kind="stable")[: max(count, int(UNCERTAIN_SHARE * len(points)))]
    if len(unsure) <= count:
        return unsure
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct points than clusters
        clusters = KMeans(count, n_init=1, max_iter=20, random_state=seed % 2**32).fit(points[unsure])
    distances, picked = clusters.transform(points[unsure]), []
    for cluster in np.argsort(-np.bincount(clusters.labels_, minlength=count), kind="stable"):
        picked.append(distances[:, cluster].argmin())
        distances[picked[-1]] = np.inf
    return unsure[picked]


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
