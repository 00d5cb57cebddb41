"""How far a score can be trusted. `groups` are the rows' groups of repeats, as in `repeats.py`."""

from typing import Any

import numpy as np
import scipy  # It loads a subpackage when that is first used, which predicting never does.

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import design_effect, effective_rows

Z = 1.959964  # for 95%


def wilson_interval(accuracy: float, rows: float) -> tuple[float, float]:
    centre = (accuracy * rows + Z**2 / 2) / (rows + Z**2)
    reach = Z * (accuracy * (1 - accuracy) * rows + Z**2 / 4) ** 0.5 / (rows + Z**2)
    # Rounding could otherwise leave an accuracy of 0 or 1 just outside.
    return max(0.0, min(accuracy, centre - reach)), min(1.0, max(accuracy, centre + reach))


def weighted_accuracy(right: Bools, weights: Floats, groups: Ints | None = None) -> tuple[float, tuple[float, float]]:
    """The accuracy, and its interval."""
    accuracy = float(np.average(right, weights=weights))
    return accuracy, wilson_interval(accuracy, effective_rows(weights, groups))


def mcnemar(right: Bools, rival_right: Bools, worth: Floats | int = 1) -> float:
    """The exact two-sided p-value for two models being equally accurate, given which rows each gets right."""
    wins, losses = map(round, _wins_and_losses(right, rival_right, worth))
    return min(1.0, 2 * float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0


def gain_interval(right: Bools, rival_right: Bools, worth: Floats | int = 1) -> tuple[float, float]:
    """For the difference of two accuracies on the same rows (Agresti and Min 2005)."""
    rows = float(np.sum(worth * np.ones(len(right)))) + 2
    wins, losses = (count + 0.5 for count in _wins_and_losses(right, rival_right, worth))
    gain, reach = (wins - losses) / rows, Z * (wins + losses - (wins - losses) ** 2 / rows) ** 0.5 / rows
    return max(-1.0, gain - reach), min(1.0, gain + reach)


def comparison(
    right: Bools, baseline_right: Bools, weights: Floats | None = None, groups: Ints | None = None
) -> dict[str, Any]:
    """A model against its baseline, as metrics.json has it."""
    weights = np.ones(len(right)) if weights is None else weights
    # A gain comes from the rows on which the models differ, and those may be far more repeated than the rest.
    repetition = max(design_effect(weights, groups), design_effect(weights * (right != baseline_right), groups))
    worth = weights * (effective_rows(weights) / repetition / weights.sum())
    return {
        "rows": len(right),
        "accuracy": float(np.average(right, weights=weights)),
        "baseline_accuracy": float(np.average(baseline_right, weights=weights)),
        "gain_interval": gain_interval(right, baseline_right, worth),
        "p_value": mcnemar(right, baseline_right, worth),
    }


def _wins_and_losses(right: Bools, rival_right: Bools, worth: Floats | int) -> tuple[float, float]:
    return float(np.sum(worth * (right & ~rival_right))), float(np.sum(worth * (rival_right & ~right)))
