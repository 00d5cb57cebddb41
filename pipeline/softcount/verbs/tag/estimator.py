"""`softcount.Tagger`."""

from typing import Any

from softcount.api.base.estimator import Estimator
from softcount.api.parameters import TagParameters
from softcount.verbs.tag.spec import Spec


class Tagger(TagParameters, Estimator):
    """Tagging of entities or parts of speech. Its parameters are the options of `softcount tag`.

    A row of X is a sentence, as raw text or as a list of tokens. A row of y is its list of tags or of spans,
    or None.
    """

    spec = Spec
    answer_option = "tag_column"

    def predict(self, X: Any) -> list[list[str]]:
        """Each sentence's tags. `predict_table` gives the tokens beside them, and the `spans` of entities."""
        return list(self._predictions(X)["tags"].to_pylist())

    def score(self, X: Any, y: Any = None) -> float:
        """Span F1 for entities, or else the share of the tokens that it tags right. Without `y`, X holds the tags."""
        scores = self.evaluate(X, y)
        return float(scores.get("f1", scores["accuracy"]))
