"""Finding rows that repeat one another, or nearly do, by MinHash (Broder 1997).

Two rows' signatures agree in each place with a chance equal to the share of their words that they have in common.
Rows are compared only if they agree on a whole band of places, and then only with the first row that has that band.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from softcount.arrays import Bools, Bytes, Ints, Matrix
from softcount.features.text.bags import Analyser
from softcount.features.text.passages import Passages, sampled_share
from softcount.features.text.strings import utf8_buffers
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.vocabulary import positions
from softcount.models.kernel import kernel

BANDS, BAND_WIDTH = 8, 4
AGREEMENT = 0.75
"""The share of words in common that makes a near-repeat. Less finds looser templates, and also mere paraphrases."""
FEWEST_WORDS = 8
"""In a shorter row one word can change the class, so only an exact repeat counts."""
VOCABULARY_SHARE = 0.25
"""Rows that hold more of the vocabulary than this overlap by chance, so there too only an exact repeat counts."""


def signatures(
    words: Matrix, texts: Sequence[pa.Array | pa.ChunkedArray], tokeniser: Tokeniser, passages: Passages | None = None
) -> Ints:
    """(rows, places), from the rows' `words` (rows, vocabulary) and the columns of text that those were made from.

    A row that must be repeated exactly is signed by all its tokens in order, and not just by those in the vocabulary.
    Give the `passages` that were left out of the `words`, if any were.
    """
    salts = np.random.default_rng(0).integers(1 << 32, size=(2, BANDS * BAND_WIDTH), dtype=np.uint32) | np.uint32(1)
    lengths, signed = np.diff(words.indptr), _minimum_hashes(words.indices, words.indptr, salts[0], salts[1])
    exact = np.flatnonzero((lengths < FEWEST_WORDS) | (lengths > VOCABULARY_SHARE * words.shape[1]))
    hashes = np.zeros(len(exact), np.int64)
    for column in texts:
        tokens = Analyser(tokeniser, passages=passages).tokens(column.take(exact))
        _hash_tokens(*utf8_buffers(tokens.words), tokens.sequences.ids, tokens.sequences.offsets, hashes)
    signed[exact] = hashes[:, None] >> np.arange(signed.shape[1])  # every place differs if the hash does
    return signed


@dataclass(frozen=True)
class Originals:
    """The rows that others are known to repeat, under the bands by which they are found."""

    bands: Ints  # (entries,), all different
    numbers: Ints  # (entries,): the first row that has the band
    signatures: Ints  # (entries, places): that row's

    @staticmethod
    def among(numbers: Ints, signatures: Ints) -> "Originals":
        bands, firsts, _ = _matches(signatures)
        bands, kept = np.unique(bands, return_index=True)
        return Originals(bands, numbers[firsts[kept]], signatures[firsts[kept]])

    def repeated_by(self, numbers: Ints, signatures: Ints) -> Bools:
        """Which of these rows repeat an original. The original itself does not."""
        entries = positions(pa.array(_bands(signatures).ravel()), pa.array(self.bands))
        found = np.flatnonzero(entries >= 0)
        rows, entries = found // BANDS, entries[found]
        repeats = (self.numbers[entries] != numbers[rows]) & _agree(signatures, rows, self.signatures, entries)
        return np.bincount(rows[repeats], minlength=len(numbers)) > 0


def groups_of_repeats(texts: pa.Array) -> Ints:
    """A number for each text, which it shares with its repeats and near-repeats. One with no words repeats nothing.

    A passage that many of the texts have beside their own words, such as a footer, is not compared.
    """
    sample = texts.filter(np.random.default_rng(0).random(len(texts)) < sampled_share(len(texts), texts.nbytes))
    passages = Passages.among(*Tokeniser().tokenise_lines(sample))
    words = Analyser(Tokeniser(), passages=passages).bags(texts).counts
    filled, size = np.flatnonzero(np.diff(words.indptr)), len(texts)
    _, firsts, copies = _matches(signatures(words, [texts], Tokeniser(), passages)[filled])
    links = sparse.csr_array((np.ones(len(firsts)), (filled[firsts], filled[copies])), (size, size))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _matches(signatures: Ints) -> tuple[Ints, Ints, Ints]:
    """Each time that a row agrees with the first row to have one of its bands: the band, that first row, the row."""
    bands = _bands(signatures).ravel()
    _, first_uses, distinct = np.unique(bands, return_index=True, return_inverse=True)
    firsts, rows = first_uses[distinct] // BANDS, np.arange(len(bands)) // BANDS
    later = np.flatnonzero(firsts != rows)
    later = later[_agree(signatures, rows[later], signatures, firsts[later])]
    return bands[later], firsts[later], rows[later]


def _bands(signatures: Ints) -> Ints:
    """(rows, bands): one number for each band's places."""
    factors = np.random.default_rng(1).integers(1 << 62, size=(BANDS, BAND_WIDTH))
    return np.asarray(np.einsum("rbp,bp->rb", signatures.reshape(-1, BANDS, BAND_WIDTH), factors))


@kernel
def _agree(left: Ints, left_rows: Ints, right: Ints, right_rows: Ints) -> Bools:
    agree = np.empty(len(left_rows), np.bool_)
    for pair in range(len(agree)):
        same = 0
        for place in range(left.shape[1]):
            same += left[left_rows[pair], place] == right[right_rows[pair], place]
        agree[pair] = same >= AGREEMENT * left.shape[1]
    return agree


@kernel
def _minimum_hashes(words: Ints, starts: Ints, factors: Ints, shifts: Ints) -> Ints:
    hashes = np.full((len(starts) - 1, len(factors)), 0xFFFFFFFF, np.uint32)
    for row in range(len(hashes)):
        own = hashes[row]
        for at in range(starts[row], starts[row + 1]):
            word = np.uint32(_scrambled(words[at]))
            for place in range(len(own)):
                own[place] = min(own[place], np.uint32(word * factors[place] + shifts[place]))
    return hashes


@kernel
def _hash_tokens(spelt: Bytes, word_starts: Ints, ids: Ints, offsets: Ints, hashes: Ints) -> None:
    """Stir each row's tokens, in order, into its hash."""
    words = np.zeros(len(word_starts) - 1, np.int64)
    for word in range(len(words)):
        for at in range(word_starts[word], word_starts[word + 1]):
            words[word] = _scrambled(words[word] ^ spelt[at])
    for row in range(len(hashes)):
        for at in range(offsets[row], offsets[row + 1]):
            hashes[row] = _scrambled(hashes[row] ^ words[ids[at]])


@kernel
def _scrambled(number: int) -> int:
    """63 bits that look random, by SplitMix64."""
    bits = np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1)))
