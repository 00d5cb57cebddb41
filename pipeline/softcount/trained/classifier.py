"""A trained classifier, as it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # It loads a subpackage when that is first used, which predicting never does.

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.corpus.columns.column import Columns
from softcount.evaluation.check_rows import CheckRows
from softcount.evaluation.survey import class_scores
from softcount.features.encoder import Encoder
from softcount.labels.groups import scored_groups
from softcount.labels.keys import overlap
from softcount.labels.labelled import class_ids, scorable
from softcount.metrics.acceptance import acceptance_scores
from softcount.metrics.labels import calibration_error, confusion, label_scores, macro_f1
from softcount.metrics.significance import comparison
from softcount.models.classification.learner import IMPOSSIBLE
from softcount.models.classification.membership import Membership
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.probability import answered, softmax
from softcount.models.rows import Rows
from softcount.trained.model import PROBABILITY
from softcount.trained.profile import CorpusProfile

NEVER = 2.0
"""A threshold that no confidence reaches."""


@dataclass(frozen=True)
class Decisions:
    probabilities: Floats  # (rows, labels), each row summing to 1
    predicted: Ints  # among the predictor's `labels`, or -1 for a row with nothing to go on
    confidence: Floats  # the chance that the row is of its best class, which is never the label for no class
    has_class: Bools  # whether the prediction is one of the classes
    accepted: Bools | None  # None if there is no threshold


@dataclass(frozen=True)
class Predictor:
    """The part of a classifier that turns features into answers."""

    classes: tuple[str, ...]
    scorer: RowScorer
    membership: Membership | None = None  # if some rows have none of the classes
    other: str | None = None  # the label for such rows. Without one, they only get low confidence
    threshold: float | None = None  # the least confidence that is accepted
    class_thresholds: Mapping[str, float] | None = None  # in its place, for some classes
    wanted: Mapping[str, float] | None = None  # the precision that was asked of each class, alone or with the others
    offsets: Floats | float = 0.0  # (classes,) added to the scores for the probabilities, but not for the prediction

    @property
    def labels(self) -> tuple[str, ...]:
        """All that it can answer."""
        return self.classes if self.other is None else (*self.classes, self.other)

    @property
    def names(self) -> tuple[str, ...]:
        """The sets of features that it reads."""
        return (*self.scorer.names, *(self.membership.names if self.membership else ()))

    def posteriors(self, rows: Rows) -> tuple[Floats, Ints]:
        """Each row's probabilities if it has a class, and its best class, or -1 if it has nothing to go on."""
        scores = self.scorer.scores(rows)
        decided = rows.only(self.scorer.names).filled & answered(scores)
        scores[~decided] = 0
        return softmax(scores + self.offsets), np.where(decided, scores.argmax(axis=1), -1)

    def decide(self, rows: Rows) -> Decisions:
        posteriors, best = self.posteriors(rows)
        return self.decisions(posteriors, best, self.membership.chances(rows) if self.membership else None)

    def decisions(self, posteriors: Floats, best: Ints, chances: Floats | None) -> Decisions:
        """`chances` are each row's of having a class, which is otherwise certain."""
        chances = np.ones(len(best)) if chances is None else chances
        confidence, has_class = chances * posteriors[np.arange(len(best)), best], best >= 0
        if self.other is not None:
            posteriors = np.column_stack([chances[:, None] * posteriors, 1 - chances])
            best = np.where(has_class & (1 - chances > confidence), len(self.classes), best)
            has_class &= best < len(self.classes)
        accepted = None if self.threshold is None else has_class & self.reaches_threshold(best, confidence)
        return Decisions(posteriors, best, confidence, has_class, accepted)

    def reaches_threshold(self, predicted: Ints, confidence: Floats) -> Bools:
        own = self.class_thresholds or {}
        return np.asarray(confidence >= np.array([own.get(name, self.threshold) for name in self.labels])[predicted])

    def predict(self, rows: Rows) -> pa.Table:
        return self.table_of(self.decide(rows), probabilities=True)

    def table_of(self, decided: Decisions, probabilities: bool) -> pa.Table:
        blank = decided.predicted < 0
        columns = {
            "prediction": pa.array(self.labels, pa.string()).take(pa.array(decided.predicted, mask=blank)),
            "confidence": pa.array(decided.confidence, mask=blank),
        }
        if decided.accepted is not None:
            columns["accepted"] = pa.array(decided.accepted)
        if probabilities:
            columns |= probability_columns(self.labels, decided.probabilities, blank)
        return pa.table(columns)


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
    has_class: Bools  # whether the prediction is a class, and so what `confidence` is about
    accepted: Bools | None = None
    groups: Ints | None = None  # a number that a row shares with its repeats

    @staticmethod
    def of(decided: Decisions, truth: Ints, names: list[str], groups: Ints | None) -> "ScoredRows":
        return ScoredRows(
            truth, decided.predicted, decided.confidence, names, decided.has_class, decided.accepted, groups
        )

    @property
    def right(self) -> Bools:
        return np.asarray(self.predicted == self.truth)

    def acceptance(self, wanted: Mapping[str, float] | None, weights: Floats) -> dict[str, Any]:
        """The scores of the accepted rows, with the classes that fall short of the precision `wanted` of them."""
        assert self.accepted is not None
        accepted_as = np.where(self.accepted, self.predicted, -1)
        return acceptance_scores(accepted_as, self.right, weights, self.groups, self.names, wanted or {})

    def scores(self, baseline: Ints | None = None, wanted: Mapping[str, float] | None = None) -> dict[str, Any]:
        """Beside those of any baseline, given its answers. `wanted` is the predictor's."""
        scores = label_scores(self.truth, self.predicted, self.confidence, self.names, self.groups)
        scores["classes"] = class_scores(self.truth, self.predicted, self.names, self.groups)
        scores["calibration_error"] = calibration_error(self.right[self.has_class], self.confidence[self.has_class])
        if self.accepted is not None:
            scores["accepted"] = self.acceptance(wanted, np.ones(len(self.truth)))
        if baseline is None:
            return scores
        # A baseline knows only the classes. It is given the model's answers of no class, or those would count as gain.
        baseline = np.where(self.has_class | (self.predicted < 0), baseline, self.predicted)
        baseline_f1 = macro_f1(self.truth, baseline, len(self.names))
        scores |= comparison(self.right, baseline == self.truth, groups=self.groups)
        return scores | {"baseline_macro_f1": baseline_f1}


@dataclass(frozen=True)
class ClassifierModel:
    inputs: Columns
    answers: Columns
    encoder: Encoder
    predictor: Predictor
    prior: Floats  # the mix of labels, which is all that is known of a row with nothing to go on
    unnamed: bool = False  # found with no labels, so that scoring must first pair the classes with the true ones
    checks: CheckRows | None = None
    corpus: CorpusProfile | None = None  # to tell whether later data is like it
    labelled_keys: Ints | None = None  # of the rows that it learned from, which cannot check it

    @property
    def labels(self) -> tuple[str, ...]:
        return self.predictor.labels

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.predictor.predict(self.encoder.encode(rows))

    def probabilities(self, rows: pa.Table) -> Floats:
        """(rows, labels), with the prior for a row that has nothing to go on."""
        return self.probabilities_of(self.encoder.encode(rows))

    def probabilities_of(self, rows: Rows) -> Floats:
        return self._with_prior(self.predictor.decide(rows))

    def predict_and_count(self, rows: Rows, probabilities: bool) -> tuple[pa.Table, Floats]:
        """The predictions, and the `probabilities_of` the rows, from one scoring."""
        decided = self.predictor.decide(rows)
        return self.predictor.table_of(decided, probabilities), self._with_prior(decided)

    def _with_prior(self, decided: Decisions) -> Floats:
        return np.where(decided.predicted[:, None] < 0, self.prior, decided.probabilities)

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        rows = scorable(rows)
        scores = self.marks(rows, self.encoder.encode(rows)).scores(wanted=self.predictor.wanted)
        return scores | overlap(rows, self.inputs, self.labelled_keys)

    def marks(self, table: pa.Table, rows: Rows) -> ScoredRows:
        true_names, classes = sorted(pc.unique(table["label"]).to_pylist()), self.predictor.classes
        names = list(dict.fromkeys([*self.predictor.labels, *true_names]))
        groups = scored_groups(table, rows, self.inputs)
        marks = ScoredRows.of(self.predictor.decide(rows), class_ids(table, names), names, groups)
        if not self.unnamed:
            return marks
        overlaps = confusion(marks.truth, marks.predicted, len(names))[:, : len(classes)]
        paired = np.append(scipy.optimize.linear_sum_assignment(overlaps.T, maximize=True)[1], -1)
        return replace(marks, predicted=paired[marks.predicted])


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
