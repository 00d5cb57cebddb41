"""Rows of cells under a header, as CSV files and spreadsheets have them."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain, islice, zip_longest
from operator import itemgetter, methodcaller

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.tables.escaping import pattern_of, unescaped
from softcount.corpus.formats.text.lines import checked
from softcount.errors import InputError

TITLE_LINES = 30  # among which the header is looked for
BATCH_ROWS = 1 << 14
EMPTY_CELLS = ("", "```")  # the second closes a table that was pasted from Markdown
HELD_RETURN = "\ufdd1"  # a noncharacter, which stands for a carriage return within a cell


def named(cells: Sequence[str], columns: Columns) -> tuple[int, int]:
    """How much like a header some cells are: how many of the required columns they name, and how many of all."""
    distinct = list({cell.strip().casefold() for cell in cells})  # a row of data may well repeat a cell
    present = [
        part for column in columns.values() for part in column.parts(distinct) if part.find(distinct) is not None
    ]
    return sum(column.required for column in present), len(present)


def table_of(records: Sequence[Sequence[str]], header: Sequence[str], file: File, first: int, advice: str) -> pa.Table:
    """A short row is filled with empty cells, and a row of several cells that are all empty is dropped.

    So is one that repeats the header, as in files that were joined end to end.

    `first` is the first row's number, and `advice` ends the message about a row that is too long.
    """
    if max(map(len, records), default=0) > len(header):
        _refuse_surplus(records, len(header), file, first, advice)
    transposed = [cells[1:] for cells in islice(zip_longest(header, *records, fillvalue=""), len(header))]
    arrays = [pc.replace_substring(checked(cells, file, "row", first), HELD_RETURN, "\r") for cells in transposed]
    filled = list(map(_is_filled, arrays))
    names = [name if name.strip() else f"Unnamed: {at}" for at, name in enumerate(header)]
    written = [checked(names, file, "column", 1), *arrays]
    if pattern := pattern_of(header, file.format == "workbook"):
        written = [unescaped(cells, pattern) for cells in written]
    table = pa.table(written[1:], names=written[0].to_pylist())
    if len(header) == 1:
        return table
    unlike = (pc.not_equal(pc.utf8_ltrim(cells, "\ufeff"), name) for cells, name in zip(arrays, header, strict=True))
    return table.filter(pc.and_(reduce(pc.or_, filled), reduce(pc.or_, unlike)))


def _is_filled(cells: pa.Array) -> pa.Array:
    return pc.invert(pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(EMPTY_CELLS, pa.large_string())))


def _refuse_surplus(records: Sequence[Sequence[str]], width: int, file: File, first: int, advice: str) -> None:
    """Cells beyond the header must be empty. They are laid end to end, so that one long row widens no other."""
    surplus = list(map(itemgetter(slice(width, None)), records))
    cells = pa.array(map(methodcaller("encode", errors="replace"), chain.from_iterable(surplus)), pa.large_string())
    if (cell := pc.index(_is_filled(cells), True).as_py()) >= 0:
        row = first + np.searchsorted(np.cumsum(list(map(len, surplus))), cell, "right")
        raise InputError(f"{file}, row {row}: there are more cells than the header's {width}. {advice}")
