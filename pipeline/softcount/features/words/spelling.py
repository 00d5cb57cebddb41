"""Features of a word's spelling. Everything here works on distinct words, never on running text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.patterns import matches, replaced

SUFFIXES, PREFIXES = (1, 2, 3, 4, 5), (1, 2, 3, 4)
SHAPES = ((r"[\p{Ll}\p{Lo}\pM]+", "a"), (r"\p{Lu}{2,}", "AA"), (r"\p{Lu}", "A"), (r"\pN+", "0"))
FOLDS = ((r"\p{Nd}", "0"), ("[’‘]", "'"), ("[“”„]", '"'))
LONGEST_SHAPE, LONGEST_LENGTH = 6, 12


def folded(words: pa.Array) -> pa.Array:
    """Put words in lower case, with straight quotation marks and 0 for every digit."""
    return replaced(pc.utf8_lower(pc.utf8_normalize(words, "NFKC")), FOLDS)


def folded_except(words: pa.Array, kept: pa.Array | None) -> pa.Array:
    """The folded forms, but with the words in `kept` as they are written."""
    return folded(words) if kept is None else pc.if_else(pc.is_in(words, kept), words, folded(words))


def with_digits(words: pa.Array) -> pa.Array:
    """Each word that has a digit, in lower case but with its own digits. Any other word is null."""
    return pc.if_else(matches(words, r"\p{Nd}"), pc.utf8_lower(pc.utf8_normalize(words, "NFKC")), None)


def capitalised(words: pa.Array) -> Bools:
    return np.asarray(pc.utf8_is_upper(pc.utf8_slice_codeunits(words, 0, 1)))


def shapes(words: pa.Array) -> pa.Array:
    """Such as `Aa` for `London`, and `AA-0` for `COVID-19`."""
    return pc.utf8_slice_codeunits(replaced(words, SHAPES), 0, LONGEST_SHAPE)


def spelling(words: pa.Array, forms: pa.Array) -> list[pa.Array]:
    """The words' attributes, a column of each kind: folded form, shape, length, suffixes and prefixes."""
    return [
        forms,
        shapes(words),
        pc.min_element_wise(pc.utf8_length(forms), LONGEST_LENGTH),
        *(pc.utf8_slice_codeunits(forms, -length) for length in SUFFIXES),
        *(pc.utf8_slice_codeunits(forms, 0, length) for length in PREFIXES),
    ]


@dataclass(frozen=True)
class Attributes:
    """Numbers the attribute values that were seen in training, from 1. Any other value, or a null, is 0."""

    values: tuple[pa.Array, ...]

    @staticmethod
    def seen_in(columns: list[pa.Array]) -> "Attributes":
        return Attributes(tuple(pc.unique(column).drop_null() for column in columns))

    def __len__(self) -> int:
        return 1 + sum(map(len, self.values))

    def ids(self, columns: list[pa.Array]) -> Ints:
        """(words, kinds): the number of each word's value of each kind of attribute."""
        ids, first = np.empty((len(columns[0]), len(columns)), np.int32), 1
        for kind, (column, values) in enumerate(zip(columns, self.values, strict=True)):
            ids[:, kind] = pc.fill_null(pc.add(pc.index_in(column, values), first), 0)
            first += len(values)
        return ids
