"""`softcount.Classifier`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from softcount.api.base.labelling import LabelEstimator
from softcount.api.inputs.rows import as_array, as_label_lists, as_paths, rereadable
from softcount.api.parameters import ClassifyParameters
from softcount.errors import InputError
from softcount.jobs.options import LearningJob
from softcount.verbs.classify.spec import Spec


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
