"""A trained classifier, as it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # It loads a subpackage when that is first used, which predicting never does.

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.corpus.columns.column import Columns
from softcount.features.encoder import Encoder
from softcount.metrics.labels import confusion, label_scores, macro_f1
from softcount.metrics.significance import comparison
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.probability import answered, softmax
from softcount.models.rows import Rows
from softcount.tasks.labelling.labels import class_ids, scorable
from softcount.tasks.run.model import PROBABILITY


@dataclass(frozen=True)
class Predictor:
    """The part of a classifier that turns features into answers."""

    classes: tuple[str, ...]
    scorer: RowScorer

    def posteriors(self, rows: Rows) -> tuple[Floats, Ints]:
        """Each row's probabilities, and its best class, or -1 if it has nothing to go on."""
        scores = self.scorer.scores(rows)
        decided = rows.only(self.scorer.names).filled & answered(scores)
        scores[~decided] = 0
        return softmax(scores), np.where(decided, scores.argmax(axis=1), -1)

    def predict(self, rows: Rows) -> pa.Table:
        posteriors, best = self.posteriors(rows)
        blank = best < 0
        columns = {
            "prediction": pa.array(self.classes, pa.string()).take(pa.array(best, mask=blank)),
            "confidence": pa.array(posteriors[np.arange(len(best)), best], mask=blank),
        }
        return pa.table(columns | probability_columns(self.classes, posteriors, blank))


def probability_columns(classes: Sequence[str], probabilities: Floats, blank: Bools) -> dict[str, pa.Array]:
    """A column for each class, null in the `blank` rows. They are slices of one array, which is the fastest to make."""
    cells = pa.array(probabilities.T.ravel(), mask=np.tile(blank, len(classes)) if blank.any() else None)
    return {PROBABILITY + name: cells.slice(at * len(blank), len(blank)) for at, name in enumerate(classes)}


def answers(scorer: RowScorer, rows: Rows) -> Ints:
    """Each row's best class, or -1 if it has nothing to go on."""
    return Predictor((), scorer).posteriors(rows)[1]


@dataclass(frozen=True)
class ScoredRows:
    """A classifier's answers beside the true ones."""

    truth: Ints
    predicted: Ints  # -1 for none
    confidence: Floats
    names: list[str]  # of the classes, among them any that only the rows have

    @property
    def right(self) -> Bools:
        return np.asarray(self.predicted == self.truth)

    def scores(self, baseline: Ints | None = None) -> dict[str, Any]:
        """Beside those of any baseline, given its answers."""
        scores = label_scores(self.truth, self.predicted, self.confidence, self.names)
        if baseline is None:
            return scores
        baseline_f1 = macro_f1(self.truth, baseline, len(self.names))
        return scores | comparison(self.right, baseline == self.truth) | {"baseline_macro_f1": baseline_f1}


@dataclass(frozen=True)
class ClassifierModel:
    inputs: Columns
    answers: Columns
    encoder: Encoder
    predictor: Predictor
    prior: Floats  # the class mix, which is all that is known of a row with nothing to go on
    unnamed: bool = False  # found with no labels, so that scoring must first pair the classes with the true ones

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.predictor.predict(self.encoder.encode(rows))

    def probabilities(self, rows: pa.Table) -> Floats:
        """(rows, classes), with the prior for a row that has nothing to go on."""
        posteriors, best = self.predictor.posteriors(self.encoder.encode(rows))
        return np.where(best[:, None] < 0, self.prior, posteriors)

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        rows = scorable(rows)
        return self.marks(rows, self.encoder.encode(rows)).scores()

    def marks(self, table: pa.Table, rows: Rows) -> ScoredRows:
        posteriors, best = self.predictor.posteriors(rows)
        true_names, classes = sorted(pc.unique(table["label"]).to_pylist()), self.predictor.classes
        names = list(dict.fromkeys([*classes, *true_names]))
        truth = class_ids(table, names)
        if self.unnamed:
            overlaps = confusion(truth, best, len(names))[:, : len(classes)]
            best = np.append(scipy.optimize.linear_sum_assignment(overlaps.T, maximize=True)[1], -1)[best]
        return ScoredRows(truth, best, posteriors.max(axis=1), names)


@dataclass(frozen=True)
class EarlierRunScores:
    """An earlier classifier's log-probabilities, as features from which a new one can start."""

    model: ClassifierModel
    classes: tuple[str, ...]  # the new one's, among which are all of the earlier one's
    sources = ()

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        posteriors, best = self.model.predictor.posteriors(self.model.encoder.encode(table))
        logs = np.full((len(best), len(self.classes)), IMPOSSIBLE, np.float32)
        logs[:, list(map(self.classes.index, self.model.predictor.classes))] = np.log(posteriors + 1e-30)
        logs[best < 0] = 0
        return logs
