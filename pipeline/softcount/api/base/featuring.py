"""The base class of the estimators that take vectors and tables as well as texts."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from softcount.api.base.estimator import Estimator
from softcount.api.inputs.matrices import as_matrix, matrix_of, number_columns, refuse_single_numbers
from softcount.api.inputs.rows import as_array, as_source, index_names, is_dask, is_vectors
from softcount.corpus.corpus import Source
from softcount.errors import InputError
from softcount.features.kinds import VECTOR
from softcount.jobs.options import LearningJob
from softcount.store.model import SavedModel

if TYPE_CHECKING:
    from sklearn.utils import Tags

FEATURE_NAMES = "feature-names"  # among a saved model's settings


class FeatureEstimator(Estimator):
    """An estimator that reads a matrix, or a frame of nothing but numbers, as one vector for each row.

    Fitting on one sets `n_features_in_` and, for a frame, `feature_names_in_`. Later rows must agree with them.
    """

    # These are among the parameters of every subclass.
    label_column: str
    vector_column: str | None
    features: Sequence[str]
    feature_columns: Sequence[str]

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = True, False
        return tags

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        for name in ("model_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        super().fit(X, y, **rows)
        if hasattr(self, "feature_names_in_"):
            self._settings[FEATURE_NAMES] = self.feature_names_in_.tolist()
        return self

    def _job(self, options: dict[str, Any]) -> LearningJob:
        if hasattr(self, "n_features_in_"):
            options = {"vector_column": VECTOR} | options
        return super()._job(options)

    def _restore(self, saved: SavedModel) -> None:
        super()._restore(saved)
        if VECTOR in self.model_.inputs:
            self.n_features_in_: int = self.model_.inputs[VECTOR].width
        if FEATURE_NAMES in saved.settings:
            self.feature_names_in_: Any = np.array(saved.settings[FEATURE_NAMES], object)

    def _source(self, rows: Any) -> Source:
        column = self.vector_column or VECTOR
        if is_vectors(rows):
            if isinstance(rows, np.ndarray):
                rows = as_matrix(rows)
            self._agree_on_width(rows.shape[1] if isinstance(rows, np.ndarray) else len(rows[0]))
            return as_source(rows, column)
        if not is_dask(rows):
            refuse_single_numbers(rows)
        source = super()._source(rows)
        index = [str(name) for name in index_names(rows)]
        if "*" in (self.feature_columns or ()):  # an index names the rows, so it is a feature only if asked for
            asked = [*self._text().names, *self._other_columns(), *self.feature_columns]
            spare = [name for name in index if name not in asked]
            return source.drop(columns=spare) if is_dask(source) else source.drop_columns(spare)
        if self.feature_columns or self.features or not isinstance(source, pa.Table):
            return source
        names = number_columns(source, [*self._text().names, "tokens", column], self._other_columns() + index)
        if not names:
            return source
        matrix = matrix_of(source, self._agree_on_names(names))
        self._agree_on_width(matrix.shape[1])
        return source.drop_columns(names).append_column(column, as_array(matrix))

    def _other_columns(self) -> list[str]:
        """The id, label, weight and kept columns, which are not features."""
        kept = [self.keep_columns] if isinstance(self.keep_columns, str) else self.keep_columns or ()
        names = [self.id_column, self.label_column, getattr(self, "weight_column", None), *kept]
        return [name for name in names if name]

    def _agree_on_width(self, width: int) -> None:
        """Record the width of the first matrix that `fit` is given, and refuse any later one of another width."""
        if not hasattr(self, "n_features_in_"):
            if not hasattr(self, "model_"):
                self.n_features_in_ = width
        elif width != self.n_features_in_:
            name, expected = type(self).__name__, self.n_features_in_
            raise InputError(f"X has {width} features, but {name} is expecting {expected} features as input.")

    def _agree_on_names(self, names: list[str]) -> list[str]:
        """A frame's columns, in the order of the first frame that `fit` was given."""
        if hasattr(self, "feature_names_in_"):
            known = list(self.feature_names_in_)
            if set(names) != set(known):
                odd = ", ".join(sorted(set(names) ^ set(known)))
                raise InputError(
                    f"The feature names should match those that were passed during fit. These do not: {odd}."
                )
            return known
        if hasattr(self, "n_features_in_"):
            warnings.warn("The model holds no feature names, so the frame's columns are taken in order.", stacklevel=2)
        elif not hasattr(self, "model_"):
            self.feature_names_in_ = np.array(names, object)
        return names
