"""A shard of sentence pairs. It takes memory in proportion to its tokens, and not to its possible links."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.models.alignment.spelling import Spelling
from softcount.models.kernel import kernel, prefetch
from softcount.models.sequences import Sequences, offsets_of

SOURCE, TARGET = SIDES = (0, 1)
AHEAD = 8  # A term's tokens lie far apart, so kernels ask for the memory of the one that comes this much later.


@dataclass(frozen=True)
class Pairing:
    """A shard's tokens as words, or as stems.

    Kernels take the source tokens term by term. All that concerns one source term then fits in an array with a place
    for each of the shard's terms, so no pair of terms is ever searched for.
    """

    terms: Ints  # (own terms,) their ids, ascending
    sides: tuple[Ints, Ints]  # int32, each token's place in `terms`
    occurrences: Sequences  # for each of `terms`, the source tokens that have it

    @classmethod
    def of(cls, source: Ints, target: Ints, ids: Ints) -> Self:
        """The tokens are places in `ids`."""
        terms, places = np.unique(ids, return_inverse=True)
        source, target = (places.astype(np.int32)[side] for side in (source, target))
        order = np.argsort(source, kind="stable").astype(np.int32)
        occurrences = Sequences(order, offsets_of(np.bincount(source, minlength=len(terms))))
        return cls(terms.astype(np.int64), (source, target), occurrences)

    def counts(self, side: int) -> Ints:
        return np.bincount(self.sides[side], minlength=len(self.terms))

    def rows(self, shapes: Ints) -> Ints:
        """(occurrences, 3): the first cell of each, the first target token of its sentence, and their number."""
        return _grid_rows(shapes).take(self.occurrences.ids, axis=0)

    def tally(self, shapes: Ints, weights: Floats, least: float) -> tuple[Ints, Floats, Floats]:
        """Add up (columns, cells) weights by pair of terms.

        Return the keys, of places in `terms` and in no order, of the pairs with a sum above `least`; their sums, and
        then their sums of squares; and the sums (side, terms, columns) over all the pairs of each term.
        """
        return _tally(self.rows(shapes), self.occurrences.offsets, self.sides[TARGET], weights, least)


@dataclass(frozen=True)
class Bitext:
    """Each possible link is a cell. A pair's cells form a (source, target) grid, and the grids lie end to end."""

    usable: Bools  # (rows,) no side is empty or too long; the other rows have no grid
    empty: int  # rows with an empty side
    shapes: Ints  # (grids, 2) the height and width of each
    words: Pairing
    stems: Pairing
    alike: Ints  # ascending keys of the pairs of words that meet, and are spelt alike
    likeness: Floats  # of each of those

    @classmethod
    def of(
        cls, source: Sequences, target: Sequences, words: Ints, stems: Ints, spelling: Spelling, longest: int
    ) -> Self:
        """Lay out sentence pairs as grids. Tokens index the shard's own `words` (ascending), `stems` and `spelling`."""
        shapes = np.column_stack([source.lengths, target.lengths])
        usable = (shapes.min(axis=1) > 0) & (shapes.max(axis=1) <= longest)
        source, target = source.take(np.flatnonzero(usable)), target.take(np.flatnonzero(usable))
        as_words = Pairing.of(source.ids, target.ids, words)
        every_cell = np.ones((1, source.lengths @ target.lengths), np.float32)
        left, right = words_of(np.sort(as_words.tally(shapes[usable], every_cell, 0.0)[0]))
        likeness = spelling.likeness(left, right)
        alike = np.flatnonzero(likeness)
        return cls(
            usable=usable,
            empty=int((shapes == 0).any(axis=1).sum()),
            shapes=shapes[usable],
            words=as_words,
            stems=Pairing.of(source.ids, target.ids, stems),
            alike=key_of(words[left[alike]], words[right[alike]]),
            likeness=likeness[alike],
        )

    @property
    def cells(self) -> int:
        return int(self.shapes.prod(axis=1).sum())


def key_of(source: Ints, target: Ints) -> Ints:
    return source.astype(np.int64) << 32 | target


def words_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


@kernel
def _grid_rows(shapes: Ints) -> Ints:
    rows = np.empty((shapes[:, SOURCE].sum(), 3), np.int64)
    token = cell = target = 0
    for pair in range(len(shapes)):
        width = shapes[pair, TARGET]
        for _ in range(shapes[pair, SOURCE]):
            rows[token, 0], rows[token, 1], rows[token, 2] = cell, target, width
            token += 1
            cell += width
        target += width
    return rows


@kernel
def _tally(rows: Ints, offsets: Ints, targets: Ints, weights: Floats, least: float) -> tuple[Ints, Floats, Floats]:
    (columns, cells), terms = weights.shape, len(offsets) - 1
    keys, sums, size = np.empty(cells, np.int64), np.empty((cells, 2 * columns), np.float32), 0
    totals, running = np.zeros((2, terms, columns)), np.zeros((terms, 2 * columns))
    met, met_by = np.empty(terms + 1, np.int32), np.full(terms, -1, np.int32)
    for source in range(terms):
        count = 0
        for token in range(offsets[source], offsets[source + 1]):
            later = min(token + AHEAD, len(rows) - 1)
            prefetch(targets, rows[later, 1])
            prefetch(targets, rows[later, 1] + 16)
            for column in range(columns):
                prefetch(weights, column * cells + rows[later, 0])
                prefetch(weights, column * cells + rows[later, 0] + 16)
            cell, first, width = rows[token, 0], rows[token, 1], rows[token, 2]
            for at in range(width):
                target = np.uint32(targets[np.uint64(first + at)])
                met[np.uint32(count)] = target
                count += met_by[target] != source
                met_by[target] = source
                for column in range(columns):
                    weight = np.float64(weights[column, np.uint64(cell + at)])
                    running[target, column] += weight
                    running[target, columns + column] += weight * weight
        for target in met[:count]:
            keys[size], largest = source << 32 | target, 0.0
            for column in range(columns):
                total = running[target, column]
                totals[SOURCE, source, column] += total
                totals[TARGET, target, column] += total
                sums[size, column], sums[size, columns + column] = total, running[target, columns + column]
                running[target, column] = running[target, columns + column] = 0.0
                largest = max(largest, total)
            size += largest > least
    return keys[:size], sums[:size], totals
