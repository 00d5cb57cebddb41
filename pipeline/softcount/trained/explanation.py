"""The words that weighed most in each prediction of a classifier.

Each distinct word is put to the model as a text of its own, which works whatever the features and the learner are. For
a linear model of words, a word's effect alone times its weight in the row is its part in the row's score.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import ROW
from softcount.errors import InputError
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import Terms
from softcount.features.text.tokeniser import Tokeniser
from softcount.features.text.vocabulary import positions
from softcount.features.text.word_pairs import WordsAndPairs
from softcount.models.rows import Rows, block_rows
from softcount.models.sequences import offsets_of
from softcount.trained.multi_label import AnyClassifier, MultiLabelModel
from softcount.trained.profile import text_roles

EXPLANATION = "explanation"
MOST_WORDS = 5
LEAST_PART = 0.1  # of the weightiest word's weight, for another to be listed


@dataclass(frozen=True)
class Explainer:
    model: AnyClassifier

    @staticmethod
    def of(model: object) -> "Explainer":
        if not isinstance(model, AnyClassifier) or not text_roles(model.inputs):
            raise InputError("--explain lists the words behind a class, so it needs a run of classify that reads text.")
        return Explainer(model)

    def predict(self, rows: pa.Table) -> pa.Table:
        """The model's predictions, and then the words, the weightiest first. A row with no class has none."""
        predictions = self.model.predict(rows)
        owners, classes = _given(predictions["prediction"].combine_chunks(), self.model.predictor.classes)
        parts = [self._weights(rows, role, owners, classes) for role in text_roles(self.model.inputs)]
        words = pc.dictionary_encode(pa.concat_arrays([words for words, _ in parts]))
        weights = sparse.hstack([weights for _, weights in parts], "coo")
        places = (owners[weights.row], np.asarray(words.indices)[weights.col])
        by_row = sparse.csr_array((weights.data, places), (len(rows), len(words.dictionary)))
        explanations = _weightiest(by_row, words.dictionary)
        return predictions.append_column(
            EXPLANATION, pc.if_else(predictions["prediction"].is_valid(), explanations, None)
        )

    def _weights(self, rows: pa.Table, role: str, owners: Ints, classes: Ints) -> tuple[pa.Array, sparse.csr_array]:
        """A column's distinct words, and (predictions, words) how much each speaks for a predicted class."""
        terms = self._terms(role)
        plain = Analyser(Tokeniser(full_folding=True))
        bags = (replace(terms.analyser, ngrams=1) if terms else plain).bags(rows[role])
        words, weights = bags.terms.cast(pa.large_string()), bags.counts[owners]
        effects = self._effects(rows, role, words)
        if terms:
            effects *= np.append(terms.idf, terms.idf.max())[terms.vocabulary.ids(words), None]
        favour = effects[weights.indices, classes.repeat(np.diff(weights.indptr))]
        weights.data = (1 + np.log(weights.data)) * np.maximum(favour, 0)
        return words, weights

    def _terms(self, role: str) -> Terms | None:
        steps = [step.words if isinstance(step, WordsAndPairs) else step for step in self.model.encoder.steps.values()]
        of_words = (step for step in steps if isinstance(step, Terms) and step.analyser.gives_words)
        return next((step for step in of_words if step.role == role), None)

    def _effects(self, rows: pa.Table, role: str, words: pa.Array) -> Floats:
        """(words, classes): how far each word alone raises a class's score above that of an empty row."""
        size, texts = len(words) + 1, text_roles(self.model.inputs)
        empty = pa.repeat(pa.scalar("", pa.large_string()), size)
        cells = {name: empty if name in texts else pa.nulls(size, rows[name].type) for name in self.model.inputs}
        cells[role] = pa.LargeListArray.from_arrays(np.append(0, np.arange(size)), words)
        encoded = self.model.encoder.encode(pa.table({ROW: pa.arange(0, size), **cells}))
        scores = np.concatenate(list(map(self._scores, encoded.blocks(block_rows(len(self.model.labels))))))
        return np.asarray(np.where(encoded.filled[1:, None], scores[1:] - scores[0], 0))

    def _scores(self, rows: Rows) -> Floats:
        if isinstance(self.model, MultiLabelModel):
            return self.model.predictor.scorer.log_odds(rows)
        scores = self.model.predictor.scorer.scores(rows).astype(np.float32)
        scores[~np.isfinite(scores)] = 0
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _given(predicted: pa.Array, classes: tuple[str, ...]) -> tuple[Ints, Ints]:
    """The row and the class of each prediction."""
    is_list = pa.types.is_nested(predicted.type)
    owners = np.asarray(pc.list_parent_indices(predicted)) if is_list else np.arange(len(predicted))
    ids = positions(predicted.flatten() if is_list else predicted, pa.array(classes, pa.string()))
    return owners[ids >= 0], ids[ids >= 0]


def _weightiest(weights: sparse.csr_array, words: pa.Array) -> pa.Array:
    rows, starts = weights.shape[0], weights.indptr[:-1].repeat(np.diff(weights.indptr))
    owners = np.arange(rows).repeat(np.diff(weights.indptr))
    spelling = np.asarray(pc.rank(words, tiebreaker="first"))  # So ties do not depend on the other rows.
    order = np.lexsort((spelling[weights.indices], -weights.data, owners))
    ranked = weights.data[order]
    kept = (np.arange(len(order)) - starts < MOST_WORDS) & (ranked > LEAST_PART * ranked[starts])
    lists = pa.LargeListArray.from_arrays(
        offsets_of(np.bincount(owners[kept], minlength=rows)), words.take(weights.indices[order[kept]])
    )
    return pc.binary_join(lists, pa.scalar(", ", pa.large_string()))
