"""The model of the labelled rows alone, with which every result is compared and from which methods start."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints, Matrix
from softcount.corpus.columns.column import ROW
from softcount.features.encoder import Encoder, Step
from softcount.features.text.bags import character_ngrams
from softcount.features.text.terms import Terms
from softcount.features.text.word_pairs import WordsAndPairs
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import Logistic
from softcount.models.rows import Examples, Rows, View

WORDS, WITH_PAIRS = "words", "words and pairs"  # names of features
PRIOR_VARIANCE = 0.5
"""Of a typical row's score, from its terms and again from their spelling. More fits the labels' noise too."""
SPELLING_LENGTHS = (3, 4, 5)
SPELT_WORDS = 50_000  # the commonest. Spelling out the rest takes time and reaches few rows
MEASURED_ROWS = 2000  # enough to measure a typical row's length
NAME_PRECISION = 0.2
"""Names that help point to a row's own class at least this often beyond chance, among the rows that mention any."""


def baseline(
    view: View, encoder: Encoder, labelled: Examples, classes: Sequence[str], spelt_like: ViewLearner | None = None
) -> ViewLearner:
    """Ridge regression if all the features are terms, and otherwise logistic regression.

    `spelt_like` is a baseline of the same rows and words, whose knowledge of their spelling is shared.
    """
    if len(labelled) and all(terms_of(encoder.steps[name]) for name in view.names):
        shared = spelt_like.learner.factors if spelt_like and isinstance(spelt_like.learner, KernelRidge) else ()
        return ViewLearner(ridge_on_terms(view, encoder, labelled, classes, shared), view, "ridge")
    return ViewLearner(Logistic(), view, "logistic")


def ridge_on_terms(
    view: View, encoder: Encoder, labelled: Examples, classes: Sequence[str], factors: tuple[Matrix, ...] = ()
) -> KernelRidge:
    """It knows the classes' names, and which words of the first set of terms are spelt alike."""
    matrix = view.of(labelled.rows)
    names = _names_as_rows(view, encoder, classes)
    names = names * np.float32(np.sqrt(_mean_square(matrix) / _mean_square(names)))
    helpful = names.nnz and _names_help(names, matrix, labelled)
    variances = np.full(matrix.shape[1], PRIOR_VARIANCE / _mean_square(matrix), np.float32)

    if not factors and (terms := terms_of(encoder.steps[view.names[0]])) and terms.analyser.gives_words:
        spelling = _spelling(terms, np.union1d(matrix.indices, names.indices))
        typical = _mean_square(matrix[:MEASURED_ROWS, : spelling.shape[0]] @ spelling)
        factors = (spelling * np.float32(np.sqrt(PRIOR_VARIANCE / typical)),)
    return KernelRidge(variances, factors, names if helpful else None)


def baseline_of_terms(
    usual: ViewLearner, encoder: Encoder, problem: Problem, classes: Sequence[str]
) -> ViewLearner | None:
    """The baseline of the corpus's terms, if it has any and the `usual` one is of other features."""
    terms, _ = terms_among(encoder, usual.view, problem.sample)
    if not terms.names or isinstance(usual.learner, KernelRidge):
        return None
    return baseline(terms, encoder, problem.labelled, classes)


def terms_of(step: Step) -> Terms | None:
    """The bag of terms that a step makes or extends."""
    if isinstance(step, WordsAndPairs):
        return step.words
    return step if isinstance(step, Terms) else None


def terms_among(encoder: Encoder, named: View, rows: Rows) -> tuple[View, list[str]]:
    """The view of all the rows' terms, and the names of their other features. The `named` features come first."""
    names = dict.fromkeys([*named.names, *rows.matrices])
    kept = [name for name in names if name != WORDS or WITH_PAIRS not in names]
    terms = View(tuple(name for name in kept if terms_of(encoder.steps[name])))
    return terms, [name for name in kept if name not in terms.names]


def name_words(name: str) -> str:
    """`cardArrival_2` is `card Arrival`. Numbers and single Latin letters are codes, which say nothing of a class."""
    words = re.split(r"[\d_\s]+|(?<=[a-z])(?=[A-Z])", name)
    return " ".join(word for word in words if len(word) > 1 or not word.isascii())


def _names_as_rows(view: View, encoder: Encoder, classes: Sequence[str]) -> Matrix:
    texts = pa.array([name_words(name) for name in classes], pa.large_string())
    roles = [terms.role for name in view.names if (terms := terms_of(encoder.steps[name]))]
    table = pa.table({ROW: np.arange(len(classes))} | dict.fromkeys(roles, texts))
    return view.of(encoder.only(view.names).encode(table))


def _names_help(names: Matrix, matrix: Matrix, labelled: Examples) -> bool:
    """Names are trusted unless the labelled rows that mention them are likelier if they point nowhere."""
    overlaps = (matrix[:MEASURED_ROWS] @ names.T).toarray()
    mentions = overlaps.max(axis=1) > overlaps.min(axis=1)
    hits = np.sum(mentions & (overlaps.argmax(axis=1) == labelled.labels[:MEASURED_ROWS]))
    chance = 1 / labelled.classes
    for_names = hits * np.log(1 + NAME_PRECISION * (1 - chance) / chance)
    return bool(for_names + (mentions.sum() - hits) * np.log(1 - NAME_PRECISION) >= 0)


def _spelling(terms: Terms, seen: Ints) -> Matrix:
    """(commonest words, character n-grams), which turns a row's weighted words into its tf-idf of n-grams.

    Only the n-grams of the `seen` words are kept, since no other can get a weight.
    """
    ngrams = character_ngrams(terms.vocabulary.terms[:SPELT_WORDS], SPELLING_LENGTHS)
    words, rows = ngrams.shape[0], terms.vocabulary.rows
    ngrams = ngrams[:, np.unique(ngrams[seen[seen < words]].indices)]
    corpus_rows = np.exp(terms.idf[0] - 1) * (1 + rows[0])  # the idf of the commonest word, solved for their number
    idf = 1 + np.log(np.maximum(corpus_rows / (1 + ngrams.T @ rows[:words]), 1))
    ngrams.data *= idf[ngrams.indices] / np.repeat(terms.idf[:words], np.diff(ngrams.indptr))
    return ngrams


def _mean_square(matrix: Matrix) -> float:
    """Of the lengths of the rows that are not empty, or 1 if all are."""
    filled = np.count_nonzero(np.diff(matrix.indptr))
    return float(np.square(matrix.data, dtype=np.float64).sum() / filled) if filled else 1.0
