"""Bigram counts, by word and by class. Words are numbered from the most frequent down."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from softcount.arrays import Ints, Matrix
from softcount.models.pairs import PairCounts
from softcount.models.sequences import Sequences

# n log n for the counts that are common enough to look up. Kernels compile it in, which beats passing it round.
N_LOG_N = xlogy(np.arange(1 << 16), np.arange(1 << 16))


def count_bigrams(rows: Sequences) -> PairCounts:
    """Count adjacent words within rows. A negative id is a word outside the vocabulary, which parts its neighbours."""
    follows = np.ones(len(rows.ids) + 1, np.bool_)
    follows[rows.offsets] = False
    left, right = rows.ids[:-1], rows.ids[1:]
    adjacent = follows[1:-1] & (left >= 0) & (right >= 0)
    return PairCounts.of(left[adjacent], right[adjacent])


class Contexts(NamedTuple):
    """The neighbours of some words. Those of `words[i]` are at `offsets[i]:offsets[i + 1]`."""

    words: Ints  # (n,) int64, ascending
    offsets: Ints  # (n + 1,) int64
    neighbours: Ints  # int32: v for a word v that follows, and vocabulary + v for one that precedes
    counts: Ints  # int64, beside `neighbours`

    @classmethod
    def of(cls, bigrams: Matrix) -> "Contexts":
        """Every word's neighbours, from the (words, words) table of bigrams."""
        both = sparse.hstack([bigrams, bigrams.T.tocsr()], format="csr")
        words = np.arange(bigrams.shape[0])
        return cls(words, both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data)

    def take(self, rows: Ints) -> "Contexts":
        neighbours, counts = (Sequences(flat, self.offsets).take(rows) for flat in (self.neighbours, self.counts))
        return Contexts(self.words[rows], neighbours.offsets, neighbours.ids, counts.ids)


def class_bigrams(bigrams: Matrix, classes: Ints, size: int) -> Ints:
    """The (size, size) counts of one class followed by another. Words of class -1 are left out."""
    words = np.flatnonzero(classes >= 0)
    member = sparse.csr_array((np.ones(len(words), np.int64), (words, classes[words])), shape=(len(classes), size))
    return np.ascontiguousarray((member.T.tocsr() @ bigrams @ member).toarray())


def mutual_information(table: Ints) -> float:
    """The average mutual information (AMI) of adjacent classes, in bits."""
    cells, left, right, total = (xlogy(n, n).sum() for n in (table, table.sum(1), table.sum(0), table.sum()))
    return float((cells - left - right + total) / (table.sum() * np.log(2)))
