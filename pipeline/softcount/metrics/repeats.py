"""Rows that repeat one another keep their weight in a score, but are one piece of evidence for it.

Each group of repeats is taken as a cluster whose rows are right or wrong together (Kish 1965). `groups` is always
(rows,): a number that a row shares with its repeats. None means that there are no repeats.
"""

from typing import TypeVar

import numpy as np

from softcount.arrays import Floats, Ints

Values = TypeVar("Values", Floats, Ints)


def group_totals(values: Values, groups: Ints | None) -> Values:
    """Sum `values` (rows, ...) within each group. The groups are in the order of their first rows."""
    if groups is None:
        return values
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    totals = np.zeros((len(first_rows), *values.shape[1:]), np.result_type(values, np.int64))
    np.add.at(totals, group_of, values)
    return totals[np.argsort(first_rows)]


def effective_rows(weights: Floats, groups: Ints | None = None) -> float:
    """How many distinct rows of equal weight would tell as much as these (Kish's effective sample size)."""
    totals = group_totals(weights, groups)
    return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


def design_effect(weights: Floats, groups: Ints | None) -> float:
    """By how many times repeats multiply the variance of a mean. It is 15 if each row is there fifteen times."""
    return effective_rows(weights) / effective_rows(weights, groups) if weights.any() else 1.0
