"""Statistics that add up across shards."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import kernel


@dataclass(frozen=True)
class Additive:
    """A record of statistics that adds field by field."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


@dataclass(frozen=True)
class RowCounts:
    """Some rows of a table of counts, so that a shard sends counts for its own words only."""

    rows: Ints  # (n,) int64, ascending
    values: Floats  # (n, columns) float64 or float32

    def __add__(self, other: "RowCounts") -> "RowCounts":
        rows, values = _merge(self.rows, self.values, other.rows, other.values)
        return RowCounts(rows, values)

    def dense(self, height: int) -> Floats:
        """The whole table, with zeros in the missing rows."""
        table = np.zeros((height, self.values.shape[1]))
        table[self.rows] = self.values
        return table


@kernel
def own_terms(terms: Ints, width: int) -> tuple[Ints, Ints]:
    """The terms that occur, and for every term its place among those."""
    slots = np.zeros(width, np.int32)
    for term in terms:
        slots[np.uint32(term)] = 1
    own, size = np.empty(width, np.int64), 0
    for term in range(width):
        if slots[term]:
            own[size], slots[term] = term, size
            size += 1
    return own[:size], slots


@kernel
def _merge(left_rows: Ints, left: Floats, right_rows: Ints, right: Floats) -> tuple[Ints, Floats]:
    rows = np.empty(len(left) + len(right), np.int64)
    values = np.empty((len(rows), left.shape[1]), left.dtype)
    i = j = size = 0
    while i < len(left) or j < len(right):
        from_left = j == len(right) or (i < len(left) and left_rows[i] <= right_rows[j])
        from_right = i == len(left) or (j < len(right) and right_rows[j] <= left_rows[i])
        rows[size] = left_rows[i] if from_left else right_rows[j]
        for column in range(left.shape[1]):
            values[size, column] = (left[i, column] if from_left else 0.0) + (right[j, column] if from_right else 0.0)
        i += from_left
        j += from_right
        size += 1
    return rows[:size], values[:size]
