"""`softcount.Clusterer`."""

from typing import Any

from sklearn.base import ClusterMixin

from softcount.api.estimator import Estimator
from softcount.tasks.cluster.spec import Spec


class Clusterer(ClusterMixin, Estimator):  # type: ignore[misc]
    """Clusters of texts, vectors or table rows. The parameters are the options of `softcount cluster`."""

    spec = Spec

    def predict(self, X: Any) -> Any:
        """Each row's cluster, from 0 for the largest; -1 for a row with nothing to go on."""
        return self.predict_table(X)["cluster"].fill_null(-1).to_numpy()

    def fit_predict(self, X: Any, y: Any = None, **rows: Any) -> Any:
        return self.fit(X, y, **rows).predict(X)

    @property
    def top_words_(self) -> list[list[str]]:
        return list(map(list, self.model_.top_words))
