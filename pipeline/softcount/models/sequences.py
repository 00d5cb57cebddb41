"""Rows of token ids, stored flat."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Ints


@dataclass(frozen=True)
class Sequences:
    """Row `r` is `ids[offsets[r]:offsets[r + 1]]`."""

    ids: Ints  # (tokens,) int32
    offsets: Ints  # (rows + 1,) int64, from 0

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def keep(self, tokens: Bools) -> "Sequences":
        """The same rows with only the marked tokens."""
        return Sequences(self.ids[tokens], offsets_of(tokens)[self.offsets])

    def take(self, rows: Ints) -> "Sequences":
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        tokens = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        return Sequences(self.ids[tokens], offsets)


def offsets_of(lengths: Ints | Bools) -> Ints:
    """Where each of a run of pieces starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def places_in(offsets: Ints) -> Ints:
    """Each token's place in its row, from 0."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
