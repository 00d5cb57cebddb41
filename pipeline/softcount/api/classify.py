"""`softcount.Classifier`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import ClassifierMixin

from softcount.api.estimator import Estimator
from softcount.api.inputs import as_array, as_paths
from softcount.arrays import Floats
from softcount.errors import InputError
from softcount.tasks.classify.spec import Spec
from softcount.tasks.model import PROBABILITY
from softcount.tasks.options import Learning


class Labeller(ClassifierMixin, Estimator):  # type: ignore[misc]
    """An estimator whose answers are labels. They come back in the type in which `fit` was given them."""

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        super().fit(X, y, **rows)
        labelled = next(
            one for one in (rows.get("labelled"), getattr(self, "labelled", None) or None, X, ()) if one is not None
        )
        if y is None and not as_paths(labelled) and isinstance(table := self._source(labelled), pa.Table):
            y = table[self.label_column] if self.label_column in table.column_names else None
        given = as_array(() if y is None else y).unique().drop_null()
        if pa.types.is_dictionary(given.type):
            given = given.dictionary_decode()
        names = self.model_.answers["label"].convert(given).to_pylist()
        self._labels = dict(zip(names, given.to_pylist(), strict=True))
        return self

    @property
    def classes_(self) -> Any:
        return np.sort(self._typed())

    def predict(self, X: Any) -> Any:
        """A row with nothing to go on gets the commonest class. `predict_table` leaves it null."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        table = self.predict_table(X)
        columns = [table[PROBABILITY + name].to_numpy() for name in self.model_.decider.classes]
        probabilities = np.column_stack(columns)
        return np.where(np.isnan(probabilities), self.model_.prior, probabilities)[:, np.argsort(self._typed())]

    def _typed(self) -> Any:
        names, labels = self.model_.decider.classes, getattr(self, "_labels", {})
        typed = labels.keys() >= set(names) and not isinstance(labels[names[0]], str)
        return np.array([labels[name] for name in names]) if typed else np.array(names, object)


class Classifier(Labeller):
    """Semi-supervised classification. Its parameters are the options of `softcount classify`.

    Here `learner` may also be a scikit-learn classifier, and `seed_words` a mapping from each label to its words.
    """

    spec = Spec

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        seeds = rows.get("seed_words", self.seed_words)
        if isinstance(seeds, dict):
            texts = [words if isinstance(words, str) else " ".join(words) for words in seeds.values()]
            rows["seed_words"] = pa.table({self.label_column: as_array(list(seeds)), "words": texts})
        return super().fit(X, y, **rows)

    def save(self, folder: Any) -> None:
        self._refuse_to_store()
        super().save(folder)

    def _job(self, options: dict[str, Any]) -> Learning:
        learners = self._learners()
        if options.get("out"):
            self._refuse_to_store()
        job = super()._job(options | {"learner": [one if isinstance(one, str) else repr(one) for one in learners]})
        return replace(job, learner=learners)  # type: ignore[call-arg]

    def _learners(self) -> tuple[Any, ...]:
        return (
            tuple(self.learner)
            if isinstance(self.learner, list | tuple)
            else (self.learner,) * (self.learner is not None)
        )

    def _refuse_to_store(self) -> None:
        if not all(isinstance(learner, str) for learner in self._learners()):
            raise InputError("A run folder holds no pickles, and so no scikit-learn learner. Pickle this estimator.")
