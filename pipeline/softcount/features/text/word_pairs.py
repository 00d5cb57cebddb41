"""A row's words, and beside them its pairs of neighbouring words.

A pair is a number made from its two words' ids, so none is ever spelt out. The start of the text counts as a word,
since the first word of a question or a request says much. A pair's value does not depend on which other pairs are
kept. A model of the labelled rows alone is therefore the same whether or not the corpus's pairs have been counted.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.features.text.terms import FEW_ROWS, Terms
from softcount.features.text.vocabulary import positions
from softcount.models.kernel import light_kernel
from softcount.models.sequences import Sequences
from softcount.models.sparse_rows import sort_rows

PAIRS_LENGTH = 0.6  # of all a row's pairs, beside 1 for its words. More suits questions, and less suits long documents
FEWEST_USES, MOST_PAIRS = 3, 1 << 16  # of the corpus's pairs. Rarer ones enlarge the model and add little
LABELLED_CELLS, CORPUS_CELLS = 24_000_000, 12_000_000
"""Terms times classes, up to which the labelled rows' pairs are added, and the corpus's. Time and memory follow it."""
FEWEST_PAIRS = 10_000  # that there is room for, however many the classes


def room_for_pairs(words: int, classes: int, cells: int) -> int:
    """How many pairs a model of so many `cells` can have beside its words."""
    return max(FEWEST_PAIRS, cells // classes - words)


@dataclass(frozen=True)
class WordsAndPairs:
    """The columns are those of `words`, and then one for each pair."""

    words: Terms  # single words, with rows of unit length
    pairs: Ints  # ascending
    sources = ()

    @staticmethod
    def of(words: Terms, table: pa.Table, most: int | None = None) -> "WordsAndPairs":
        """With every pair that is in these rows or, if there are more than `most`, the commonest."""
        step = WordsAndPairs(words, np.zeros(0, np.int64))
        distinct, uses = np.unique(step.pairs_in(table), return_counts=True)
        # Among pairs that are used equally often, those of common words are the likeliest to be met again.
        first, second = np.divmod(distinct, len(words.vocabulary))
        rarity = (first % len(words.vocabulary) + 1) * (second + 1)
        return replace(step, pairs=np.sort(distinct[np.lexsort((rarity, -uses))[:most]]))

    def with_commonest(self, pairs: Ints, most: int = MOST_PAIRS) -> "WordsAndPairs":
        """With the commonest of these as well."""
        distinct, uses = np.unique(pairs, return_counts=True)
        commonest = np.argsort(-uses, kind="stable")[:most]
        return replace(self, pairs=np.union1d(self.pairs, distinct[commonest[uses[commonest] >= FEWEST_USES]]))

    def pairs_in(self, table: pa.Table) -> Ints:
        return self.pairs_among(self.words.word_ids(table))

    def pairs_among(self, text: Sequences) -> Ints:
        """Every use of a pair of known words."""
        pairs = self._pairs(text)
        return np.asarray(pairs[pairs >= 0])

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        if len(table) <= FEW_ROWS:
            return self._encode_few(self.words.word_ids(table))
        tokens = self.words.analyser.tokens(table[self.words.role])
        return self.beside(self.words.weigh(self.words.analyser.bags_of(tokens)), self.words.vocabulary.encode(tokens))

    def beside(self, words: Matrix, text: Sequences) -> Matrix:
        """The same, for rows whose `words` are encoded already. The `text` has their ids in order."""
        places = positions(pa.array(self._pairs(text)), pa.array(self.pairs))
        values, columns, starts = _weigh_pairs(text.ids, text.offsets, places, self.words.idf, len(self.pairs))
        pairs = sparse.csr_array((values, columns, starts), (len(text), len(self.pairs)))
        sort_rows(pairs)
        return sparse.hstack([words, pairs], "csr")

    def _pairs(self, text: Sequences) -> Ints:
        return _pair_numbers(text.ids, text.offsets, len(self.words.vocabulary))

    def _encode_few(self, text: Sequences) -> Matrix:
        """The same matrix for a served text, without the fixed costs of hashing all the pairs and of `hstack`."""
        found, width = self._pairs(text), len(self.words.vocabulary)
        places = self.pairs.searchsorted(found).astype(np.int32)
        places[places == self.pairs.searchsorted(found, "right")] = -1
        values, columns, starts = _weigh_pairs(text.ids, text.offsets, places, self.words.idf, len(self.pairs))
        word_values, word_columns, word_starts = self.words.weigh_words(text)
        rows = np.arange(len(text))
        owners = np.concatenate([rows.repeat(ends[1:] - ends[:-1]) for ends in (word_starts, starts)])
        values, columns = np.concatenate([word_values, values]), np.concatenate([word_columns, columns + width])
        order, shape = np.lexsort((columns, owners)), (len(text), width + len(self.pairs))
        return sparse.csr_array((values[order], columns[order], word_starts + starts), shape)


@light_kernel
def _pair_numbers(ids: Ints, offsets: Ints, words: int) -> Ints:
    """For each token, the pair that ends with it, or -1 if either word is unknown."""
    pairs = np.empty(len(ids), np.int64)
    for row in range(len(offsets) - 1):
        before = np.int64(words)  # the start of the text
        for at in range(offsets[row], offsets[row + 1]):
            pairs[at] = before * words + ids[at] if before >= 0 and ids[at] >= 0 else -1
            before = np.int64(ids[at])
    return pairs


@light_kernel
def _weigh_pairs(ids: Ints, offsets: Ints, places: Ints, idf: Floats, width: int) -> tuple[Floats, Ints, Ints]:
    """A CSR matrix's arrays. A pair weighs the sum of its words' idf, once in a row however often it is used."""
    values, columns = np.empty(len(ids), np.float32), np.empty(len(ids), np.int32)
    starts, last_row = np.zeros(len(offsets), np.int32), np.full(width, -1, np.int32)
    size = 0
    for row in range(len(offsets) - 1):
        squares = np.float64(0)
        for at in range(offsets[row], offsets[row + 1]):
            before = ids[max(at - 1, offsets[row])]  # the first word stands in for the start
            if before < 0 or ids[at] < 0:
                continue
            weight = idf[before] + idf[ids[at]]
            squares += weight * weight
            if places[at] >= 0 and last_row[places[at]] != row:
                last_row[places[at]] = row
                values[size], columns[size] = weight, places[at]
                size += 1
        for at in range(starts[row], size):
            values[at] *= PAIRS_LENGTH / np.sqrt(squares)
        starts[row + 1] = size
    return values[:size], columns[:size], starts
