"""Brown clusters from Python."""

from typing import Any

from softcount.api.base.estimator import Estimator
from softcount.api.parameters import BrownParameters
from softcount.verbs.brown.spec import Spec


class BrownClusters(BrownParameters, Estimator):
    """Words clustered by their neighbours, into a binary tree. The parameters are the options of `softcount brown`."""

    spec = Spec
    answer_option = None

    def predict(self, X: Any) -> list[list[str | None]]:
        """For each row, the bit string of each token; None for a word in no cluster."""
        return list(self._predictions(X)["paths"].to_pylist())

    def score(self, X: Any, y: None = None) -> float:
        """The average mutual information of adjacent clusters in X, in bits."""
        return float(self.evaluate(X)["ami"])

    def path(self, word: str) -> str | None:
        """A word's bit string, or None if it is in no cluster."""
        self._require_fitted()
        path: str | None = self.model_.path(word)
        return path

    def neighbours(self, word: str, count: int = 10) -> list[str]:
        """The rest of the word's cluster, the commonest first, and then the clusters nearest to it in the tree."""
        self._require_fitted()
        return list(self.model_.neighbours(word, count))
