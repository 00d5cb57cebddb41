"""A shard of sentence pairs, laid out so that a round needs no search for any token."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.models.alignment.spelling import Spelling
from softcount.models.kernel import kernel
from softcount.models.sequences import Sequences, offsets_of

SOURCE, TARGET = SIDES = (0, 1)


@dataclass(frozen=True)
class Pairing:
    """The pairs of words, or of stems, that meet in a shard."""

    keys: Ints  # (pairs,) source << 32 | target, ascending
    places: Ints  # int32, into `keys`: of each cell for words, and of each pair of words for stems
    tokens: tuple[Ints, Ints]  # of each side


@dataclass(frozen=True)
class Bitext:
    """Each possible link is a cell. A pair's cells form a (source, target) grid, and the grids lie end to end."""

    usable: Bools  # (rows,) no side is empty or too long; the other rows have no grid
    empty: int  # rows with an empty side
    shapes: Ints  # (grids, 2) the height and width of each
    words: Pairing
    stems: Pairing
    likeness: Floats  # of the spelling of each pair of words

    @classmethod
    def of(
        cls, source: Sequences, target: Sequences, words: Ints, stems: Ints, spelling: Spelling, longest: int
    ) -> Self:
        """Lay out sentence pairs as grids. Tokens index the shard's own `words` (ascending), `stems` and `spelling`."""
        shapes = np.column_stack([source.lengths, target.lengths])
        usable = (shapes.min(axis=1) > 0) & (shapes.max(axis=1) <= longest)
        source, target = source.take(np.flatnonzero(usable)), target.take(np.flatnonzero(usable))
        facing = target.take(np.repeat(np.arange(len(source)), source.lengths))  # a row for each source token
        left, right, cells = _distinct(np.repeat(source.ids, facing.lengths), facing.ids)
        left_stems, right_stems, stem_pairs = _distinct(stems[left], stems[right])
        return cls(
            usable,
            int((shapes == 0).any(axis=1).sum()),
            shapes[usable],
            Pairing(key_of(words[left], words[right]), cells, (words[source.ids], words[target.ids])),
            Pairing(key_of(left_stems, right_stems), stem_pairs, (stems[source.ids], stems[target.ids])),
            spelling.likeness(left, right),
        )


def key_of(source: Ints, target: Ints) -> Ints:
    return source.astype(np.int64) << 32 | target


def words_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


def _distinct(left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs in order, and the place of each given pair among them: np.unique at a third of its cost."""
    order: Ints = np.arange(len(left), dtype=np.int32)
    for column in (right, left):
        order = _counting_sort(order, column[order], offsets_of(np.bincount(column)))
    left, right = left[order], right[order]
    new = np.ones(len(order), bool)
    new[1:] = (left[1:] != left[:-1]) | (right[1:] != right[:-1])
    places = np.empty_like(order)
    places[order] = np.cumsum(new, dtype=np.int32) - 1
    return left[new], right[new], places


@kernel
def _counting_sort(values: Ints, keys: Ints, starts: Ints) -> Ints:
    ordered = np.empty_like(values)
    for at, key in enumerate(keys):
        ordered[starts[key]] = values[at]
        starts[key] += 1
    return ordered
