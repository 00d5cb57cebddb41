"""How a job's labels are to be read, and where they come from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.measurements import Weight
from softcount.corpus.corpus import Source


@dataclass(frozen=True)
class LabelRules:
    label: Label
    weight: Weight
    kept: tuple[str, ...] = ()  # labels that are classes although they look like mistakes. '*' is all
    case_is_stated: bool = False  # whether the user has said if Spam and spam are one class
    in_corpus: bool = False  # whether the labels are the corpus's own, among which unlabelled rows are expected
    offers_class_names: bool = False  # whether --class-names could stand in for labels


class GivenRows(Protocol):
    """Sets of rows, by the option that names them: `labelled`, `dev`, `test` and so on."""

    @property
    def sources(self) -> Mapping[str, Source]:
        """Only those that were given."""

    def rows(self, option: str, columns: Columns) -> pa.Table | None:
        """All of an option's rows, if it was given."""

    def origin(self, option: str) -> str:
        """How a message refers to them."""
