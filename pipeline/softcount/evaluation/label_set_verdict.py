"""What cross-validation says of the final model, which has learned from more rows than any fold did."""

from typing import Any

from softcount.evaluation.panel import FOLD_WIDENING
from softcount.evaluation.verdict import LEARNING_CURVE_POWER


def allowing_for_folds(scores: dict[str, Any], folds: int) -> dict[str, Any]:
    """The `scores` of `label_set_comparison`, with their intervals widened as they are for single labels.

    With all the labels both the model and its baseline improve, and either may improve more than the other.
    """
    own, baseline = (_rise(scores[key], folds) for key in ("micro_f1", "baseline_micro_f1"))
    low, high = _widened(scores["micro_f1"], scores["micro_f1_interval"])
    least, most = _widened(scores["micro_f1"] - scores["baseline_micro_f1"], scores["gain_interval"])
    if least < most:  # or else the two models are one
        least, most = least - baseline / 2, most + own / 2
    return scores | {"micro_f1_interval": [max(0.0, low), min(1.0, high + own)], "gain_interval": [least, most]}


def _widened(estimate: float, interval: list[float]) -> list[float]:
    return [estimate + FOLD_WIDENING * (end - estimate) for end in interval]


def _rise(f1: float, folds: int) -> float:
    """The most that a fold's F1 is likely to gain from the held-out labels."""
    return float(min(f1, 1 - f1) * (1 - (1 - 1 / folds) ** LEARNING_CURVE_POWER))
