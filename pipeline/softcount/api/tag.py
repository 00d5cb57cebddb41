"""`softcount.Tagger`."""

from typing import Any

from softcount.api.estimator import Estimator
from softcount.api.parameters import TagParameters
from softcount.tasks.verbs.tag.spec import Spec


class Tagger(TagParameters, Estimator):
    """Part-of-speech tagging. Its parameters are the options of `softcount tag`.

    A row of X is a sentence, as raw text or as a list of tokens. A row of y is its list of tags, or None.
    """

    spec = Spec
    answer_option = "tag_column"

    def predict(self, X: Any) -> list[list[str]]:
        """Each sentence's tags. `predict_table` gives the tokens beside them."""
        return list(self._predictions(X)["tags"].to_pylist())

    def score(self, X: Any, y: Any = None) -> float:
        """The share of the tagged tokens that it gets right. Without `y`, X holds the tags."""
        return float(self.evaluate(X, y)["accuracy"])
