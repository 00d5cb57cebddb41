"""`softcount.Clusterer`."""

from typing import TYPE_CHECKING, Any, Self

from softcount.api.base.featuring import FeatureEstimator
from softcount.api.inputs.rows import as_paths, is_dask, rereadable
from softcount.api.parameters import ClusterParameters
from softcount.verbs.cluster.spec import Spec

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Clusterer(ClusterParameters, FeatureEstimator):
    """Clusters of texts, vectors or table rows. The parameters are the options of `softcount cluster`."""

    spec = Spec

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        return tags

    def fit(self, X: Any = None, y: Any = None, **rows: Any) -> Self:
        """Cluster X. `labels_` is set only for rows in memory, since files and Dask frames may be too large."""
        self.__dict__.pop("labels_", None)
        X = rereadable(X)
        super().fit(X, y, **rows)
        if not (as_paths(X) or is_dask(X)):
            self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> Any:
        """Each row's cluster, from 0 for the largest; -1 for a row with no known feature."""
        return self._predictions(X)["cluster"].fill_null(-1).to_numpy()

    def fit_predict(self, X: Any, y: Any = None, **rows: Any) -> Any:
        self.fit(X, y, **rows)
        return self.labels_ if hasattr(self, "labels_") else self.predict(X)

    @property
    def top_words_(self) -> list[list[str]]:
        return list(map(list, self.model_.top_words))
