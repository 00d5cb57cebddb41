"""A run's result in words and small tables, the answer first."""

from collections.abc import Sequence
from dataclasses import dataclass

from softcount.report.figures import Figure


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    brief: bool = True  # whether the terminal shows it as well as the report


@dataclass(frozen=True)
class Summary:
    answer: str
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()  # for the report alone
