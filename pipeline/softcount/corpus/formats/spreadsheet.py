"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from softcount.corpus.columns import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.grid import BATCH_ROWS, TITLE_LINES, named, table_of
from softcount.errors import InputError


def read_spreadsheet(file: File, columns: Columns) -> Iterator[pa.Table]:
    """The one visible sheet that has the columns. Every cell is read as text, as it is from CSV."""
    sheets = _sheets(file)
    headers = {name: _find_header(rows, columns, file) for name, rows in sheets.items()}
    most = max(named(header, columns)[0] for header, _ in headers.values())
    fitting = [name for name, (header, _) in headers.items() if named(header, columns)[0] == most]
    if len(fitting) > 1 and most == sum(column.required for column in columns.values()):
        raise InputError(
            f"{file} has the columns on more than one sheet ({', '.join(fitting)}). "
            f"Name the one to read with --sheet {file.name}=NAME."
        )
    header, start = headers[fitting[0]]
    rows, mend = sheets[fitting[0]], "Give every column a name."
    for at in range(start, max(len(rows), start + 1), BATCH_ROWS):
        yield table_of(list(filter(any, map(_cells, rows[at : at + BATCH_ROWS]))), header, file, at + 1, mend)


def _sheets(file: File) -> dict[str, list[list[Any]]]:
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(BytesIO(stream.read()))
        if file.sheet and file.sheet not in book.sheet_names:
            raise InputError(f"{file} has no sheet {file.sheet!r}. Its sheets are: {', '.join(book.sheet_names)}.")
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name).to_python() for name in ([file.sheet] if file.sheet else shown)}
    except CalamineError as error:
        raise OSError(f"{error}.") from error
    if not any(sheets.values()):
        raise InputError(f"{file} is empty. It needs a header row and the rows below it.")
    return {name: rows for name, rows in sheets.items() if rows}


def _find_header(rows: list[list[Any]], columns: Columns, file: File) -> tuple[list[str], int]:
    """The first row that names most of the columns, and where the rows below it start."""
    if file.header:
        return list(file.header), 0
    candidates = enumerate(map(_cells, islice(rows, TITLE_LINES)), 1)
    start, header = max(candidates, key=lambda candidate: named(candidate[1], columns))
    return header, start


def _cells(row: list[Any]) -> list[str]:
    """A workbook stores every number as a float, also the id 7."""
    return [str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell) for cell in row]
