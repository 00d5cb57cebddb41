"""How much each candidate counts, learned from held-out rows by stacking (Wolpert 1992).

Every pair of a row and a label is one example for a logistic regression, whose few weights all labels share. So a label
with two labelled rows is calibrated by the evidence of all the others.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats
from softcount.methods.multi_label.candidates import LOG_ODDS_UNIT
from softcount.models.multi_label.scorer import Calibration, rivals, sigmoid

USUAL_RATE_WEIGHT, USUAL_BIAS = 0.5, -2.0
WEIGHT_DEVIATION, RATE_DEVIATION, BIAS_DEVIATION, CALIBRATION_DEVIATION = 3.0, 0.5, 2.0, 0.3
"""Standard deviations of the priors. Smaller ones keep few labels nearer to the usual weights, and fit many worse."""
STEPS = 25  # the most of Newton's method


@dataclass(frozen=True)
class Evidence:
    """What the candidates say of some rows."""

    scores: Floats  # (candidates, rows, labels)
    rates: Floats  # (rows, labels) or (labels,): each label's share of the rows that the candidates were trained on


@dataclass(frozen=True)
class Stack:
    weights: Floats  # (candidates,)
    rate_weight: float = USUAL_RATE_WEIGHT  # of the log-odds of a label's rate
    bias: float = USUAL_BIAS
    calibration: Calibration = Calibration()

    @staticmethod
    def usual(priors: Floats) -> "Stack":
        """The weights to use when no held-out row can tell."""
        return Stack(LOG_ODDS_UNIT * priors / priors.sum())

    @staticmethod
    def fitted(held_out: Evidence, present: Floats, priors: Floats) -> "Stack":
        ones = np.ones(present.shape, np.float32)
        centre = np.append(Stack.usual(priors).weights, [USUAL_RATE_WEIGHT, USUAL_BIAS])
        deviations = np.append(np.full(len(priors), WEIGHT_DEVIATION), [RATE_DEVIATION, BIAS_DEVIATION])
        found = _logistic(
            np.array([*held_out.scores, ones * _logit(held_out.rates), ones]), present, centre, deviations
        )
        stack = Stack(weights=found[:-2], rate_weight=float(found[-2]), bias=float(found[-1]))

        scores = stack.scores(held_out)
        deviations = np.array([CALIBRATION_DEVIATION, CALIBRATION_DEVIATION, BIAS_DEVIATION])
        own, rival, bias = _logistic(
            np.array([scores, rivals(scores), ones]), present, np.eye(3)[0], deviations
        ).tolist()
        return Stack(stack.weights, stack.rate_weight, stack.bias, Calibration(own=own, rival=rival, bias=bias))

    def offsets(self, rates: Floats) -> Floats:
        return self.rate_weight * _logit(rates) + self.bias

    def scores(self, evidence: Evidence) -> Floats:
        blended = np.tensordot(self.weights.astype(np.float32), evidence.scores, 1)
        return np.asarray(blended + self.offsets(evidence.rates).astype(np.float32))

    def log_odds(self, evidence: Evidence) -> Floats:
        return self.calibration.log_odds(self.scores(evidence))


def _logit(shares: Floats) -> Floats:
    return np.asarray(np.log(shares / (1 - shares)))


def _logistic(features: Floats, present: Floats, centre: Floats, deviations: Floats) -> Floats:
    """Logistic regression on (features, rows, labels) with a Gaussian prior, by Newton's method."""
    flat, wanted = features.reshape(len(features), -1).astype(np.float64), present.ravel()
    weights = np.zeros(len(flat))  # From zero, Newton's steps are short and do not overshoot.
    precision = 1 / deviations**2
    for _ in range(STEPS):
        fitted = sigmoid(weights @ flat)
        curvature = (flat * (fitted * (1 - fitted))) @ flat.T + np.diag(precision)
        step = np.linalg.solve(curvature, flat @ (wanted - fitted) + precision * (centre - weights))
        weights += step
        if np.abs(step).max() < 1e-3:
            break
    return weights
