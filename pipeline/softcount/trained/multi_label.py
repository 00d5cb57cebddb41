"""A trained multi-label classifier, as it is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import Columns
from softcount.evaluation.check_rows import CheckRows
from softcount.features.encoder import Encoder
from softcount.labels.answers.label_sets import known_labels, marks
from softcount.labels.keys import overlap
from softcount.labels.labelled import scorable
from softcount.metrics.label_sets import label_set_scores
from softcount.models.multi_label.scorer import BLOCK_CELLS, LabelScorer
from softcount.models.rows import Rows
from softcount.models.sequences import offsets_of
from softcount.trained.classifier import ClassifierModel, probability_columns
from softcount.trained.profile import CorpusProfile


@dataclass(frozen=True)
class LabelSetPredictor:
    """The part of the classifier that turns features into lists of labels."""

    classes: tuple[str, ...]
    scorer: LabelScorer
    thresholds: Floats  # (labels,): the probability from which each is given

    @property
    def names(self) -> tuple[str, ...]:
        """The sets of features that it reads."""
        return self.scorer.names

    def decide(self, rows: Rows) -> tuple[Floats, Bools, Bools]:
        """(rows, labels) probabilities, which of those labels are given, and which rows have anything to go on."""
        blocks = rows.only(self.scorer.names).blocks(BLOCK_CELLS // len(self.classes))
        probabilities = np.concatenate(list(map(self.scorer.probabilities, blocks)))
        filled = rows.only(self.scorer.names).filled
        return probabilities, (probabilities >= self.thresholds) & filled[:, None], filled

    def given(self, rows: Rows, names: Sequence[str]) -> Bools:
        """(rows, names). The `names` start with the classes, and any others are never given."""
        return np.pad(self.decide(rows)[1], [(0, 0), (0, len(names) - len(self.classes))])

    def predict(self, rows: Rows) -> pa.Table:
        chances, given, filled = self.decide(rows)
        return self.table_of(chances, given, filled, probabilities=True)

    def table_of(self, chances: Floats, given: Bools, filled: Bools, probabilities: bool) -> pa.Table:
        """Each row's labels, the likeliest first. A row with nothing to go on has null, and not an empty list."""
        owners, labels = np.nonzero(given)
        names = pa.array(self.classes, pa.string()).take(labels[np.lexsort((-chances[given], owners))])
        lists = pa.LargeListArray.from_arrays(offsets_of(given.sum(axis=1)), names, mask=pa.array(~filled))
        further = probability_columns(self.classes, chances, ~filled) if probabilities else {}
        return pa.table({"prediction": lists} | further)


@dataclass(frozen=True)
class MultiLabelModel:
    inputs: Columns
    answers: Columns
    encoder: Encoder
    predictor: LabelSetPredictor
    prior: Floats  # each label's share of the labelled rows, which is all that is known of a row with nothing to go on
    checks: CheckRows | None = None
    corpus: CorpusProfile | None = None  # to tell whether later data is like it
    labelled_keys: Ints | None = None  # of the rows that it learned from, which cannot check it

    @property
    def labels(self) -> tuple[str, ...]:
        return self.predictor.classes

    def predict(self, rows: pa.Table) -> pa.Table:
        return self.predictor.predict(self.encoder.encode(rows))

    def probabilities(self, rows: pa.Table) -> Floats:
        """(rows, labels), with the prior for a row that has nothing to go on."""
        return self.probabilities_of(self.encoder.encode(rows))

    def probabilities_of(self, rows: Rows) -> Floats:
        probabilities, _, filled = self.predictor.decide(rows)
        return np.where(filled[:, None], probabilities, self.prior)

    def predict_and_count(self, rows: Rows, probabilities: bool) -> tuple[pa.Table, Floats]:
        """The predictions, and the `probabilities_of` the rows, from one scoring."""
        chances, given, filled = self.predictor.decide(rows)
        predictions = self.predictor.table_of(chances, given, filled, probabilities)
        return predictions, np.where(filled[:, None], chances, self.prior)

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        rows = scorable(rows)
        names = self.names_with(rows)
        given = self.predictor.given(self.encoder.encode(rows), names) & known_labels(rows, names)
        return label_set_scores(presence(rows, names), given, names) | overlap(rows, self.inputs, self.labelled_keys)

    def names_with(self, table: pa.Table) -> list[str]:
        """The classes, and then any labels that only these rows have."""
        return list(dict.fromkeys([*self.predictor.classes, *labels_in(table)]))


def labels_in(table: pa.Table) -> list[str]:
    return sorted(pc.unique(pc.list_flatten(table["label"])).to_pylist())


def presence(table: pa.Table, names: Sequence[str]) -> Bools:
    """(rows, names): whether each row has each label. Other labels are passed over."""
    return marks(table["label"], names)


AnyClassifier = ClassifierModel | MultiLabelModel
