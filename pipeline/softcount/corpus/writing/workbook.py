"""Writing an Excel workbook, in which text is always text, and the limits of that format."""

import math
from collections.abc import Container, Iterable
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook

from softcount.corpus.columns.column import is_text
from softcount.corpus.writing.cells import flattened
from softcount.errors import InputError

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_575, 16_384, 32_767  # below the header; in a sheet; in a cell
SHOWN_IN_FULL = 10**11  # From here on, Excel shows a whole number with an exponent. It keeps only 15 digits.
READING_WIDTH = 80  # characters
OTHER_FORMATS = "Name a .csv, .jsonl or .parquet file with --out."


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"There are {rows:,} rows, and a workbook holds {MOST_ROWS:,}. {OTHER_FORMATS}")
    if columns > MOST_COLUMNS:
        raise InputError(f"There are {columns:,} columns, and a workbook holds {MOST_COLUMNS:,}. {OTHER_FORMATS}")


def check_cells(table: pa.Table, first_row: int) -> None:
    """Refuse a text that Excel would cut short. It counts a character such as an emoji as two."""
    for name, column in zip(table.column_names, flattened(table).columns, strict=True):
        if not is_text(column.type):
            continue
        lengths = pc.add(pc.utf8_length(column), pc.count_substring_regex(column, r"[\x{10000}-\x{10ffff}]"))
        if (row := pc.index(pc.greater(lengths, MOST_CHARACTERS), True).as_py()) >= 0:
            raise InputError(
                f"Row {first_row + row + 1:,} has {lengths[row].as_py():,} characters in the column {name!r}, and a "
                f"workbook's cell holds {MOST_CHARACTERS:,}. {OTHER_FORMATS}"
            )


def write_workbook(
    tables: Iterable[pa.Table],
    schema: pa.Schema,
    stream: IO[bytes],
    title: str = "predictions",
    wrapped: Container[str] = (),
) -> None:
    """The rows wait in a temporary file, and not in memory, until the workbook is closed.

    The `wrapped` columns are wide, and show the whole of a text.
    """
    with (
        TemporaryDirectory() as folder,
        Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet(title)
        for at, name in enumerate(schema.names):
            if name in wrapped:
                sheet.set_column(at, at, READING_WIDTH, book.add_format({"text_wrap": True}))
        sheet.add_write_handler(str, _write_text)
        sheet.add_write_handler(int, _write_integer)
        sheet.add_write_handler(float, _write_float)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, schema.names)
        written = 0
        for table in map(flattened, tables):
            check_size(written + table.num_rows, table.num_columns)
            check_cells(table, written)
            for cells in zip(*(column.to_pylist() for column in table.columns), strict=True):
                written += 1
                sheet.write_row(written, 0, cells)


def _write_text(sheet: Any, row: int, column: int, text: str, style: object = None) -> Any:
    """Left to itself, XlsxWriter would make formulas and links of some texts."""
    if text.startswith("<r>") and text.endswith("</r>"):  # It would take this for XML of its own making.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text)


def _write_integer(sheet: Any, row: int, column: int, number: int, style: object = None) -> Any:
    if abs(number) >= SHOWN_IN_FULL:
        return sheet.write_string(row, column, str(number))
    return sheet.write_number(row, column, number)


def _write_float(sheet: Any, row: int, column: int, number: float, style: object = None) -> Any:
    if math.isinf(number):
        return sheet.write_string(row, column, str(number))
    return sheet.write_number(row, column, number)
