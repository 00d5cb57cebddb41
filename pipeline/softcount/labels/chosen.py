"""How each labelled row was chosen, as `suggest` records it in a column of its file.

A check row's cell is like `check #3.7 1/19880 of 20000`: it was the seventh draw of the third round, its chance in
that one draw was 1 in 19,880, and the corpus had 20,000 rows. Any other pick has only its reason and its round, as in
`unsure #3`. A cell says all that is needed of its row, so files can be sorted, cut short and joined.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import BadRow, Column, Columns, strings
from softcount.corpus.formats.tables.escaping import HOW_CHOSEN
from softcount.errors import InputError

CHOSEN = "chosen"  # the column's role


class Reason(StrEnum):
    CHECK = "check"  # Alone in a cell, it means a row of the user's own uniform sample.
    UNSURE = "unsure"
    LIKELY = "likely"
    TYPICAL = "typical"
    SEARCHED = "searched"
    MODEL = "model"  # A language model was asked about the row, and the label is its answer.


CELL = (
    r"^(?:check(?: #(\d{1,9})\.(\d{1,6}) 1/([1-9]\d{0,14}(?:\.\d+)?) of (\d{1,15}))?"
    r"|(?:unsure|likely|typical|searched|model) #(\d{1,9}))$"
)
MOST_DRAWS = 10**6  # in a round


@dataclass(frozen=True)
class HowChosen(Column):
    """A cell that is not empty must be one that `suggest` can have written, or the row's chance is unknown.

    A file of `suggest` that has lost the column, or is older than it, is known by another. All its rows were picked.
    """

    unsaid: str | None = None  # stands for an empty cell

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        values = super().cells(raw, name)
        if name.strip().casefold() == HOW_CHOSEN:
            return values
        return pc.if_else(pc.equal(strings(values), ""), None, pick_cell(Reason.UNSURE, 1))

    def convert(self, values: pa.Array) -> pa.Array:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(strings(values)))
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        if (row := pc.index(pc.match_substring_regex(cells, CELL), False).as_py()) >= 0:
            raise BadRow(row, f"{cells[row].as_py()[:60]!r} is not as `suggest` wrote it. Restore the cell.")
        return pc.fill_null(cells, self.unsaid) if self.unsaid else cells


NAMES = (HOW_CHOSEN, "suggested_confidence")
CHOSEN_COLUMN = {CHOSEN: HowChosen(NAMES, "", required=False)}
CHECKED_COLUMN = {CHOSEN: HowChosen(NAMES, "", required=False, unsaid=Reason.CHECK.value)}  # for --checked


def check_cell(round: int, draw: int, one_in: float, corpus_rows: int) -> str:
    return f"{Reason.CHECK} #{round}.{draw} 1/{max(one_in, 1):.{0 if one_in >= 100 else 2}f} of {corpus_rows}"


def pick_cell(reason: Reason, round: int) -> str:
    return f"{reason} #{round}"


@dataclass(frozen=True)
class Chosen:
    """Each field is (rows,), and is False or 0 where a row's cell does not say."""

    is_check: Bools
    is_picked: Bools  # by `suggest`, for what a model made of it. Such a row is no sample of anything
    by_model: Bools  # picked, and model-labelled
    rounds: Ints  # from 1
    draws: Ints  # a check row's number in its round, from 1
    one_in: Floats  # the inverse of its chance in that draw
    corpus_rows: Ints  # from which it was drawn

    @staticmethod
    def of(cells: Iterable[str | None]) -> "Chosen":
        matches = [re.match(CELL, cell or "") for cell in cells]
        numbers = np.array([match.groups("0") if match else ["0"] * 5 for match in matches], float).reshape(-1, 5)
        rounds, draws, _, corpus_rows, picked_in = numbers.astype(np.int64).T
        is_check = np.array(list(map(bool, matches)), bool) & (picked_in == 0)
        by_model = np.array([bool(match and match[0].startswith(Reason.MODEL)) for match in matches], bool)
        return Chosen(is_check, picked_in > 0, by_model, rounds + picked_in, draws, numbers[:, 2], corpus_rows)

    @staticmethod
    def in_table(table: pa.Table) -> "Chosen":
        return Chosen.of(table[CHOSEN].to_pylist() if CHOSEN in table.column_names else [None] * len(table))

    @property
    def turns(self) -> Ints:
        """The order in which rows ceased to be on offer. A round's check rows were drawn before its other picks."""
        return self.rounds * MOST_DRAWS + np.where(self.is_picked, MOST_DRAWS - 1, self.draws)

    def skipped(self, answered: Bools) -> int:
        """How many check rows are missing from before the last of those that were `answered`, in each round."""
        rounds, draws = self.rounds[answered], self.draws[answered]
        each = (np.unique(draws[rounds == one]) for one in np.unique(rounds[draws > 0]))
        return sum(int(numbers[-1]) - len(numbers) for numbers in each)

    def were_added_to(self, rows: int) -> bool:
        """For DATA of so many rows that holds these too: whether their files were added, or their labels filled in."""
        return rows not in self.corpus_rows


def read_to_judge(read: Callable[[Columns], pa.Table], columns: Columns, origin: str) -> pa.Table:
    """Rows on which a model is to be scored. A sheet with rows that were picked for being hard is refused."""
    table = read({**columns, CHOSEN: HowChosen((HOW_CHOSEN,), "", required=False)})
    if picked := Chosen.of(table[CHOSEN].drop_null().to_pylist()).is_picked.sum():
        raise InputError(
            f"{origin} has {picked:,} rows that were picked for what a model made of them, so a score on it would be "
            "false. Give it as --labelled, where its check rows alone judge."
        )
    return table.drop_columns(CHOSEN)
