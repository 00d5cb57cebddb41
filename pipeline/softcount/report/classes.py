"""Tables of a classifier's classes: how many rows each got, and which are confused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.metrics.labels import confusion
from softcount.report.summary import Table
from softcount.trained.counting.count import Counted

OPEN_ROWS = 12  # of a long table, which the report shows before it folds the rest away
BRIEF_CLASSES = 25  # More would fill the terminal.
CONFUSIONS = 10


@dataclass(frozen=True)
class ClassTotals:
    """Predictions beside the true answers, class by class."""

    names: Sequence[str]
    actual: Ints  # (classes,) rows that have it
    mistakes: Ints  # (classes, classes) rows that were given the second in place of the first

    @staticmethod
    def of_labels(truth: Ints, predicted: Ints, names: Sequence[str]) -> "ClassTotals":
        table = confusion(truth, predicted, len(names))
        mistakes = table[:, :-1] * ~np.eye(len(names), dtype=bool)
        return ClassTotals(names, table.sum(axis=1), mistakes)

    @staticmethod
    def of_label_sets(truth: Bools, given: Bools, names: Sequence[str]) -> "ClassTotals":
        """Both are (rows, labels). A label is taken for another where a row misses the one and gains the other."""
        mistakes = (truth & ~given).T.astype(np.float32) @ (given & ~truth).astype(np.float32)
        return ClassTotals(names, truth.sum(axis=0), mistakes.astype(np.int64))


def class_counts(
    counts: Mapping[str, int], counted: Counted, accepted: Mapping[str, int] | None, words: Mapping[str, str]
) -> Table:
    """Each class's predictions and its share, the largest first. `accepted` rows and telling `words` get a column."""
    names = sorted(counts, key=lambda name: -counts[name])
    header = ["class", "rows", "share"]
    places = [counted.labels.index(name) for name in names]
    rows = [[name, f"{counts[name]:,}", f"{counted.share[0, at]:.1%}"] for name, at in zip(names, places, strict=True)]
    caption = "The rows are predictions. The share is an estimate of the true one, as from softcount count"
    if errors := counted.shares:
        header.append("95% interval")
        rows = [
            [*row, f"{errors.low[0, at]:.1%} to {errors.high[0, at]:.1%}"] for row, at in zip(rows, places, strict=True)
        ]
    caption += ", with the check rows." if errors else ". With no check rows, it can be out by several points."
    if accepted is not None:
        header.append("accepted")
        rows = [[*row, f"{accepted[name]:,}"] for row, name in zip(rows, names, strict=True)]
    if words:
        header.append("telling words")
        rows = [[*row, words.get(name, "")] for row, name in zip(rows, names, strict=True)]
    bars = [counts[name] / max(counts[names[0]], 1) for name in names]
    return Table(
        "How many rows went to each class", header, rows, brief=False, caption=caption, open_rows=OPEN_ROWS, bars=bars
    )


def commonest_confusions(totals: ClassTotals, which_rows: str) -> Table:
    names, actual, mistakes = totals.names, totals.actual, totals.mistakes
    labels, guesses = np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:CONFUSIONS], mistakes.shape)
    rows = [
        [names[label], names[guess], f"{mistakes[label, guess]:,}", f"{mistakes[label, guess] / actual[label]:.0%}"]
        for label, guess in zip(labels, guesses, strict=True)
        if mistakes[label, guess]
    ]
    header = ["label", "taken for", "rows", "share of the label's rows"]
    return Table(f"The commonest confusions on the {which_rows}", header, rows, brief=False)
