"""What every verb's model offers, so that `predict`, `evaluate` and the estimators serve them all."""

from typing import Any, Protocol

import pyarrow as pa

from softcount.corpus.columns.column import Columns

PROBABILITY = "probability_"
"""Starts the names of the columns that are written only on request."""


class Model(Protocol):
    """A frozen dataclass, which `store.records` can save."""

    @property
    def inputs(self) -> Columns:
        """The columns that `predict` reads."""

    @property
    def answers(self) -> Columns:
        """The further columns that `evaluate` reads."""

    def predict(self, rows: pa.Table) -> pa.Table:
        """One row of predictions for each input row, which does not depend on the other rows of the batch."""

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        """The model's scores on these rows, in JSON's types."""


def without_probabilities(predictions: pa.Table) -> pa.Table:
    return predictions.select([name for name in predictions.column_names if not name.startswith(PROBABILITY)])
