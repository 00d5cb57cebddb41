"""Inferring from a corpus's first rows which columns hold numbers, their decimal mark, and the length of vectors.

A later row that does not fit is refused when it is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import INDEX, Column, Columns, require, select, strings
from softcount.corpus.columns.measurements import Category, Number, Vector, is_numeric
from softcount.corpus.columns.numerals import EITHER_MARK, Numerals
from softcount.corpus.corpus import Source
from softcount.corpus.formats import grouped, read_file
from softcount.corpus.formats.tables.frames import table_of_frame
from softcount.errors import InputError

FIRST_ROWS = 10_000
STRAYS = 0.2  # where fewer than this share of the cells are not numbers, they are mistakes and not categories

RawRows = tuple[str, int, pa.Table]
"""A file's name, the number in that file of the first of some rows, and those rows as they were read."""


class _Cell(Column):
    """A column that may hold numbers, as it is written."""

    numeric = True

    def convert(self, values: pa.Array) -> pa.Array:
        return strings(values)


def other_names(source: Source, taken: Columns) -> list[str]:
    """The names of the columns besides these."""
    header = [name for _, _, table in _first_rows(source, taken, 1) for name in table.column_names]
    free = [name for name in dict.fromkeys(header) if not any(column.find([name]) for column in taken.values())]
    return [name for name in free if not INDEX.fullmatch(name)]


def vector_column(source: Source, column: Vector) -> Vector:
    """The column, with the width that most of the first vectors have."""
    for origin, row, table in _first_rows(source, {"vector": column}, None):
        lengths = pc.list_value_length(select(table[:FIRST_ROWS], {"vector": column}, origin, row, 0)["vector"])
        if len(lengths := lengths.filter(pc.greater(lengths, 0))):
            return replace(column, width=int(np.bincount(lengths.to_numpy()).argmax()))
    raise InputError(f"The column {column.names[0]!r} holds no vectors. Check {column.option}.")


def table_columns(source: Source, names: Sequence[str], categorical: Sequence[str], mark: str | None) -> Columns:
    """A `Number` or a `Category` for each name."""
    columns: dict[str, Column] = {name: Category((name,), "--feature-columns") for name in names}
    first = list(_first_rows(source, {name: _Cell((name,), "--feature-columns") for name in names}, FIRST_ROWS))
    coded = [field.name for _, _, table in first[:1] for field in table.schema if _is_coded(field.type)]
    declared = list({*categorical, *coded})
    written = {name: _numerals(first, column) for name, column in columns.items() if not column.find(declared)}
    numeric = {name: numerals for name, numerals in written.items() if _mostly_numbers(numerals)}
    marks = {numerals.mark for numerals in numeric.values()} - {None}
    usual = marks.pop() if len(marks) == 1 else None
    for name, numerals in numeric.items():
        decided = mark or numerals.mark or usual or _plain_mark(name, numerals)
        columns[name] = Number((name,), "--feature-columns", mark=decided)
    return columns


def _is_coded(kind: pa.DataType) -> bool:
    """Whether it is a pandas category of numbers."""
    return bool(pa.types.is_dictionary(kind) and is_numeric(kind.value_type))


def _numerals(first: Sequence[RawRows], column: Column) -> Numerals:
    """The column's cells, but for those that a file holds as numbers already."""
    cells, as_written = [], {"feature": _Cell(column.names, column.option)}
    for origin, row, table in first:
        if (name := column.find(table.column_names)) and not is_numeric(table[name].type):
            cells += select(table[:FIRST_ROWS], as_written, origin, row, 0)["feature"].chunks
    return Numerals.of(pa.chunked_array(cells, pa.large_string()).combine_chunks())


def _mostly_numbers(numerals: Numerals) -> bool:
    filled = len(numerals.cells) - numerals.cells.null_count
    return not filled or numerals.unreadable.sum() < STRAYS * filled


def _plain_mark(name: str, numerals: Numerals) -> str:
    if numerals.ambiguous.any():
        cell = numerals.cells[numerals.ambiguous.argmax()].as_py()
        raise InputError(f"In the column {name!r}, {cell!r} {EITHER_MARK}")
    return "point"


def _first_rows(source: Source, columns: Columns, limit: int | None) -> Iterator[RawRows]:
    if not isinstance(source, list):
        in_memory = isinstance(source, pa.Table)
        table = source if in_memory else table_of_frame(source.partitions[0].compute())
        require(table.column_names, columns, "The data")
        yield "The data", 0, table
        return
    rows = 0
    for file in grouped(source, columns):
        before = rows
        for table in read_file(file, columns):
            yield str(file), rows - before, table
            rows += table.num_rows
            if limit and rows >= limit:
                return
