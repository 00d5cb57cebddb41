"""A run's result in words and small tables, the answer first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from softcount.report.figures import Figure

BRIEF_ROWS = 30


@dataclass(frozen=True)
class Piece:
    text: str
    label: str = ""  # A piece that has one is marked.
    wrong: bool = False


@dataclass(frozen=True)
class Marked:
    """A cell of text in which some pieces are marked."""

    pieces: Sequence[Piece]

    def __str__(self) -> str:
        return " ".join(f"[{piece.text}: {piece.label}]" if piece.label else piece.text for piece in self.pieces)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    brief: bool = True  # whether the terminal shows it as well as the report
    caption: str = ""
    open_rows: int | None = None  # how many rows the report shows before it folds the rest away
    bars: Sequence[float] = ()  # for each row, the length of a bar beside its first cell, from 0 to 1


@dataclass(frozen=True)
class Summary:
    answer: str
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()  # for the report alone
    results: Sequence[Table | Figure] = ()  # what the report shows straight after the answer, before all of the above
    details: Sequence[str] = ()  # notes on how the model was made, for the report alone

    @property
    def brief_tables(self) -> list[Table]:
        """Those that the terminal shows."""
        return [part for part in (*self.results, *self.tables) if isinstance(part, Table) and part.brief]


def head_and_rest(table: Table, rest_title: str) -> list[Table]:
    """Split a long table into its first rows, for the terminal, and the rest, for the report alone."""
    head = replace(table, rows=table.rows[:BRIEF_ROWS])
    rest = table.rows[BRIEF_ROWS:]
    if not rest:
        return [head]
    return [head, Table(rest_title, table.header, rest, brief=False)]


def gain_in_points(scores: Mapping[str, Any], measure: str = "accuracy") -> str:
    """Format the gain over the baseline in percentage points, with its interval."""
    gain, (low, high) = scores[measure] - scores[f"baseline_{measure}"], scores["gain_interval"]
    return f"{100 * gain:+z.1f} points; 95% interval {100 * low:+.1f} to {100 * high:+.1f}"
