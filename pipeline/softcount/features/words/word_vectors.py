"""A vector for each word from the words next to it, which is most of what fixes its part of speech (Schütze 1995)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.corpus.patterns import matches
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import Vocabulary, positions_among_many, tally_tokens
from softcount.features.words.spelling import capitalised, folded_except
from softcount.models.counts import Additive
from softcount.models.pairs import PairCounts
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import neighbours

MOST_WORDS = 1 << 17
CONTEXT_WORDS, CONTEXT_SUFFIXES = 600, 200  # a rarer neighbour is known only by its last two letters
OTHER, EDGE, CONTEXTS = range(CONTEXT_WORDS + CONTEXT_SUFFIXES, CONTEXT_WORDS + CONTEXT_SUFFIXES + 3)
BASIS_WORDS = 20_000  # the commonest decide the axes
DIMENSIONS = 64  # for each side
CAPITAL_SHARES = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9)  # the bounds between the grades of `WordVectors.capitals`
# A code has a letter and one to four digits, so no card or phone number is one.
CODE_DIGITS = r"^\PN*(\pN\PN*){1,4}$"
NO_CODE = "-"
CODE_COUNT = 5  # A rarer code says too little of itself, and joins the others of its form, which stand for unseen ones.


@dataclass(frozen=True)
class WordVectors:
    """Word vectors, with each word's frequency and capitalisation. Each array has a last row for unknown words."""

    forms: pa.Array  # folded, except for the codes
    vectors: Floats  # (forms + 1, dimensions) float16
    frequencies: Ints  # the count's logarithm, roughly
    capitals: Ints  # a grade for how often it has a capital within a sentence; 0 if it was never seen there
    codes: pa.Array | None = None

    def find(self, words: pa.Array, forms: pa.Array) -> Ints:
        """`forms` are the words' folded forms."""
        if self.codes is not None:
            forms = pc.if_else(pc.is_in(words, self.codes), words, forms)
        return positions_among_many(forms, self.forms, len(self.forms))


@dataclass(frozen=True)
class ContextCounts(Additive):
    left: PairCounts  # (word, context)
    right: PairCounts
    capitals: PairCounts  # (word, whether it had a capital), but for a sentence's first


def common_codes(tokens: Shards[Tokens]) -> pa.Array | None:
    """The words such as `CD4` and `A320` that are common enough to be told from those that differ in a digit."""
    codes = tokens.map(Tokens.respelt, _only_codes).sum("vocabulary", tally_tokens).vocabulary(MOST_WORDS, CODE_COUNT)
    found = codes.terms.filter(pc.not_equal(codes.terms, NO_CODE))
    return found if len(found) else None


def as_forms(tokens: Tokens, codes: pa.Array | None) -> Tokens:
    return tokens.respelt(lambda words: folded_except(words, codes))


def _only_codes(words: pa.Array) -> pa.Array:
    return pc.if_else(matches(words, CODE_DIGITS) & matches(words, r"\pL"), words, NO_CODE)


def learn_word_vectors(tokens: Shards[Tokens], min_count: int = 1, codes: pa.Array | None = None) -> WordVectors:
    """Count each word's left and right neighbours, and reduce them by SVD. Cache `tokens`: they are read twice."""
    forms = tokens.map(as_forms, codes)
    vocabulary = forms.sum("vocabulary", tally_tokens).vocabulary(MOST_WORDS, min_count)
    seen = tokens.sum("neighbours", _neighbours, vocabulary, _contexts(vocabulary), codes)
    size, counts = len(vocabulary), vocabulary.counts
    vectors = np.hstack([_reduced(side.table(size + 1, CONTEXTS)[:size], counts) for side in (seen.left, seen.right)])
    vectors *= (DIMENSIONS**0.5 * counts / (counts + 1))[:, None]  # of variance 1, but less for a word seldom seen
    small, capital = seen.capitals.table(size + 1, 2).toarray()[:size].T
    grades = (small + capital > 0) * (1 + np.digitize((capital + 0.25) / (small + capital + 0.5), CAPITAL_SHARES))
    return WordVectors(
        vocabulary.terms,
        np.pad(vectors.astype(np.float16), ((0, 1), (0, 0))),
        np.append(np.log2(1 + counts) // 2, 0).astype(np.int8),
        np.append(grades, 0).astype(np.int8),
        codes,
    )


def _contexts(vocabulary: Vocabulary) -> Ints:
    """Return each word's context id, which stands for it as a neighbour. The last is for unknown words."""
    common = min(CONTEXT_WORDS, len(vocabulary))
    suffixes = np.asarray(pc.dictionary_encode(pc.utf8_slice_codeunits(vocabulary.terms[common:], -2)).indices)
    ranks = np.argsort(np.argsort(-np.bincount(suffixes, vocabulary.counts[common:]), kind="stable"))
    return np.concatenate([np.arange(common), np.minimum(common + ranks[suffixes], OTHER), [OTHER]]).astype(np.int32)


def _neighbours(tokens: Tokens, vocabulary: Vocabulary, contexts: Ints, codes: pa.Array | None) -> ContextCounts:
    words = vocabulary.ids(folded_except(tokens.words, codes), len(vocabulary))[tokens.sequences.ids]
    before, after = neighbours(Sequences(contexts[words], tokens.sequences.offsets), EDGE)
    within = before != EDGE
    return ContextCounts(
        PairCounts.of(words, before),
        PairCounts.of(words, after),
        PairCounts.of(words[within], capitalised(tokens.words)[tokens.sequences.ids[within]].astype(np.int32)),
    )


def _reduced(counts: Matrix, frequencies: Ints) -> Floats:
    """Unit vectors along the leading singular directions of the counts, scaled as by Stratos et al. (2015)."""
    roots = counts.astype(np.float32).sqrt()
    roots = roots @ sparse.diags_array((roots.sum(axis=0) + np.float32(1e-9)) ** -0.375)
    common = _unit(roots[:BASIS_WORDS].toarray()) * np.log1p(frequencies[:BASIS_WORDS, None], dtype=np.float32)
    _, axes = np.linalg.eigh((common.T @ common).astype(np.float64))
    return _unit(roots @ np.ascontiguousarray(axes[:, : -DIMENSIONS - 1 : -1], np.float32))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-12)))
