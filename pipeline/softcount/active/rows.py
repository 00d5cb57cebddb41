"""A row as it is put to a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from softcount.active.layout import Layout
from softcount.active.learners import Guess
from softcount.active.stock import KEY
from softcount.active.work import Answer
from softcount.corpus.columns.column import as_in_files
from softcount.corpus.corpus import KEPT
from softcount.corpus.writing.cells import flattened
from softcount.labels.chosen import Reason


@dataclass(frozen=True)
class Row:
    key: int
    id: Any
    text: str
    cells: Mapping[str, Any] = field(repr=False)  # its id, text and kept columns, under their names in the file
    reason: Reason | None = None  # why it is offered. None for a row that was labelled elsewhere
    guess: Guess | None = None  # never for a check row
    label: Any = None  # its answer so far

    @property
    def is_check(self) -> bool:
        return self.reason is Reason.CHECK

    @staticmethod
    def answered(answer: Answer, layout: Layout) -> "Row":
        reason = Reason(answer.how_chosen.split()[0]) if answer.how_chosen else None
        return Row(answer.key, answer.cells.get(layout.id_column), answer.text, answer.cells, reason)


def rows_of(table: pa.Table, layout: Layout, reason: Reason | None = None) -> list[Row]:
    """`table` is one of the stock's, whose kept columns are in the order of the layout's."""
    kept = [table[role] for role in table.column_names if role.startswith(KEPT)]
    columns = dict(zip((layout.id_column, *layout.kept), kept, strict=True))
    columns = {layout.id_column: kept[0]} | as_in_files(table, {"text": layout.text}) | columns
    cells = flattened(pa.table(columns)).to_pylist()
    return [
        Row(key, own[layout.id_column], text, own, reason)
        for key, text, own in zip(table[KEY].to_pylist(), table["text"].to_pylist(), cells, strict=True)
    ]
