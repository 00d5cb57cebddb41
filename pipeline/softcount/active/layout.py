"""The file of answers: its columns, and its lines as they are read and written."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import pyarrow as pa

from softcount.active.forms import Form, SomeSpans
from softcount.active.work import Answer
from softcount.corpus.columns.column import Column, Columns, Text, spelt_out
from softcount.corpus.columns.labels import spelling
from softcount.corpus.corpus import read_rows
from softcount.corpus.files import File
from softcount.corpus.formats import read_file
from softcount.corpus.formats.tables.escaping import HOW_CHOSEN, MISREAD, escaped
from softcount.labels.chosen import CHOSEN, CHOSEN_COLUMN
from softcount.labels.keys import row_keys

SOURCE, SKIPPED, FORMER = "source", "skipped", "former_label"


@dataclass(frozen=True)
class Layout:
    form: Form
    text: Text
    id_column: str
    kept: tuple[str, ...] = ()  # of the corpus's columns
    others: tuple[str, ...] = ()  # that somebody has added to the file

    @cached_property
    def header(self) -> tuple[str, ...]:
        texts = [part.names[0] for part in self.text.parts()]
        said = (self.form.column.names[0], SOURCE, HOW_CHOSEN, SKIPPED, FORMER)
        return (self.id_column, *texts, *self.kept, *said, *self.others)

    @property
    def opening(self) -> bytes:
        """Excel needs the byte-order mark to read UTF-8."""
        return b"" if isinstance(self.form, SomeSpans) else codecs.BOM_UTF8 + _csv_lines([self.header])[0]

    def lines(self, answers: Sequence[Answer]) -> list[bytes]:
        records = list(map(self._record, answers))
        if isinstance(self.form, SomeSpans):
            return [msgspec.json.encode(record) + b"\n" for record in records]
        return _csv_lines([[record.get(name) for name in self.header] for record in records])

    def read(self, file: File) -> tuple["Layout", tuple[Answer, ...]]:
        """However a spreadsheet has saved it. The layout that is returned has all of its columns."""
        table, records = read_rows([file], self._columns), self._records(file)
        own = {name.casefold(): name for name in replace(self, others=()).header}
        records = [{own.get(name.strip().casefold(), name): cell for name, cell in one.items()} for one in records]
        others = dict.fromkeys(name for record in records for name in record if name not in own.values())
        answers = answers_of(table, self.form, table[SOURCE], records)
        return replace(self, others=tuple(others)), tuple(
            replace(
                answer, skipped=bool(record.get(SKIPPED)) and answer.label is None, former=record.get(FORMER) or None
            )
            for answer, record in zip(answers, records, strict=True)
        )

    def table(self, answers: Sequence[Answer]) -> pa.Table:
        """The answers as a job takes them in memory."""
        ids = [None if (given := one.cells.get(self.id_column)) in (None, "") else str(given) for one in answers]
        return pa.table(
            {
                self.id_column: pa.array(ids, pa.string()),
                self.text.names[0]: pa.array([one.text for one in answers], pa.large_string()),
                self.form.column.names[0]: [self.form.written(one.label) for one in answers],
                SOURCE: pa.array([one.source for one in answers], pa.string()),
                HOW_CHOSEN: pa.array([one.how_chosen for one in answers], pa.string()),
            }
        )

    @property
    def _columns(self) -> Columns:
        source = Column((SOURCE,), "", required=False)
        return {"text": self.text, self.form.role: self.form.column, SOURCE: source, **CHOSEN_COLUMN}

    def _records(self, file: File) -> list[dict[str, Any]]:
        if not isinstance(self.form, SomeSpans):
            return [record for raw in read_file(file, self._columns) for record in raw.to_pylist()]
        with file.open_text() as stream:  # The usual reader leaves out the keys that nobody has asked for.
            return [msgspec.json.decode(line) for line in stream if line.strip()]

    def _record(self, answer: Answer) -> dict[str, Any]:
        record = {
            **answer.cells,
            self.form.column.names[0]: None if answer.label is None else self.form.written(answer.label),
            SOURCE: answer.source,
            HOW_CHOSEN: answer.how_chosen,
            SKIPPED: "yes" if answer.skipped else None,
            FORMER: answer.former,
        }
        return {name: cell for name, cell in record.items() if cell or name not in (SKIPPED, FORMER)}


def answers_of(table: pa.Table, form: Form, sources: pa.ChunkedArray, cells: Iterable[dict[str, Any]]) -> list[Answer]:
    """From rows that have been read with their `text`, their answers and how they were chosen."""
    columns = (spelt_out(table["text"]), table[form.role], spelling(sources.combine_chunks()), table[CHOSEN])
    keys = row_keys(table, {"text": Text((), "")}).tolist()
    return [
        Answer(key, text, own, None if said is None else form.read(said), source, how_chosen)
        for key, own, text, said, source, how_chosen in zip(
            keys, cells, *(column.to_pylist() for column in columns), strict=True
        )
    ]


def _csv_lines(rows: Sequence[Sequence[Any]]) -> list[bytes]:
    texts = pa.array(["" if cell is None else str(cell) for row in rows for cell in row], pa.large_string())
    cells, lines = iter(escaped(texts, MISREAD)[0].to_pylist()), []
    for row in rows:
        csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(next(cells) for _ in row)
        lines.append(line.getvalue().encode())
    return lines
