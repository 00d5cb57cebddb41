"""How much each candidate counts in the blend, learned from held-out rows by stacking (Wolpert 1992).

The blend's scores are a weighted sum of the candidates', each scaled to a spread of 1. The weights maximise the
likelihood of the held-out labels, which is a finer measure than accuracy. A prior keeps them positive, and near the
candidates' usual weights when the rows are few. Their sum is the sharpness that makes confidence a probability.
"""

import numpy as np

from softcount.arrays import Floats
from softcount.models.classification.linear import cross_entropy, descend

USUAL_SHARPNESS = 1.5
SHARPNESS_DOUBT, WEIGHT_DOUBT, BIAS_DOUBT = 0.7, 1.0, 0.5
"""Standard deviations of the prior: for the log of all the weights together, the log of each, and each class's bias."""
STEPS = 30


def stacking_weights(scores: Floats, targets: Floats, priors: Floats) -> Floats:
    """(candidates,), from standardised `scores` (candidates, rows, classes). A row counts for the sum of its targets.

    Each class has a bias, which starts from its share of these rows. So the weights do not depend on how many rows of
    each class were labelled, nor on any estimate of the corpus's class mix.
    """
    size, classes = len(priors), targets.shape[1]
    log_counts, flat = np.log(targets.sum(axis=0) + 0.5), scores.reshape(size, -1).astype(np.float64)
    doubts = np.concatenate([[SHARPNESS_DOUBT], np.full(size, WEIGHT_DOUBT), np.full(classes, BIAS_DOUBT)])

    def weights_at(point: Floats) -> Floats:
        return np.asarray(USUAL_SHARPNESS * priors * np.exp(point[0] + point[1 : size + 1]))

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = weights_at(point)
        loss, slope = cross_entropy((weights @ flat).reshape(-1, classes) + log_counts + point[size + 1 :], targets)
        by_weight = weights * (flat @ slope.ravel())
        gradient = np.concatenate([[by_weight.sum()], by_weight, slope.sum(axis=0)])
        return loss + float(np.sum((point / doubts) ** 2)) / 2, gradient + point / doubts**2

    return weights_at(descend(objective, np.zeros(len(doubts)), STEPS)[0])
