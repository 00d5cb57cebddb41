"""CSV and TSV as people save them. Every cell is read as text, so 01 and NA stay what they are.

The standard library reads them, because Arrow's reader lets an unclosed quote swallow the rows after it unremarked.
"""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns import Columns, found
from softcount.corpus.files import File
from softcount.corpus.formats.lines import checked
from softcount.errors import InputError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text
TITLE_LINES = 30
BATCH_ROWS = 1 << 14

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    header: list[str]
    lines: int  # up to and including the header
    separator: str
    quoted: bool = True


def read_delimited(file: File, columns: Columns) -> Iterator[pa.Table]:
    layout = _find_header(file, columns)
    if layout.separator == "\t" or (layout.separator == NO_SEPARATOR and file.suffix != ".csv"):
        layout = replace(layout, quoted=_is_quoted(file, layout))
    yield _table([], layout, file, 1)
    first = 1
    with _records(file, layout) as records:
        try:
            while batch := list(islice(filter(None, records), BATCH_ROWS)):
                yield (table := _table(batch, layout, file, first))
                first += table.num_rows
        except csv.Error as error:
            raise InputError(
                f"{file}, at or before line {layout.lines + records.line_num}: a quote is not closed ({error}). "
                'Put the whole cell in quotes, and write a quote inside it as "".'
            ) from None


def _find_header(file: File, columns: Columns) -> Layout:
    """The first line, cut by whichever separator, that names most of the columns: any before it are a title."""
    with file.open_text() as stream:
        lines = list(islice(stream, TITLE_LINES))
    if lines:
        checked(lines[:1], f"{file}, line", 1)
    layouts = [
        Layout(cells, number, separator if len(cells) > 1 else NO_SEPARATOR)
        for number, line in enumerate(lines, 1)
        for separator in SEPARATORS
        if any(cells := next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    ]
    if not layouts:
        raise InputError(f"{file} is empty. It needs a header row and the rows below it.")
    required = {role: column for role, column in columns.items() if column.required}

    def merit(layout: Layout) -> tuple[int, ...]:
        named = [len(found(layout.header, wanted, str(file))) for wanted in (required, columns)]
        return *named, -layout.lines, len(layout.header)

    return max(layouts, key=merit)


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


def _table(records: list[list[str]], layout: Layout, file: File, first: int) -> pa.Table:
    """A short row is filled with empty cells, and a row of nothing but empty cells is dropped."""
    header = layout.header
    transposed = [cells[1:] for cells in zip_longest(header, *records, fillvalue="")]
    arrays = [checked(cells, f"{file}, row", first) for cells in transposed]
    filled = [pc.not_equal(pc.utf8_trim_whitespace(array), "") for array in arrays]
    for surplus in filled[len(header) :]:
        if (row := pc.index(surplus, True).as_py()) >= 0:
            raise InputError(
                f"{file}, row {first + row}: there are more cells than the header's {len(header)}. "
                f"Put quotes around any text that holds a {layout.separator!r}."
            )
    table = pa.table(arrays[: len(header)], names=checked(header, f"{file}, column", 1).to_pylist())
    return table.filter(reduce(pc.or_, filled)) if len(header) > 1 else table
