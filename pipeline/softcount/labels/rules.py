"""How a job's labels are to be read, and where they come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.measurements import Weight
from softcount.corpus.columns.provenance import DENIED, Denied, apart_from
from softcount.corpus.corpus import Source
from softcount.labels.chosen import CHECKED_COLUMN


@dataclass(frozen=True)
class LabelRules:
    label: Label
    weight: Weight
    provenance: Columns  # which row each answer is about, and who gave it
    carried: Columns = field(default_factory=dict)  # further columns. A row keeps the first value that its answers have
    kept: tuple[str, ...] = ()  # labels that are classes although they look like mistakes. '*' is all
    case_is_stated: bool = False  # whether the user has said if Spam and spam are one class
    in_corpus: bool = False  # whether the labels are the corpus's own, among which unlabelled rows are expected
    offers_class_names: bool = False  # whether --class-names could stand in for labels

    def scored(self, inputs: Columns) -> Columns:
        """What is read of rows that judge a model."""
        origins = apart_from(self.provenance, {**inputs, "label": self.label, "weight": self.weight})
        return {**inputs, "label": self.label, DENIED: Denied.beside(self.label), **origins}

    def learned(self, inputs: Columns) -> Columns:
        """What is read of rows that are learned from."""
        return {**self.scored(inputs), "weight": self.weight, **self.carried}

    def checked(self, inputs: Columns) -> Columns:
        """What is read of a uniform sample of the corpus."""
        return {**self.learned(inputs), **CHECKED_COLUMN}

    def within(self, inputs: Columns) -> Columns:
        """What is read of a corpus, which need not have any labels."""
        return {**self.learned(inputs), "label": replace(self.label, required=False)}


class GivenRows(Protocol):
    """Sets of rows, by the option that names them: `labelled`, `dev`, `test` and so on."""

    @property
    def sources(self) -> Mapping[str, Source]:
        """By option, for the options that were given."""

    def rows(self, option: str, columns: Columns) -> pa.Table | None:
        """All of an option's rows, if it was given."""

    def origin(self, option: str) -> str:
        """How a message refers to them."""
