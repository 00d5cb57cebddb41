"""How much of a group's own check rows a classifier has absorbed.

If the text gives a row's group away, as it does for news of different events, a classifier learns each group's share
from that group's labels, with their error of sampling. Cross-fitting does not undo that: the other folds hold the same
group. The residuals then look small just where the soft counts are wrong, and intervals would be far too narrow.
"""

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix

RIDGE = 0.05  # for rows of unit length. More understates what real classifiers absorb, and less is unsteady
MOST_LEVERAGE = 0.8
MOST_ROWS = 2000  # The time grows as their cube.


def group_leverage(features: Matrix, groups: Ints, group_count: int) -> Floats:
    """(groups,): the part of a change in a group's labels that would show in the predictions for its other rows.

    Ridge regression on the check rows' `features` stands in for the classifier. Being linear in the labels, it has
    that part in closed form: its leave-one-out prediction of membership of the group, less what chance would give.
    """
    kept = np.arange(len(groups))[:: len(groups) // MOST_ROWS + 1]
    present, group_of, sizes = np.unique(groups[kept], return_inverse=True, return_counts=True)
    leverage = np.zeros(group_count)
    if len(present) < 2:
        return leverage
    products = features[kept] @ features[kept].T
    products = np.asarray(products.toarray() if sparse.issparse(products) else products, float)
    inverse = np.linalg.inv(products / max(products.diagonal().mean(), 1e-12) + 1 + RIDGE * np.eye(len(kept)))
    own = 1 - np.sum(inverse * (group_of[:, None] == group_of), axis=1) / inverse.diagonal()
    chance = (sizes - 1) / (len(kept) - 1)
    leverage[present] = (np.bincount(group_of, own) / sizes - chance) / (1 - chance)
    return leverage.clip(0, MOST_LEVERAGE)
