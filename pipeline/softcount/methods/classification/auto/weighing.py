"""How much each candidate counts in the blend, learned from held-out rows by stacking (Wolpert 1992).

The blend's scores are a weighted sum of the candidates', each scaled to a spread of 1. The weights maximise the
likelihood of the held-out labels, which is a finer measure than accuracy. A prior keeps them positive, and near the
candidates' usual weights when the rows are few. Their sum is the sharpness that makes confidence a probability.
"""

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.class_mix import FAINTEST
from softcount.models.classification.linear import descend
from softcount.models.rows import block_rows

USUAL_SHARPNESS = 1.5
SHARPNESS_DEVIATION, WEIGHT_DEVIATION, BIAS_DEVIATION = 0.7, 1.0, 0.5
"""Standard deviations of the prior: for the log of all the weights together, the log of each, and each class's bias."""
STEPS = 30  # of L-BFGS
ENOUGH_ROWS, ROWS_A_CLASS = 4000, 25
"""Held-out rows, in all and for each class. Beyond both numbers, more rows would hardly change so few weights."""


def stacking_weights(scores: Floats, targets: Floats, priors: Floats) -> Floats:
    """(candidates,), from standardised `scores` (candidates, rows, classes). A row counts for the sum of its targets.

    Each class has a bias, which starts from its share of these rows. So the weights do not depend on how many rows of
    each class were labelled, nor on any estimate of the corpus's class mix.
    """
    size, classes = len(priors), targets.shape[1]
    if len(targets) > (enough := max(ENOUGH_ROWS, ROWS_A_CLASS * classes)):
        kept = np.sort(np.random.default_rng(0).permutation(len(targets))[:enough])
        scores, targets = scores[:, kept], targets[kept]
    log_counts, worth = np.log(targets.sum(axis=0) + 0.5), targets.sum(axis=1)
    of_labels = np.concatenate([np.einsum("krc,rc->k", scores, targets), targets.sum(axis=0)])  # the rest of the loss
    deviations = np.concatenate(
        [[SHARPNESS_DEVIATION], np.full(size, WEIGHT_DEVIATION), np.full(classes, BIAS_DEVIATION)]
    )

    def weights_at(point: Floats) -> Floats:
        return np.asarray(USUAL_SHARPNESS * priors * np.exp(point[0] + point[1 : size + 1]))

    # In these units the loss is about equally curved in every direction, which L-BFGS would otherwise have to learn.
    rows = np.concatenate([np.full(1 + size, worth.sum() / 8), targets.sum(axis=0)])
    units = 1 / np.sqrt(rows + deviations**-2.0)

    def objective(in_units: Floats) -> tuple[float, Floats]:
        point = units * in_units
        # Both parts of the loss take the scores' own precision, which is the faster if it is single.
        weights, bias = weights_at(point).astype(scores.dtype), (log_counts + point[size + 1 :]).astype(scores.dtype)
        loss, slopes = _log_totals(scores, weights, bias, worth)
        loss, slopes = loss - of_labels @ np.concatenate([weights, bias]), slopes - of_labels
        by_weight = weights * slopes[:size]
        gradient = np.concatenate([[by_weight.sum()], by_weight, slopes[size:]])
        return float(loss + np.sum((point / deviations) ** 2) / 2), units * (gradient + point / deviations**2)

    return weights_at(units * descend(objective, np.zeros(len(deviations)), STEPS)[0])


def _log_totals(scores: Floats, weights: Floats, bias: Floats, worth: Floats) -> tuple[float, Floats]:
    """The weighted sum of the logs of the softmax's denominators, and its gradient in the weights and the bias."""
    total, gradient, size = 0.0, np.zeros(len(weights) + len(bias)), block_rows(2 * len(weights) * len(bias))
    for start in range(0, len(worth), size):
        block, counted = scores[:, start : start + size].reshape(len(weights), -1), worth[start : start + size]
        logs = (weights @ block).reshape(-1, len(bias)) + bias
        tops = logs.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logs - tops, FAINTEST))
        totals = odds.sum(axis=1).astype(np.float64)
        expected = odds * (counted / totals).astype(odds.dtype)[:, None]
        total += float(counted @ (tops[:, 0] + np.log(totals)))
        gradient += np.concatenate([block @ expected.ravel(), expected.sum(axis=0)])
    return total, gradient
