"""How much each candidate counts in the blend, learned from held-out rows by stacking (Wolpert 1992).

The blend's scores are a weighted sum of the candidates', each scaled to a spread of 1. The weights maximise the
likelihood of the held-out labels, which is a finer measure than accuracy. A prior keeps them positive, and near the
candidates' usual weights when the rows are few.
"""

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.auto.links import Link
from softcount.models.classification.linear import descend

USUAL_SHARPNESS = 1.5  # the sum of the usual weights
SHARPNESS_DEVIATION, WEIGHT_DEVIATION, BIAS_DEVIATION = 0.7, 1.5, 0.5
"""Standard deviations of the prior: for the log of all the weights together, the log of each, and each class's bias."""
ENOUGH_CELLS = 500_000  # rows times classes, from which to find a few weights, or how much a round has changed


def usual_weights(priors: Floats) -> Floats:
    return np.asarray(USUAL_SHARPNESS * priors / priors.sum())


def stacking_weights(scores: Floats, targets: Floats, priors: Floats, link: Link) -> Floats:
    """With the bias dropped, they depend neither on how many rows of each class were labelled nor on the class mix."""
    weights, _ = stack(scores, targets, priors, link)
    return weights


def stack(scores: Floats, targets: Floats, priors: Floats, link: Link) -> tuple[Floats, Floats]:
    """Weights and a bias, for standardised `scores` (candidates, rows, classes). A row counts for its targets' sum."""
    size, usual, chance = len(priors), usual_weights(priors), link.chance(targets)
    if targets.size > ENOUGH_CELLS:
        kept = np.random.default_rng(0).permutation(len(targets))[: ENOUGH_CELLS // targets.shape[1]]
        scores, targets = scores[:, kept], targets[kept]
    cells = scores.reshape(size, -1).astype(np.float64)
    deviations = np.repeat([SHARPNESS_DEVIATION, WEIGHT_DEVIATION, BIAS_DEVIATION], [1, size, len(chance)])
    # In these units the loss is about equally curved in every direction, which L-BFGS would otherwise have to learn.
    units = (targets.sum() / np.repeat([8, len(chance)], [1 + size, len(chance)]) + deviations**-2.0) ** -0.5

    def weights_at(point: Floats) -> Floats:
        # A line search can step very far. It turns back from a huge loss, but never from an infinite one.
        return np.asarray(usual * np.exp(np.minimum(point[0] + point[1 : size + 1], 20)))

    def objective(in_units: Floats) -> tuple[float, Floats]:
        point = units * in_units
        weights = weights_at(point)
        loss, slopes = link.loss((weights @ cells).reshape(scores.shape[1:]) + chance + point[size + 1 :], targets)
        by_weight, by_bias = weights * (cells @ slopes.ravel()), slopes.reshape(-1, len(chance)).sum(axis=0)
        gradient = np.concatenate([[by_weight.sum()], by_weight, by_bias])
        return float(loss + np.sum((point / deviations) ** 2) / 2), units * (gradient + point / deviations**2)

    best = units * descend(objective, np.zeros(len(deviations)), steps=30)[0]
    return weights_at(best), chance + best[size + 1 :]
