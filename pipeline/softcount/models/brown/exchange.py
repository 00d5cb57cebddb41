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

    classes: Ints  # (words,) int64
    table: Ints  # (classes, classes) int64: the class bigrams

    @classmethod
    def start(cls, bigrams: Matrix, size: int) -> "Exchange":
        """The most frequent words have a class each, and the rest share the last."""
        classes = np.minimum(np.arange(bigrams.shape[0]), size - 1)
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
        classes, size = self.classes.copy(), len(self.table)
        counts = np.empty((2, size + 1, size), np.int64)
        counts[0, :size], counts[1, :size] = self.table.T, self.table
        counts[:, size] = counts[:, :size].sum(axis=1)
        _exchange(block, targets, classes, _Tables(counts, np.empty(counts.shape, np.float32)))
        return Exchange(classes, counts[1, :size].copy())


class _Tables(NamedTuple):
    """N both ways round, so that the loop over candidate classes always runs along a row.

    The axes are the side (0: the neighbour follows, 1: it precedes), the neighbour's class, and the word's class.
    A last row on each side holds the totals.
    """

    counts: Ints  # (2, classes + 1, classes)
    unit_gains: Floats  # f(counts + 1) - f(counts): most neighbours are seen once, and then scoring is a vector sum


class _Word(NamedTuple):
    """One word's bigrams, by the side and class of the neighbour."""

    counts: Ints  # (2, classes + 1): the word's bigrams with itself are in the totals only
    seen: Ints  # (n, 2): the side and class of each count that is not zero
    repeats: int  # the word's bigrams with itself


@kernel
def _exchange(block: Contexts, targets: Ints, classes: Ints, tables: _Tables) -> None:
    size = tables.counts.shape[2]
    cells, unit_gains = tables.counts.reshape(-1), tables.unit_gains.reshape(-1)
    for i in range(len(cells)):
        unit_gains[i] = _gain(cells[i], 1)
    gains, counts, seen = np.empty(size), np.zeros((2, size + 1), np.int64), np.empty((2 * size + 2, 2), np.int64)
    for row, target in enumerate(targets):
        word, home = _describe(block, row, classes, counts, seen), classes[block.words[row]]
        _place(word, home, -1, tables)
        if target == ANY_CLASS:
            _score(word, range(size), tables, gains)
            target = np.argmax(gains)
        else:
            _score(word, range(home, home + 1), tables, gains)
            _score(word, range(target, target + 1), tables, gains)
        if gains[target] > gains[home] + LEAST_GAIN:
            home = target
        _place(word, home, 1, tables)
        classes[block.words[row]] = home


@kernel
def _describe(block: Contexts, row: int, classes: Ints, counts: Ints, seen: Ints) -> _Word:
    """A row of the block by class. `counts` and `seen` are room to work in."""
    counts[:] = 0
    seen[0, 0], seen[1, 0], seen[:2, 1] = 0, 1, counts.shape[1] - 1
    found, repeats = 2, 0
    for i in range(block.offsets[row], block.offsets[row + 1]):
        side = int(block.neighbours[i] >= len(classes))
        neighbour = block.neighbours[i] - side * len(classes)
        counts[side, -1] += block.counts[i]
        if neighbour == block.words[row]:
            repeats = block.counts[i]
            continue
        other = classes[neighbour]
        if counts[side, other] == 0:
            seen[found, 0], seen[found, 1] = side, other
            found += 1
        counts[side, other] += block.counts[i]
    return _Word(counts, seen[:found], repeats)


@kernel
def _place(word: _Word, home: int, sign: int, tables: _Tables) -> None:
    """Add the word's bigrams to a class (sign 1), or take them out of it (sign -1)."""
    counts, unit_gains = tables
    counts[0, home, home] = counts[1, home, home] = counts[0, home, home] + sign * word.repeats
    unit_gains[0, home, home] = unit_gains[1, home, home] = _gain(counts[0, home, home], 1)
    for i in range(len(word.seen)):
        side, other = word.seen[i, 0], word.seen[i, 1]
        counts[side, other, home] += sign * word.counts[side, other]
        unit_gains[side, other, home] = _gain(counts[side, other, home], 1)
        if other < counts.shape[2]:
            counts[1 - side, home, other] = counts[side, other, home]
            unit_gains[1 - side, home, other] = unit_gains[side, other, home]


@kernel
def _score(word: _Word, candidates: range, tables: _Tables, all_gains: Floats) -> None:
    """What the objective gains if the word, now in no class, joins each of the candidates."""
    counts, unit_gains = tables
    first, last = candidates.start, candidates.stop
    gains = all_gains[first:last]
    gains[:] = 0.0
    for i in range(len(word.seen)):
        side, other = word.seen[i, 0], word.seen[i, 1]
        count, sign = word.counts[side, other], 1.0 if other < counts.shape[2] else -1.0
        if count == 1:
            units = unit_gains[side, other, first:last]
            for own in range(len(gains)):
                gains[own] += sign * units[own]
        elif count:
            cells = counts[side, other, first:last]
            for own in range(len(gains)):
                gains[own] += sign * _gain(cells[own], count)
    # Both sides and the repeats meet in the cell N[own, own], which so far has been counted a side at a time.
    for own in candidates:
        after, before = word.counts[0, own], word.counts[1, own]
        if word.repeats or after * before:
            cell = counts[0, own, own]
            all_gains[own] += _gain(cell + after, before + word.repeats) - _gain(cell, before)


@kernel
def _gain(count: int, more: int) -> float:
    """f(count + more) - f(count)."""
    if count + more < len(N_LOG_N):
        return float(N_LOG_N[np.uint64(count + more)] - N_LOG_N[np.uint64(count)])
    return float((count + more) * np.log(count + more) - count * np.log(max(count, 1)))
