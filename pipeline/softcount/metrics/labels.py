"""Scores of predicted labels. scikit-learn has most, but its import would be a third of the main job's time."""

from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import effective_rows
from softcount.metrics.significance import wilson_interval

BINS = 10


def confusion(truth: Ints, predicted: Ints, classes: int, weights: Floats | None = None) -> Ints:
    """(true class, predicted class). A last column counts the rows with no prediction, given as -1."""
    cells = truth.astype(np.int64) * (classes + 1) + predicted % (classes + 1)
    return np.bincount(cells, weights, minlength=classes * (classes + 1)).reshape(classes, -1)


def macro_f1(truth: Ints, predicted: Ints, classes: int, weights: Floats | None = None, every: bool = False) -> float:
    """The mean F1 of the classes that are true or predicted somewhere, or of `every` class, with 0 for the others."""
    table = confusion(truth, predicted, classes, weights)
    sizes = table.sum(axis=1) + table.sum(axis=0)[:-1]
    scores = 2 * np.diagonal(table)[sizes > 0] / sizes[sizes > 0]
    return float(scores.sum() / (classes if every else len(scores)))


def label_scores(
    truth: Ints, predicted: Ints, confidence: Floats, names: list[str], groups: Ints | None = None
) -> dict[str, Any]:
    """A row with no prediction counts as wrong."""
    table, answered = confusion(truth, predicted, len(names)), predicted >= 0
    accuracy = float(np.trace(table) / len(truth))
    return {
        "rows": len(truth),
        "accuracy": accuracy,
        "accuracy_interval": wilson_interval(accuracy, effective_rows(np.ones(len(truth)), groups)),
        "macro_f1": macro_f1(truth, predicted, len(names)),
        "unanswered": int(table[:, -1].sum()),
        "calibration_error": calibration_error((truth == predicted)[answered], confidence[answered]),
    }


def calibration_error(right: Bools, confidence: Floats) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(right), 1))
