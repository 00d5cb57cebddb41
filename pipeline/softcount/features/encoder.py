"""All of a model's sets of features, each made by one step."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from softcount.arrays import Matrix
from softcount.corpus.columns.column import ROW
from softcount.models.rows import Rows


class Step(Protocol):
    """A frozen dataclass, saved with the model."""

    @property
    def sources(self) -> tuple[str, ...]:
        """The earlier sets of features that it reads."""

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix], /) -> Matrix:
        """(rows, features), float32. A row with no usable input is all zeros."""


@dataclass(frozen=True)
class Encoder:
    steps: Mapping[str, Step]  # each after its sources

    def encode(self, table: pa.Table) -> Rows:
        matrices: dict[str, Matrix] = {}
        for name, step in self.steps.items():
            matrices[name] = step.encode(table, matrices)
        # Arrow imports pandas to make a NumPy array, which a service that answers one text need not wait for.
        return Rows(np.array(table[ROW].to_pylist() if len(table) == 1 else table[ROW]), matrices)

    def only(self, names: Iterable[str]) -> "Encoder":
        """Return an encoder with only the steps that these features need."""
        needed = set(names)
        for name in reversed(list(self.steps)):
            if name in needed:
                needed.update(self.steps[name].sources)
        return Encoder({name: step for name, step in self.steps.items() if name in needed})
