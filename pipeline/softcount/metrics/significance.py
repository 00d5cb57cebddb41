"""How far a score can be trusted."""

import numpy as np
from scipy.special import bdtr

from softcount.arrays import Bools

Z = 1.959964  # for 95%


def wilson_interval(accuracy: float, rows: float) -> tuple[float, float]:
    centre = (accuracy * rows + Z**2 / 2) / (rows + Z**2)
    reach = Z * (accuracy * (1 - accuracy) * rows + Z**2 / 4) ** 0.5 / (rows + Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def mcnemar(right: Bools, rival_right: Bools) -> float:
    """The exact two-sided p-value for two models being equally accurate, given which rows each gets right."""
    wins, losses = int(np.sum(right & ~rival_right)), int(np.sum(rival_right & ~right))
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0


def gain_interval(right: Bools, rival_right: Bools) -> tuple[float, float]:
    """For the difference of two accuracies on the same rows (Agresti and Min 2005)."""
    rows = len(right) + 2
    wins, losses = (float(np.sum(one & ~other)) + 0.5 for one, other in ((right, rival_right), (rival_right, right)))
    gain, reach = (wins - losses) / rows, Z * (wins + losses - (wins - losses) ** 2 / rows) ** 0.5 / rows
    return max(-1.0, gain - reach), min(1.0, gain + reach)


def comparison(right: Bools, baseline_right: Bools) -> dict[str, object]:
    """A model against its baseline, as metrics.json has it."""
    accuracy, baseline = float(right.mean()), float(baseline_right.mean())
    return {
        "rows": len(right),
        "accuracy": accuracy,
        "baseline_accuracy": baseline,
        "gain_interval": gain_interval(right, baseline_right),
        "p_value": mcnemar(right, baseline_right),
    }
