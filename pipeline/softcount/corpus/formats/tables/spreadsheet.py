"""Excel and OpenDocument workbooks."""

from collections.abc import Container, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from softcount.corpus.columns.column import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.tables.grid import BATCH_ROWS, TITLE_LINES, named, table_of
from softcount.corpus.formats.tables.stray_cells import bounded_workbook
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
    rows = sheets[fitting[0]]
    numeric = {
        at for at, name in enumerate(header) if any(one.numeric and one.find([name]) for one in columns.values())
    }
    for at in range(start, max(len(rows), start + 1), BATCH_ROWS):
        records = map(partial(_cells, numeric=numeric), rows[at : at + BATCH_ROWS])
        yield table_of(list(filter(any, records)), header, file, at + 1, "Give every column a name.")


def _sheets(file: File) -> dict[str, list[list[Any]]]:
    try:
        book = CalamineWorkbook.from_filelike(bounded_workbook(file))
        if file.sheet and file.sheet not in book.sheet_names:
            raise InputError(f"{file} has no sheet {file.sheet!r}. Its sheets are: {', '.join(book.sheet_names)}.")
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        merged = file.suffix != ".ods"  # Calamine cannot see the merged cells of that format.
        names = [file.sheet] if file.sheet else shown
        sheets = {name: _rows(book.get_sheet_by_name(name, load_merged_cells=merged), merged) for name in names}
    except CalamineError as error:
        raise OSError(f"{error}.") from error
    if not any(sheets.values()):
        raise InputError(f"{file} is empty. It needs a header row and the rows below it.")
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(sheet: CalamineSheet, merged: bool) -> list[list[Any]]:
    """A cell that is merged down over several rows, as a label often is, counts for each of them that has content."""
    rows = sheet.to_python()
    if not merged:
        return rows
    top, left = sheet.start or (0, 0)
    filled = [any(cell != "" for cell in row) for row in rows]
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in range(first - top + 1, min(last - top + 1, len(rows))):
                if filled[row]:
                    rows[row][column - left] = rows[first - top][column - left]
    return rows


def _find_header(rows: list[list[Any]], columns: Columns, file: File) -> tuple[list[str], int]:
    """The first row that names most of the columns, and where the rows below it start."""
    if file.header:
        return list(file.header), 0
    candidates = enumerate(map(_cells, islice(rows, TITLE_LINES)), 1)
    start, header = max(candidates, key=lambda candidate: named(candidate[1], columns))
    return header, start


def _cells(row: list[Any], numeric: Container[int] = ()) -> list[str]:
    return [_written(cell, at in numeric) if isinstance(cell, float) else str(cell) for at, cell in enumerate(row)]


def _written(number: float, as_number: bool) -> str:
    """A number as text. A workbook stores every number as a float, even the id 7, so whole ones lose their .0.

    In a column of numbers, a final zero keeps 1.125 from being read as 1,125.
    """
    if number.is_integer():
        return str(int(number))
    return f"{number}0" if as_number and "e" not in str(number) else str(number)
