"""Weighted bags of terms over a vocabulary learned from the corpus."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.text.bags import Analyser, Bags
from softcount.features.text.plain import plain_words
from softcount.features.text.vocabulary import Vocabulary
from softcount.models.kernel import light_kernel, subkernel
from softcount.models.sequences import Sequences

FEW_ROWS = 100  # up to here, making SciPy's matrices takes longer than filling them
SMALL_CORPUS = 5  # a corpus is small if it has at most this many times as many rows as the `given` texts


@dataclass(frozen=True)
class TermSettings:
    weighting: str = "tf-idf"  # or counts, or binary
    normalise: bool = True  # to unit Euclidean length
    cap: int = 1 << 18
    min_rows: int = 3
    max_share: float = 1.0


@dataclass(frozen=True)
class Terms:
    """Encodes a column of text as a sparse matrix of weighted term counts."""

    role: str  # the column that is read
    analyser: Analyser
    vocabulary: Vocabulary
    weighting: str
    normalise: bool
    idf: Floats
    sources = ()

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        if len(table) <= FEW_ROWS and self.analyser.gives_words and self.analyser.ngrams == 1:
            return sparse.csr_array(self.weigh_words(self.word_ids(table)), (len(table), len(self.vocabulary)))
        return self.weigh(self.analyser.bags(table[self.role]))

    def weigh(self, bags: Bags) -> Matrix:
        matrix = bags.within(self.vocabulary)
        self._weigh(matrix.data, matrix.indices, matrix.indptr)
        return matrix

    def word_ids(self, table: pa.Table) -> Sequences:
        """The ids of each row's words, with -1 for an unknown one."""
        texts = table[self.role]
        keeps_all = not (self.analyser.stop_words or self.analyser.passages)
        is_one_text = len(texts) == 1 and not pa.types.is_nested(texts.type)
        if (
            keeps_all
            and is_one_text
            and (words := plain_words(self.analyser.tokeniser, texts[0].as_py() or "")) is not None
        ):
            return Sequences(self.vocabulary.ids_of_few(words), np.array([0, len(words)]))
        return self.vocabulary.encode(self.analyser.tokens(texts))

    def weigh_words(self, text: Sequences) -> tuple[Floats, Ints, Ints]:
        """The arrays of the CSR matrix, from the ids of the rows' words. It is quicker than `weigh` for a few rows."""
        values, columns, starts = _count_in_order(text.ids, text.offsets)
        self._weigh(values, columns, starts)
        return values, columns, starts

    def _weigh(self, values: Floats, columns: Ints, starts: Ints) -> None:
        if self.weighting == "binary":
            values[:] = 1
        _weigh(values, columns, starts, self.idf, self.weighting == "tf-idf", self.normalise)


def learn_terms(
    tables: Shards[pa.Table], role: str, analyser: Analyser, settings: TermSettings
) -> tuple[Terms, Shards[Matrix]]:
    """Learn a vocabulary, and return the fitted step with the encoded corpus, which is yet to be cached."""
    bags = tables.map(_bags, role, analyser).cache("tokenise")
    return terms_of_bags(bags, role, analyser, settings, given=None, counted=False, seeds=None)


def terms_of_bags(
    bags: Shards[Bags],
    role: str,
    analyser: Analyser,
    settings: TermSettings,
    given: pa.Array | None,
    counted: bool,
    seeds: pa.Array | None,
) -> tuple[Terms, Shards[Matrix]]:
    """The same for a corpus that is tokenised already.

    The terms of the `seeds` are kept however rare they are. The `given` texts add to the tally, unless they are
    `counted` already as part of the corpus. Their rare terms are kept too if the corpus is small. In a large one, such
    terms would make held-out `given` texts look unlike the corpus's rows.
    """
    tally, always = bags.sum("vocabulary", Bags.tally), None
    if given is not None:
        extra = analyser.bags(given)
        tally = tally if counted else tally + extra.tally()
        always = extra.terms if tally.rows <= SMALL_CORPUS * len(given) else None
    if always is None and seeds is not None:
        always = analyser.bags(seeds).terms
    min_rows = settings.min_rows if tally.rows >= 10 * settings.min_rows else 1  # in a toy corpus every word is rare
    vocabulary = tally.vocabulary(settings.cap, min_rows=min_rows, max_share=settings.max_share, always=always)
    if not len(vocabulary):
        raise InputError(
            f"No term is left in the {role}: it is empty, or its words are all too rare or too common. "
            "Check --text-column, --min-rows and --max-share."
        )
    idf = np.log((1 + tally.rows) / (1 + vocabulary.rows)) + 1
    if settings.weighting != "tf-idf":
        idf[:] = 1
    terms = Terms(role, analyser, vocabulary, settings.weighting, settings.normalise, idf.astype(np.float32))
    return terms, bags.map(terms.weigh)


def _bags(table: pa.Table, role: str, analyser: Analyser) -> Bags:
    return analyser.bags(table[role])


@light_kernel
def _count_in_order(ids: Ints, offsets: Ints) -> tuple[Floats, Ints, Ints]:
    """A CSR matrix's arrays: how often each row has each known word."""
    counts, columns = np.zeros(len(ids), np.float32), np.empty(len(ids), np.int32)
    starts, size = np.zeros(len(offsets), np.int32), 0
    for row in range(len(offsets) - 1):
        last = -1
        for word in np.sort(ids[offsets[row] : offsets[row + 1]]):
            if word > last:
                columns[size], last = word, word
                size += 1
            if word >= 0:
                counts[size - 1] += 1
        starts[row + 1] = size
    return counts[:size], columns[:size], starts


@light_kernel
def _weigh(values: Floats, terms: Ints, starts: Ints, idf: Floats, sublinear: bool, normalise: bool) -> None:
    """Counts to weights, in place."""
    for row in range(len(starts) - 1):
        squares = np.float64(0)
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            count = values[at]
            if sublinear:
                count = SUBLINEAR[np.uint32(count)] if count < len(SUBLINEAR) else _sublinear(count)
            values[at] = count * idf[np.uint32(terms[at])]
            squares += values[at] * values[at]
        if normalise and squares:
            scale = 1 / np.sqrt(squares)
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                values[at] *= scale


@subkernel
def _sublinear(count: float) -> np.float32:
    return np.float32(1 + np.float32(math.log(np.float64(count))))


SUBLINEAR = np.array([0, *map(_sublinear, range(1, 64))], np.float32)  # for the small counts, which most are
