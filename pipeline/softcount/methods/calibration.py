"""Making confidence a probability, by one temperature (Guo et al. 2017). No prediction changes."""

import numpy as np
from scipy.optimize import minimize_scalar

from softcount.arrays import Floats
from softcount.models.probability import answered, log_softmax, softmax

LOG_RANGE = (-12.0, 6.0)


def fit_sharpness(scores: Floats, targets: Floats) -> float:
    """The factor on held-out scores under which each row's confidence best predicts whether it is right.

    As in Platt's scaling, the answers are smoothed by their number: ten right ones do not prove certainty.
    """
    scores, targets = scores[answered(scores)], targets[answered(scores)]
    if not len(scores):
        return 1.0
    weights, every_row, best = targets.sum(axis=1), np.arange(len(scores)), scores.argmax(axis=1)
    right = (len(scores) * (best == targets.argmax(axis=1)) + 1) / (len(scores) + 2)

    def loss(log_factor: float) -> float:
        confidence = np.exp(log_softmax(np.exp(log_factor) * scores)[every_row, best]).clip(1e-9, 1 - 1e-9)
        return float(np.dot(-weights, (right * np.log(confidence) + (1 - right) * np.log1p(-confidence))))

    return float(np.exp(min(np.arange(*LOG_RANGE, 0.1).tolist(), key=loss)))


def guess_sharpness(scores: Floats) -> float:
    """With nothing held out: the factor that puts the mean confidence halfway from chance to certainty."""
    if not len(scores := scores[answered(scores)]):
        return 1.0
    halfway = (1 + 1 / scores.shape[1]) / 2

    def miss(log_factor: float) -> float:
        return float(abs(softmax(np.exp(log_factor) * scores).max(axis=1).mean() - halfway))

    return float(np.exp(minimize_scalar(miss, bounds=LOG_RANGE).x))
