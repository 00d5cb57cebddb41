"""Counts of pairs of ids, such as bigrams, or words and their topics."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.counts import RowCounts


@dataclass(frozen=True)
class PairCounts:
    """A sparse table that adds up across shards."""

    cells: RowCounts  # a row for each pair seen, numbered left << 32 | right

    @classmethod
    def of(cls, left: Ints, right: Ints) -> "PairCounts":
        """Count how often each `(left[i], right[i])` occurs."""
        pairs, counts = np.unique(left.astype(np.int64) << 32 | right, return_counts=True)
        return cls(RowCounts(pairs, counts.astype(np.float64)[:, None]))

    def __add__(self, other: "PairCounts") -> "PairCounts":
        return PairCounts(self.cells + other.cells)

    @property
    def left(self) -> Ints:
        return self.cells.rows >> 32

    @property
    def right(self) -> Ints:
        return self.cells.rows & 0xFFFFFFFF

    @property
    def counts(self) -> Floats:
        return self.cells.values[:, 0]

    def table(self, height: int, width: int) -> Matrix:
        """The counts as a CSR array of int64."""
        return sparse.csr_array((self.counts.astype(np.int64), (self.left, self.right)), shape=(height, width))
