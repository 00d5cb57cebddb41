"""Encodes tokenised sentence pairs as the `Bitext` that the alignment models read."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.text.vocabulary import positions
from softcount.models.alignment.bitext import Bitext
from softcount.models.alignment.spelling import Spelling
from softcount.models.sequences import Sequences

STEM = 4  # letters. A shorter stem joins more forms of a word, and more words that are unrelated


def tokenise_pairs(rows: pa.Table, tokeniser: Tokeniser) -> Tokens:
    """Tokenise all the sources and then all the targets, into one list of words, since languages share names."""
    sides = pa.concat_arrays([tokeniser.split(rows[side]) for side in ("source", "target")])
    return Tokeniser(lowercase=False).tokenise(sides)


@dataclass(frozen=True)
class BitextEncoder:
    words: pa.Array
    stems: pa.Array
    max_length: int

    @classmethod
    def of(cls, words: pa.Array, max_length: int) -> Self:
        return cls(words, pc.unique(_stems(_without_accents(words))), max_length)

    def encode(self, pairs: Tokens) -> Bitext:
        ids = _ids(pairs.words, self.words)
        order = np.argsort(ids)
        plain = _without_accents(pairs.words.take(order))
        both = Sequences(np.argsort(order).astype(np.int32)[pairs.sequences.ids], pairs.sequences.offsets)
        source, target = map(both.take, np.split(np.arange(len(both)), 2))
        stems, spelling = _ids(_stems(plain), self.stems), Spelling.of(plain.to_pylist())
        return Bitext.of(source, target, ids[order], stems, spelling, self.max_length)


def _ids(terms: pa.Array, known: pa.Array) -> Ints:
    """Look up each term's id. Unknown terms get new ids after the known ones, since spelling can still link them."""
    ids = positions(terms, known)
    return np.where(ids < 0, len(known) + np.arange(len(ids), dtype=np.int32), ids)


def _without_accents(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(pc.utf8_lower(words), "NFD"), "[\u0300-\u036f]", "")


def _stems(words: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(words, 0, STEM)
