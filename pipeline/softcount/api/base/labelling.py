"""The base class of the estimators whose answers are labels."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.api.base.featuring import FeatureEstimator
from softcount.api.inputs.rows import as_array, as_column, as_paths, rereadable
from softcount.arrays import Floats
from softcount.corpus.sample import glimpse
from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.evaluation.drift import FEWEST_ROWS
from softcount.trained.changed_data import change_in_words
from softcount.trained.classifier import Predictor

if TYPE_CHECKING:
    from sklearn.utils import Tags

COUNTED_ROWS = 100_000  # that are encoded at once


class LabelEstimator(FeatureEstimator):
    """An estimator whose answers are labels. They come back in the type in which `fit` was given them."""

    labelled: Any  # This is among the parameters of every subclass.

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        X, y = rereadable(X), None if y is None else self._answers(rereadable(y))
        super().fit(X, y, **rows)
        if y is None:
            y = self._label_column(X, rows.get("labelled"))
        given = as_array(() if y is None else y)
        self._labels = self._by_name(pc.list_flatten(given) if pa.types.is_nested(given.type) else given)
        return self

    def _by_name(self, labels: pa.Array | pa.ChunkedArray) -> dict[str, Any]:
        """Each distinct label as it was given, under its own spelling, which `rename_labels` does not change."""
        distinct = _decoded(labels.unique().drop_null())
        return dict(zip(self.model_.answers["label"].spelt(distinct).to_pylist(), distinct.to_pylist(), strict=True))

    def _answers(self, y: Any) -> Any:
        return as_column(y)

    def _label_column(self, X: Any, labelled: Any) -> pa.ChunkedArray | None:
        """The labels that the labelled rows hold, or else X, if those rows are in memory."""
        if labelled is None:
            labelled = self.labelled
        if labelled is None or (isinstance(labelled, tuple) and not labelled):
            labelled = X
        if labelled is None or as_paths(labelled):
            return None
        table = self._source(labelled)
        if not isinstance(table, pa.Table):
            return None
        name = self.model_.answers["label"].find(table.column_names)
        return table[name] if name else None

    @property
    def classes_(self) -> Any:
        return np.sort(self._typed_classes())

    def predict(self, X: Any) -> Any:
        """Each row's label. A row with no known feature gets the commonest class; `predict_table` leaves it null."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) probabilities, with the classes in the order of `classes_`."""
        order = np.argsort(self._typed_classes())
        self._warn_of_change(rows := self._rows(X, self.model_.inputs))
        probabilities: Floats = self.model_.probabilities(rows)
        return probabilities[:, order]

    def _warn_of_change(self, rows: pa.Table) -> None:
        model = self.model_
        if len(rows) < FEWEST_ROWS or not model.corpus:
            return
        if difference := model.corpus.difference(glimpse(rows, len(rows), model.inputs)):
            warnings.warn(" ".join(change_in_words(model, difference)), stacklevel=3)

    def count(
        self, X: Any, by: str | Sequence[str] = (), checked: Any = None, date_order: str | None = None
    ) -> pa.Table:
        """What `softcount count` writes: the columns of the groups, then `label`, `rows`, `share`, `low` and `high`.

        `by` names columns of X, such as "source" or "date:month". `checked` are labelled rows that were drawn from X
        at random, in any form that X may have. This runs here, and starts no cluster.
        """
        # Predicting need not wait for these imports.
        from softcount.corpus.columns.groups import group_columns
        from softcount.report.counts import caveats
        from softcount.trained.counting.count import count
        from softcount.trained.counting.given_checks import read_checks

        self._require_fitted()
        model, groups = self.model_, group_columns([by] if isinstance(by, str) else by or (), date_order)
        given = None
        if checked is not None:
            read = partial(self._rows, rereadable(checked))
            given = read_checks(model, read, {**model.inputs, **model.answers}, groups, "`checked`")
        rows = self._rows(X, {**model.inputs, **groups})
        parts = [rows[start : start + COUNTED_ROWS] for start in range(0, len(rows), COUNTED_ROWS)]
        counted = count(model, Shards.here(*parts), len(rows), groups, given)
        for note in caveats(counted, model, given, "Label a random sample of X, and pass it as `checked`."):
            warnings.warn(note, stacklevel=2)
        table, typed = counted.table(), dict(zip(model.labels, self._typed_classes().tolist(), strict=True))
        labels = as_array([typed.get(name, name) for name in counted.labels])
        return table.set_column(len(groups), "label", labels.take(np.arange(len(table)) % len(labels)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict` on the rows that have a label, which is read as in `fit`."""
        predicted = self.predict(X)
        truth, guessed = (self._names(as_array(labels)) for labels in (as_column(y), predicted))
        if len(truth) != len(guessed) or truth.null_count == len(truth):
            raise InputError(f"y must have a place for each of the {len(guessed)} rows of X, and a label in some.")
        weights = np.asarray(truth.is_valid()) * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(pc.fill_null(pc.equal(truth, guessed), False), weights=weights))

    def _names(self, labels: pa.Array) -> pa.Array:
        """The labels as the model reads them."""
        return self.model_.answers["label"].convert(_decoded(labels))

    def _label_names(self) -> tuple[str, ...]:
        """The model's classes, and then any label that means no class."""
        predictor = self.model_.predictor
        return predictor.labels if isinstance(predictor, Predictor) else tuple(predictor.classes)

    def _typed_classes(self) -> Any:
        """The model's classes in its own order, and in the type of the labels that `fit` was given."""
        self._require_fitted()
        names, labels = self._label_names(), getattr(self, "_labels", {})
        typed = labels.keys() >= set(names) and not isinstance(labels[names[0]], str)
        return np.array([labels[name] for name in names]) if typed else np.array(names, object)


def _decoded(labels: pa.Array) -> pa.Array:
    """A pandas category as plain values."""
    return labels.cast(labels.type.value_type) if pa.types.is_dictionary(labels.type) else labels
