"""`softcount.Parser`."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from softcount.api.base.estimator import Estimator, answered
from softcount.api.parameters import ParseParameters
from softcount.corpus.corpus import Source
from softcount.errors import InputError
from softcount.verbs.parse.spec import Spec


class Parser(ParseParameters, Estimator):
    """Dependency parsing. Its parameters are the options of `softcount parse`.

    A row of X is a sentence, as raw text or as a list of tokens. A row of y is None, or a dict with a list each of
    `tags`, `heads` and `relations`, as `predict` returns.
    """

    spec = Spec
    answer_option = "tag_column"

    def predict(self, X: Any) -> list[dict[str, list[Any]]]:
        """Each sentence's `tokens`, `tags`, `heads` and `relations`. Heads count from 1, and the root's is 0."""
        return list(self._predictions(X).to_pylist())

    def score(self, X: Any, y: Any = None) -> float:
        """LAS: the share of the words that get the right head and relation. Without `y`, X holds the trees."""
        return float(self.evaluate(X, y)["las"])

    def _answered(self, rows: Source | None, y: Any) -> pa.Table:
        trees: list[Any] = [tree if tree is not None and tree == tree else {} for tree in y]  # pandas has NaN for None
        if not all(isinstance(tree, Mapping) for tree in trees):
            raise InputError("A row of y must be None, or a dict of `tags`, `heads` and `relations`.")
        columns = {"tags": self.tag_column, "heads": self.head_column, "relations": self.relation_column}
        for key, column in columns.items():
            rows = answered(rows, column, [tree.get(key) for tree in trees])
        return rows
