"""CSV and TSV as people save them. Every cell is read as text, so 01 and NA stay what they are.

The standard library reads them, because Arrow's reader lets an unclosed quote swallow the rows after it unremarked.
"""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa

from softcount.corpus.columns import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.grid import BATCH_ROWS, TITLE_LINES, named, table_of
from softcount.corpus.formats.lines import checked, read_lines
from softcount.errors import InputError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    header: list[str]
    lines: int  # up to and including the header
    separator: str
    quoted: bool = True


def read_text(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A row to a line, unless the first is a header with tabs: spreadsheets save tab-separated text as .txt."""
    with file.open_text() as stream:
        cells = stream.readline().strip().split("\t")
    tabular = file.header or (len(cells) > 1 and named(cells, columns)[0])
    return (read_delimited if tabular else read_lines)(file, columns)


def read_delimited(file: File, columns: Columns) -> Iterator[pa.Table]:
    layout = _find_layout(file, columns)
    if layout.separator == "\t" or (layout.separator == NO_SEPARATOR and file.suffix != ".csv"):
        layout = replace(layout, quoted=_is_quoted(file, layout))
    first, mend = 1, f"Put quotes around any text that holds a {layout.separator!r}."
    yield table_of([], layout.header, file, first, mend)
    with _records(file, layout) as records:
        try:
            while batch := list(islice(filter(None, records), BATCH_ROWS)):
                yield (table := table_of(batch, layout.header, file, first, mend))
                first += table.num_rows
        except csv.Error as error:
            raise InputError(
                f"{file}, at or before line {layout.lines + records.line_num}: a quote is not closed ({error}). "
                'Put the whole cell in quotes, and write a quote inside it as "".'
            ) from None


def _find_layout(file: File, columns: Columns) -> Layout:
    """The header is the first line, cut by whichever separator, that names most of the columns."""
    with file.open_text() as stream:
        lines = list(islice(stream, TITLE_LINES))
    checked(lines[:1], file, "line", 1)
    layouts = [
        Layout(cells, number, separator if len(cells) > 1 else NO_SEPARATOR)
        for number, line in enumerate(lines, 1)
        for separator in SEPARATORS
        if any(cells := next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    ]
    if not layouts:
        raise InputError(f"{file} is empty. It needs a header row and the rows below it.")
    if file.header:  # the separator is the one that most often gives so many cells
        fitting = [layout.separator for layout in layouts if len(layout.header) == len(file.header)]
        return Layout(list(file.header), 0, max("\t,;|", key=fitting.count) if file.header[1:] else NO_SEPARATOR)
    return max(layouts, key=lambda layout: (named(layout.header, columns), -layout.lines, len(layout.header)))


def _is_quoted(file: File, layout: Layout) -> bool:
    """Spreadsheets quote tab-separated cells, but other programs leave quotes as text, even unpaired ones."""
    with suppress(csv.Error), _records(file, layout) as records:
        rows = len(list(map(len, filter(None, records))))
        with _records(file, replace(layout, quoted=False)) as lines:
            widths = list(map(len, filter(None, lines)))
        return rows == len(widths) or set(widths) != {len(layout.header)} or len(layout.header) == 1
    return False


@contextmanager
def _records(file: File, layout: Layout) -> Iterator[Any]:
    with file.open_text(newline="") as stream:
        yield csv.reader(
            islice(stream, layout.lines, None),
            delimiter=layout.separator,
            quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
            skipinitialspace=layout.separator == ",",
            strict=True,
        )
