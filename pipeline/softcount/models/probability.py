"""From scores to posteriors. Compiled, because NumPy is slow along a short last axis."""

import math

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.models.kernel import light_kernel


def log_softmax(scores: Floats) -> Floats:
    """(rows, classes) log-posteriors."""
    return _normalised(np.array(scores, np.float64, order="C"))


def softmax(scores: Floats) -> Floats:
    return np.exp(log_softmax(scores))


def answered(scores: Floats) -> Bools:
    """Mark the rows that have a prediction. A scorer abstains on a row by giving every class minus infinity."""
    return np.asarray(scores.max(axis=1, initial=-np.inf) > -np.inf)


@light_kernel
def _normalised(scores: Floats) -> Floats:
    for row in range(len(scores)):
        best, total = -np.inf, 0.0
        for at in range(scores.shape[1]):
            best = max(best, scores[row, at])
        for at in range(scores.shape[1]):
            scores[row, at] -= best
            total += math.exp(scores[row, at])
        total = math.log(total)
        for at in range(scores.shape[1]):
            scores[row, at] -= total
    return scores
