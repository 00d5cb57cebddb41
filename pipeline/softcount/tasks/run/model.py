"""What every verb's model offers, so that `predict`, `evaluate` and the estimators serve them all."""

from dataclasses import replace
from typing import Any, Protocol

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.errors import InputError, nearest
from softcount.tasks.job.options import ApplyingJob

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


def renamed(columns: Columns, job: ApplyingJob) -> Columns:
    """The model's columns under the names that the job gives them."""
    names = dict(job.columns or {})
    if job.text_column and names.setdefault("text", job.text_column) != job.text_column:
        raise InputError("--text-column and --columns text=NAME name different columns. Give only one.")
    if unknown := names.keys() - columns.keys():
        role = min(unknown)
        raise InputError(f"The model reads no {role!r} column here.{nearest(role, list(columns))}")
    return {
        role: replace(
            column,
            names=(names[role],) if role in names else column.names,
            option="--text-column" if role == "text" else f"--columns {role}=NAME",
        )
        for role, column in columns.items()
    }
