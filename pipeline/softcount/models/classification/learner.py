"""The one protocol through which the wrapper methods train any model."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from softcount.arrays import Floats, Ints, Matrix

IMPOSSIBLE = -700.0
"""The score of a class with no chance. It is finite, so that sums and differences of scores never give NaN."""


class Scorer(Protocol):
    def scores(self, matrix: Matrix, /) -> Floats:
        """(rows, classes), on a scale whose softmax is the model's own idea of a posterior."""


class Learner(Protocol):
    def fit(self, matrix: Matrix, targets: Floats, /) -> Scorer:
        """`targets` (rows, classes) is how much each row counts towards each class, so labels may be soft."""


@runtime_checkable
class CountingLearner(Learner, Protocol):
    """A learner whose statistics add up, and which can therefore learn from every row of a corpus of any size."""

    def count(self, matrix: Matrix, targets: Floats, /) -> Any: ...

    def estimate(self, counts: Any, width: int, /) -> Scorer: ...


@dataclass(frozen=True)
class ScikitLearner:
    """Any scikit-learn classifier. A row with soft labels is repeated for each class, with its weight."""

    estimator: Any

    def fit(self, matrix: Matrix, targets: Floats) -> "ScikitScorer":
        from sklearn.base import clone  # slow to import
        from sklearn.utils.validation import has_fit_parameter

        if has_fit_parameter(self.estimator, "sample_weight"):
            rows, labels = np.nonzero(targets)
            fitted = clone(self.estimator).fit(matrix[rows], labels, sample_weight=targets[rows, labels])
        else:
            rows = np.flatnonzero(targets.any(axis=1))
            fitted = clone(self.estimator).fit(matrix[rows], targets[rows].argmax(axis=1))
        return ScikitScorer(fitted, targets.shape[1])


@dataclass(frozen=True)
class ScikitScorer:
    estimator: Any
    classes: int

    def scores(self, matrix: Matrix) -> Floats:
        scores = np.full((matrix.shape[0], self.classes), IMPOSSIBLE)
        if len(scores):
            seen: Ints = self.estimator.classes_
            scores[:, seen] = self._scores(matrix)
        return scores

    def _scores(self, matrix: Matrix) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return np.log(self.estimator.predict_proba(matrix) + 1e-6)
        if hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(matrix)
            return margins if margins.ndim == 2 else np.column_stack([-margins, margins])
        return self.estimator.predict(matrix)[:, None] == self.estimator.classes_
