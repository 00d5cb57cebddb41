"""Rows as bags of terms: words, word n-grams, or character n-grams."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Ints, Matrix
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.text.vocabulary import Tally, Vocabulary
from softcount.models.sequences import Sequences, offsets_of

LONGEST_SPELLING = 40  # characters of a word that give n-grams


@dataclass(frozen=True)
class Bags:
    """Counts of a shard's own terms. Stored by column, so that tallies and the choice of terms are cheap."""

    terms: pa.Array
    counts: sparse.csc_array  # (rows, terms)
    filled_rows: int

    def tally(self) -> Tally:
        totals = np.add.reduceat(self.counts.data, self.counts.indptr[:-1], dtype=np.int64)
        return Tally.of(self.terms, totals, np.diff(self.counts.indptr), self.filled_rows)

    def within(self, vocabulary: Vocabulary) -> Matrix:
        """(rows, vocabulary) counts."""
        ids = vocabulary.ids(self.terms)
        order = np.argsort(ids)[np.count_nonzero(ids < 0) :]
        known = self.counts[:, order]
        lengths = np.zeros(len(vocabulary), np.int64)
        lengths[ids[order]] = np.diff(known.indptr)
        starts = offsets_of(lengths).astype(known.indptr.dtype)
        return sparse.csc_array((known.data, known.indices, starts), (known.shape[0], len(vocabulary))).tocsr()


@dataclass(frozen=True)
class Analyser:
    """Extracts the terms of texts: words, word n-grams or character n-grams."""

    tokeniser: Tokeniser
    ngrams: int = 1  # runs of up to this many words
    characters: tuple[int, ...] = ()  # if given, the terms are instead the runs of so many characters within words
    stop_words: tuple[str, ...] = ()

    @property
    def gives_words(self) -> bool:
        """Whether the terms are words or runs of them, whose spelling means something."""
        return not self.characters

    def tokens(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        tokens = self.tokeniser.tokenise(texts)
        if self.stop_words:
            return _without(tokens, self.tokeniser.split(pa.array(self.stop_words, pa.large_string())).values)
        return tokens

    def bags(self, texts: pa.Array | pa.ChunkedArray) -> Bags:
        return self.bags_of(self.tokens(texts))

    def bags_of(self, tokens: Tokens) -> Bags:
        filled_rows = int(np.count_nonzero(tokens.sequences.lengths))
        if self.characters:
            spellings = _spellings(tokens.words, self.characters)
            return Bags(spellings.words, (_counts(tokens) @ _counts(spellings)).tocsc(), filled_rows)
        if self.ngrams == 1:
            return Bags(tokens.words, _counts(tokens), filled_rows)
        orders = [tokens, *(_ngrams(tokens, length) for length in range(2, self.ngrams + 1))]
        terms = pa.concat_arrays([order.words for order in orders])
        return Bags(terms, sparse.hstack([_counts(order) for order in orders], "csc"), filled_rows)


def character_ngrams(words: pa.Array, lengths: tuple[int, ...]) -> Matrix:
    """(words, n-grams): how often each run of so many characters is in each word."""
    return _counts(_spellings(words, lengths)).tocsr()


def _counts(tokens: Tokens) -> sparse.csc_array:
    ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
    shape = (len(tokens.sequences), len(tokens.words))
    counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, offsets.astype(np.int32)), shape).tocsc()
    counts.sum_duplicates()  # without a sort, since turning rows into columns has left them in order
    return counts


def _without(tokens: Tokens, stop_words: pa.Array) -> Tokens:
    wanted = ~np.asarray(pc.is_in(tokens.words, stop_words))
    kept = tokens.sequences.keep(wanted[tokens.sequences.ids])
    renumbered = (np.cumsum(wanted, dtype=np.int32) - 1)[kept.ids]
    return Tokens(tokens.words.filter(wanted), Sequences(renumbered, kept.offsets))


def _ngrams(tokens: Tokens, length: int) -> Tokens:
    """Return each row's word n-grams. They are numbered first, so that only the distinct ones are built as strings."""
    ids, offsets = tokens.sequences.ids, tokens.sequences.offsets
    fits = np.arange(len(ids)) + length <= np.repeat(offsets[1:], tokens.sequences.lengths)
    starts = np.flatnonzero(fits)
    runs: Ints = ids[starts]
    for step in range(1, length):
        runs = np.array(pc.dictionary_encode(runs.astype(np.int64) * len(tokens.words) + ids[starts + step]).indices)
    example = np.empty(runs.max(initial=-1) + 1, np.int64)
    example[runs] = starts
    words = (tokens.words.take(ids[example + step]) for step in range(length))
    spelt = pc.binary_join_element_wise(*words, pa.scalar(" ", pa.large_string()))
    return Tokens(spelt, Sequences(runs, offsets_of(fits)[offsets]))


def _spellings(words: pa.Array, lengths: tuple[int, ...]) -> Tokens:
    """Return a row of character n-grams for each word. A space stands for each edge of the word."""
    space, nothing = pa.scalar(" ", pa.large_string()), pa.scalar("", pa.large_string())
    padded = pc.binary_join_element_wise(space, pc.utf8_slice_codeunits(words, 0, LONGEST_SPELLING), space, nothing)
    sizes = np.asarray(pc.utf8_length(padded))
    runs, owners = [], []
    for length in lengths:
        for start in count():
            owners.append(np.flatnonzero(sizes >= start + length))
            runs.append(pc.utf8_slice_codeunits(padded.take(owners[-1]), start, start + length))
            if not len(owners[-1]):
                break
    encoded, owner = pc.dictionary_encode(pa.concat_arrays(runs)), np.concatenate(owners)
    ids = np.asarray(encoded.indices)[np.argsort(owner, kind="stable")]
    return Tokens(encoded.dictionary, Sequences(ids, offsets_of(np.bincount(owner, minlength=len(words)))))
