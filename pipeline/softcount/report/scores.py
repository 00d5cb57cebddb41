"""Figures of predicted labels against true ones. A prediction of -1 is none."""

from collections.abc import Sequence

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.metrics.labels import confusion
from softcount.report.figures import Cell, Curve, Grid

GRID_CLASSES = 30  # the most that a confusion grid shows
ROWS_A_POINT = 30  # of the calibration curve, at the least


def confusion_grid(truth: Ints, predicted: Ints, names: Sequence[str], which_rows: str = "test rows") -> Grid:
    table = confusion(truth, predicted, len(names))
    totals = table.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:GRID_CLASSES])
    cells = {
        (row, column): Cell(table[one, other] / totals[one], str(table[one, other]))
        for row, one in enumerate(shown)
        for column, other in enumerate(shown)
        if table[one, other]
    }
    caption = "A row for each true class, a column for each predicted one."
    caption += f" Only the {GRID_CLASSES} commonest are shown." if len(names) > GRID_CLASSES else ""
    shown_names = [names[at] for at in shown]
    return Grid(f"Confusion on the {which_rows}", shown_names, shown_names, cells, caption)


def calibration_curve(truth: Ints, predicted: Ints, confidence: Floats) -> list[Curve]:
    """Plot accuracy against confidence over up to ten equal groups of rows. Empty if there are too few for two."""
    answered = np.flatnonzero(predicted >= 0)
    if (count := min(10, len(answered) // ROWS_A_POINT)) < 2:
        return []
    groups = np.array_split(answered[np.argsort(confidence[answered], kind="stable")], count)
    points = [(float(confidence[rows].mean()), float(np.mean(truth[rows] == predicted[rows]))) for rows in groups]
    diagonal = [(x, x) for x, _ in (points[0], points[-1])]
    return [Curve("Accuracy by confidence", points, "confidence", diagonal, "perfect calibration", shares=True)]
