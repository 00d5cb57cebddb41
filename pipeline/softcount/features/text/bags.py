"""Rows as bags of terms: words, word n-grams, or character n-grams."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Bytes, Floats, Ints, Matrix
from softcount.features.text.passages import Passages
from softcount.features.text.strings import numbered, strings_of, utf8_buffers
from softcount.features.text.tokeniser import Tokeniser, Tokens
from softcount.features.text.vocabulary import Tally, Vocabulary
from softcount.models.kernel import light_kernel
from softcount.models.sequences import Sequences, offsets_of
from softcount.models.sparse_rows import sort_rows

LONGEST_SPELLING = 40  # characters of a word that give n-grams


@dataclass(frozen=True)
class Bags:
    """Counts of a shard's own terms."""

    terms: pa.Array
    counts: sparse.csr_array  # (rows, terms). A row's terms are in no particular order
    filled_rows: int

    def tally(self) -> Tally:
        totals, rows = _totals(self.counts.data, self.counts.indices, len(self.terms))
        return Tally.of(self.terms, totals, rows, self.filled_rows)

    def within(self, vocabulary: Vocabulary) -> Matrix:
        """(rows, vocabulary) counts."""
        ids, own = vocabulary.ids(self.terms), self.counts
        values, terms = np.empty_like(own.data), np.empty_like(own.indices)
        starts = _renumber(own.data, own.indices, own.indptr, ids, values, terms)
        matrix = sparse.csr_array((values, terms, starts), (own.shape[0], len(vocabulary)))
        sort_rows(matrix)
        return matrix


@dataclass(frozen=True)
class Analyser:
    """Extracts the terms of texts: words, word n-grams or character n-grams."""

    tokeniser: Tokeniser
    ngrams: int = 1  # runs of up to this many words
    characters: tuple[int, ...] = ()  # if given, the terms are instead the runs of so many characters within words
    stop_words: tuple[str, ...] = ()
    passages: Passages | None = None  # which are left out of rows that have words of their own

    @property
    def gives_words(self) -> bool:
        """Whether the terms are words or runs of them, whose spelling means something."""
        return not self.characters

    def tokens(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        if self.passages:
            tokens = self.passages.removed_from(*self.tokeniser.tokenise_lines(texts))
        else:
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
            return Bags(spellings.words, _counts(tokens) @ _counts(spellings), filled_rows)
        if self.ngrams == 1:
            return Bags(tokens.words, _counts(tokens), filled_rows)
        orders = [tokens, *(_ngrams(tokens, length) for length in range(2, self.ngrams + 1))]
        terms = pa.concat_arrays([order.words for order in orders])
        return Bags(terms, sparse.hstack([_counts(order) for order in orders], "csr"), filled_rows)


def character_ngrams(words: pa.Array, lengths: tuple[int, ...]) -> Matrix:
    """(words, n-grams): how often each run of so many characters is in each word."""
    return _counts(_spellings(words, lengths))


def _counts(tokens: Tokens) -> sparse.csr_array:
    ids, shape = tokens.sequences.ids, (len(tokens.sequences), len(tokens.words))
    values, terms = np.zeros(len(ids), np.float32), np.empty(len(ids), np.int32)
    starts = _count(ids, tokens.sequences.offsets, len(tokens.words), values, terms)
    return sparse.csr_array((values, terms, starts), shape)


def _without(tokens: Tokens, stop_words: pa.Array) -> Tokens:
    wanted = ~np.asarray(pc.is_in(tokens.words, stop_words))
    return tokens.keep(wanted[tokens.sequences.ids])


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
    runs = np.maximum(np.asarray(pc.utf8_length(padded))[:, None] - np.array(lengths) + 1, 0).sum(axis=1)
    ngrams, ids = numbered(strings_of(*_character_runs(*utf8_buffers(padded), np.array(lengths), runs.sum())))
    return Tokens(ngrams, Sequences(ids, offsets_of(runs)))


@light_kernel
def _character_runs(text: Bytes, starts: Ints, lengths: Ints, runs: int) -> tuple[Bytes, Ints]:
    """Each word's runs of so many characters: their bytes end to end, and their offsets in those."""
    out, ends = np.empty(len(text) * lengths.sum(), np.uint8), np.zeros(runs + 1, np.int64)
    edges = np.empty(LONGEST_SPELLING + 3, np.int64)  # where each character starts, and where the last ends
    size = run = 0
    for word in range(len(starts) - 1):
        characters = 0
        for at in range(starts[word], starts[word + 1]):
            edges[characters] = at
            characters += int(text[at] & 0xC0 != 0x80)
        edges[characters] = starts[word + 1]
        for length in lengths:
            for first in range(characters - length + 1):
                for at in range(edges[first], edges[first + length]):
                    out[size] = text[at]
                    size += 1
                run += 1
                ends[run] = size
    return out[:size], ends


@light_kernel
def _count(ids: Ints, offsets: Ints, width: int, counts: Floats, terms: Ints) -> Ints:
    """Add up each row's tokens in `counts` and `terms`, and return where each row starts in those."""
    starts, places = np.zeros(len(offsets), np.int32), np.full(width, -1, np.int32)
    size = 0
    for row in range(len(offsets) - 1):
        first = size
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            term = np.uint32(ids[at])
            is_new = int(places[term] < first)
            place = np.uint32(places[term] + is_new * (size - places[term]))  # arithmetic, as a branch is mispredicted
            places[term], terms[place] = place, term
            counts[place] += 1
            size += is_new
        starts[row + 1] = size
    return starts


@light_kernel
def _totals(counts: Floats, terms: Ints, width: int) -> tuple[Ints, Ints]:
    """For each term, its uses and the rows that use it."""
    uses, rows = np.zeros(width, np.int64), np.zeros(width, np.int32)
    for at in range(len(terms)):
        uses[np.uint32(terms[at])] += int(counts[at])
        rows[np.uint32(terms[at])] += 1
    return uses, rows


@light_kernel
def _renumber(counts: Floats, terms: Ints, starts: Ints, ids: Ints, kept_counts: Floats, kept_ids: Ints) -> Ints:
    """Copy the counts of the terms that have an id, and return where each row starts in the copy."""
    kept_starts = np.zeros_like(starts)
    size = 0
    for row in range(len(starts) - 1):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            known = ids[np.uint32(terms[at])]
            kept_counts[np.uint64(size)], kept_ids[np.uint64(size)] = counts[at], known
            size += int(known >= 0)
        kept_starts[row + 1] = size
    return kept_starts
