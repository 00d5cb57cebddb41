"""The exchange algorithm: move each word to the class that most raises the mutual information.

With N the table of class bigrams, and f(n) = n log n, the quantity to raise is
    sum f(N[c, d]) - sum f(row totals) - sum f(column totals)        (Martin, Liermann and Ney 1998).

A sweep has two steps. Blocks of words `propose` moves side by side, each trying every class on its own copy of N.
Then `accept` replays the proposals on one N, and keeps those that still gain, so the objective never falls.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.brown.bigrams import N_LOG_N, Contexts, class_bigrams
from softcount.models.kernel import kernel

ANY_CLASS = -1
LEAST_GAIN = 1e-3  # nats over the whole corpus: above rounding error, so that ties do not move words to and fro


@dataclass(frozen=True)
class Exchange:
    """Words in classes, between sweeps."""

    classes: Ints  # (words,) int32
    table: Ints  # (classes, classes) int64: the class bigrams

    @classmethod
    def start(cls, bigrams: Matrix, size: int) -> "Exchange":
        """The most frequent words have a class each, and the rest share the last."""
        classes = np.minimum(np.arange(bigrams.shape[0]), size - 1).astype(np.int32)
        return cls(classes, class_bigrams(bigrams, classes, size))

    def propose(self, block: Contexts) -> Ints:
        """The moves that a sweep over one block would make: (moves, 2), a word and its new class."""
        classes = self._sweep(block, np.full(len(block.words), ANY_CLASS)).classes
        moved = np.flatnonzero(classes != self.classes)
        return np.column_stack([moved, classes[moved]])

    def accept(self, contexts: Contexts, moves: Ints) -> "Exchange":
        """Make those of the proposed moves that gain, frequent words first."""
        words, targets = np.ascontiguousarray(moves[np.argsort(moves[:, 0])].T)
        return self._sweep(contexts.take(words), targets)

    def _sweep(self, block: Contexts, targets: Ints) -> "Exchange":
        classes = self.classes.copy()
        counts = np.ascontiguousarray(np.stack([self.table.T, self.table]))
        tables = _Tables(counts, np.empty(counts.shape, np.float32), counts.sum(axis=1))
        _exchange(block, targets, classes, tables)
        return Exchange(classes, counts[1].copy())


class _Tables(NamedTuple):
    """N both ways round, so that the loop over candidate classes always runs along a row."""

    counts: Ints  # (2, neighbour's class, class): on side 0 the neighbour follows, on side 1 it precedes
    unit_gains: Floats  # f(counts + 1) - f(counts): most neighbours are seen once, and then scoring is a vector sum
    totals: Ints  # (2, class)


class _Word(NamedTuple):
    """One word's bigrams, by the class of the neighbour."""

    counts: Ints  # (2, class), without the word's bigrams with itself
    totals: Ints  # (2,), with them
    repeats: int  # the word's bigrams with itself


@kernel
def _exchange(block: Contexts, targets: Ints, classes: Ints, tables: _Tables) -> None:
    size = tables.totals.shape[1]
    for side, other, own in np.ndindex(tables.counts.shape):
        tables.unit_gains[side, other, own] = _gain(tables.counts[side, other, own], 1)
    gains = np.empty(size)
    for row, target in enumerate(targets):
        word, home = _describe(block, row, classes, size), np.int64(classes[block.words[row]])
        _place(word, home, -1, tables)
        if target == ANY_CLASS:
            _score(word, np.int64(0), size, tables, gains)
            target = np.argmax(gains)
        else:
            _score(word, home, home + 1, tables, gains)
            _score(word, target, target + 1, tables, gains)
        if gains[target] > gains[home] + LEAST_GAIN:
            home = target
        _place(word, home, 1, tables)
        classes[block.words[row]] = home


@kernel
def _describe(block: Contexts, row: int, classes: Ints, size: int) -> _Word:
    counts, totals, repeats = np.zeros((2, size), np.int64), np.zeros(2, np.int64), 0
    for i in range(block.offsets[row], block.offsets[row + 1]):
        side = int(block.neighbours[i] >= len(classes))
        neighbour = block.neighbours[i] - side * len(classes)
        totals[side] += block.counts[i]
        if neighbour == block.words[row]:
            repeats = block.counts[i]
        else:
            counts[side, classes[neighbour]] += block.counts[i]
    return _Word(counts, totals, repeats)


@kernel
def _place(word: _Word, home: int, sign: int, tables: _Tables) -> None:
    """Add the word's bigrams to a class (sign 1), or take them out of it (sign -1)."""
    counts, unit_gains, totals = tables
    for side in range(2):
        totals[side, home] += sign * word.totals[side]
        for other in range(counts.shape[1]):
            count = word.counts[side, other] + (word.repeats if side == 0 and other == home else 0)
            if count:
                total = counts[side, other, home] + sign * count
                counts[side, other, home] = counts[1 - side, home, other] = total
                unit_gains[side, other, home] = unit_gains[1 - side, home, other] = _gain(total, 1)


@kernel
def _score(word: _Word, first: int, last: int, tables: _Tables, all_gains: Floats) -> None:
    """What the objective gains if the word, now in no class, joins each of the classes `first:last`."""
    counts, unit_gains, totals = tables
    gains = all_gains[first:last]
    for own in range(first, last):
        # Both sides and the repeats meet in the cell N[own, own], which the loops below count a side at a time.
        cell, after, before = counts[0, own, own], word.counts[0, own], word.counts[1, own]
        gain = 0.0
        if word.repeats or (after and before):
            gain = _gain(cell + after, before + word.repeats) - _gain(cell, before)
        for side in range(2):
            gain -= _gain(totals[side, own], word.totals[side])
        all_gains[own] = gain
    for side in range(2):
        for other in range(counts.shape[1]):
            count = word.counts[side, other]
            if count == 1:
                units = unit_gains[side, other, first:last]
                for own in range(len(gains)):
                    gains[own] += units[own]
            elif count:
                cells = counts[side, other, first:last]
                for own in range(len(gains)):
                    gains[own] += _gain(cells[own], count)


@kernel
def _gain(count: int, more: int) -> float:
    """f(count + more) - f(count)."""
    if count + more < len(N_LOG_N):
        return float(N_LOG_N[np.uint64(count + more)] - N_LOG_N[np.uint64(count)])
    return float((count + more) * np.log(count + more) - count * np.log(max(count, 1)))
