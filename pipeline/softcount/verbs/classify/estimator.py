"""`softcount.Classifier`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.api.base.featuring import FeatureEstimator
from softcount.api.inputs.label_sets import as_label_lists
from softcount.api.inputs.rows import as_array, as_column, as_paths, rereadable
from softcount.api.parameters import ClassifyParameters
from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.jobs.options import LearningJob
from softcount.trained.classifier import Predictor
from softcount.verbs.classify.spec import Spec

if TYPE_CHECKING:
    from sklearn.utils import Tags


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
        probabilities: Floats = self.model_.probabilities(self._rows(X, self.model_.inputs))
        return probabilities[:, order]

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


class Classifier(ClassifyParameters, LabelEstimator):
    """Semi-supervised classification. Its parameters are the options of `softcount classify`.

    Here `learner` may also be a scikit-learn classifier, and `seed_words` a mapping from each label to its words.
    `class_names` may be a list of labels, or a mapping from each label to its description.
    """

    spec = Spec

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        seeds = rows.get("seed_words", self.seed_words)
        if isinstance(seeds, dict):
            texts = [words if isinstance(words, str) else " ".join(words) for words in seeds.values()]
            rows["seed_words"] = pa.table({self.label_column: as_array(list(seeds)), "words": texts})
        names = rows.get("class_names", self.class_names)
        if isinstance(names, dict):
            rows["class_names"] = pa.table({"label": as_array(list(names)), "description": list(names.values())})
        elif isinstance(names, list | tuple | np.ndarray) and len(names) and not as_paths(names):
            rows["class_names"] = pa.table({"label": as_array(names)})
        super().fit(X, y, **rows)
        if isinstance(table := rows.get("class_names"), pa.Table) and "label" in table.column_names:
            self._labels = self._by_name(table["label"]) | self._labels  # for the classes that no row has
        return self

    def predict(self, X: Any) -> Any:
        """Each row's label or, with `multi_label`, its list of labels, which is empty if it has no known feature."""
        if not self.multi_label:
            return super().predict(X)
        predicted = self._predictions(X)["prediction"].to_pylist()
        typed = dict(zip(self.model_.predictor.classes, self._typed_classes().tolist(), strict=True))
        return [[typed[name] for name in names or ()] for names in predicted]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label or, with `multi_label`, the micro-F1."""
        if not self.multi_label:
            return super().score(X, y, sample_weight)
        if sample_weight is not None:
            raise InputError("Micro-F1 is not weighted. Leave out sample_weight.")
        return float(self.evaluate(X, y)["micro_f1"])

    def evaluate(self, X: Any, y: Any = None) -> dict[str, Any]:
        return super().evaluate(X, None if y is None else self._answers(rereadable(y)))

    def _answers(self, y: Any) -> Any:
        return as_label_lists(y) if self.multi_label else super()._answers(y)

    def save(self, folder: Any, with_encoder: bool = False) -> None:
        self._refuse_to_store()
        super().save(folder, with_encoder)

    def _job(self, options: dict[str, Any]) -> LearningJob:
        learners = self._learners()
        if options.get("out"):
            self._refuse_to_store()
        job = super()._job(options | {"learner": [one if isinstance(one, str) else repr(one) for one in learners]})
        return replace(job, learner=learners)  # type: ignore[call-arg]

    def _learners(self) -> tuple[Any, ...]:
        if self.learner is None:
            return ()
        return tuple(self.learner) if isinstance(self.learner, list | tuple) else (self.learner,)

    def _refuse_to_store(self) -> None:
        if not all(isinstance(learner, str) for learner in self._learners()):
            raise InputError("A run folder cannot store a scikit-learn learner. Pickle this estimator instead.")


def _decoded(labels: pa.Array) -> pa.Array:
    """A pandas category as plain values."""
    return labels.cast(labels.type.value_type) if pa.types.is_dictionary(labels.type) else labels
