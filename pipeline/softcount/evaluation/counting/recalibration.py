"""Platt's scaling of each class's probabilities on check rows, with one slope for all classes.

A classifier is tuned to choose the right class. The sum of its probabilities can still be out by ten points.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.evaluation.counting.mixed_model import Normal, Observations, effective_weights, fit

SLOPE_PRIOR = Normal(0.0, 0.25)  # of the change in the slope, which is 1 for a calibrated classifier
NO_SPREAD = 1e-6  # Each row is a group, with no effect of its own.


@dataclass(frozen=True)
class Recalibration:
    """By default it changes next to nothing."""

    slope: float = 1.0
    intercepts: Floats | float = 0.0  # (classes,)
    floor: float = 1e-6  # of a probability before scaling, and of its complement

    @staticmethod
    def of(truth: Bools, probabilities: Floats, weights: Floats) -> "Recalibration":
        """From rows whose labels the classifier never saw, and how many rows of the corpus each stands for."""
        floor = max(0.5 / max(truth.size, 2), Recalibration.floor)  # So few rows cannot bear out a smaller chance.
        chances = probabilities.clip(floor, 1 - floor)
        log_odds, rows = np.log(chances / (1 - chances)), len(truth)
        worth = effective_weights(weights, chances, np.zeros(rows, int))
        seen = Observations(log_odds, truth.astype(float), worth, np.arange(rows), rows)
        fitted = fit(seen, log_odds, SLOPE_PRIOR, NO_SPREAD)
        return Recalibration(1 + fitted.slope, fitted.intercepts, floor)

    def applied(self, probabilities: Floats) -> Floats:
        """(rows, classes). Each class is scaled against the rest, so a row's need not sum to exactly 1."""
        chances = probabilities.clip(self.floor, 1 - self.floor)
        return np.asarray(1 / (1 + np.exp(self.slope * np.log(1 / chances - 1) - self.intercepts)))
