"""CSV and TSV as people save them. Every cell is read as text, so 01 and NA stay what they are.

The standard library reads them, because Arrow's reader lets an unclosed quote swallow the rows after it unremarked.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress, count, islice

import pyarrow as pa

from softcount.corpus.columns.column import LONGEST_ROW, Columns, Text
from softcount.corpus.files import File
from softcount.corpus.formats.tables.grid import BATCH_ROWS, HELD_RETURN, TITLE_LINES, named, table_of
from softcount.corpus.formats.text.lines import checked, runs_of
from softcount.errors import InputError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are text
LONE_RETURN = re.compile(r"\r(?!\r*$)")

csv.field_size_limit(2**31 - 1)


class _OpenQuote(InputError):
    """A quoted cell that does not end as it should."""


@dataclass(frozen=True)
class Dialect:
    header: list[str]
    lines: int  # up to and including the header
    separator: str
    quoted: bool = True


def read_delimited(file: File, columns: Columns) -> Iterator[pa.Table]:
    dialect = _find_dialect(file, columns)
    if dialect.separator == "\t" or (dialect.separator == NO_SEPARATOR and file.format != "csv"):
        dialect = replace(dialect, quoted=_is_quoted(file, dialect))
    first, advice = 1, f"Put quotes around any text that holds a {dialect.separator!r}."
    yield table_of([], dialect.header, file, first, advice)
    with _records(file, dialect) as records:
        while batch := list(islice(records, BATCH_ROWS)):
            if file.header and first == 1:
                _check_stated_header(batch, file, columns)
            yield (table := table_of(batch, dialect.header, file, first, advice))
            first += table.num_rows


def _find_dialect(file: File, columns: Columns) -> Dialect:
    """The header is the first line, cut by whichever separator, that names most of the columns."""
    with _runs(file) as runs:
        lines = next(runs, [])[:TITLE_LINES]
    checked(lines[:1], file, "line", 1)
    dialects = [
        Dialect(cells, number, separator if len(cells) > 1 else NO_SEPARATOR)
        for number, line in enumerate(lines, 1)
        for separator in SEPARATORS
        if any(cells := next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
    ]
    if not dialects:
        raise InputError(f"{file} is empty. It needs a header row and the rows below it.")
    if file.header:  # the separator is the one that most often gives so many cells
        fitting = [dialect.separator for dialect in dialects if len(dialect.header) == len(file.header)]
        return Dialect(list(file.header), 0, max("\t,;|", key=fitting.count) if file.header[1:] else NO_SEPARATOR)
    return max(dialects, key=lambda dialect: (named(dialect.header, columns), -dialect.lines, len(dialect.header)))


def _check_stated_header(records: list[list[str]], file: File, columns: Columns) -> None:
    """A row may lack its last label, but if most lack their text, the file is not the table that --header says."""
    ends_in_text = any(isinstance(column, Text) and column.find(file.header[-1:]) for column in columns.values())
    if ends_in_text and 2 * sum(len(record) < len(file.header) for record in records) > len(records):
        raise InputError(
            f"{file}: --header names {len(file.header)} columns, but most rows have fewer cells. "
            "Part the cells with commas, semicolons or tabs, or name the file's format with --format."
        )


def _is_quoted(file: File, dialect: Dialect) -> bool:
    """Spreadsheets quote tab-separated cells, but other programs leave quotes as text, even unpaired ones."""
    with suppress(_OpenQuote), _records(file, dialect) as records:
        rows = len(list(map(len, records)))
        with _records(file, replace(dialect, quoted=False)) as lines:
            widths = list(map(len, lines))
        return rows == len(widths) or set(widths) != {len(dialect.header)} or len(dialect.header) == 1
    return False


@contextmanager
def _runs(file: File) -> Iterator[Iterator[list[str]]]:
    """The csv module would end a row at a lone carriage return, so those are held back until the cells are cut."""
    with file.open_with_first_line() as (first_line, stream):
        # Excel for the Mac ends rows with a carriage return, and has line feeds within cells.
        header_ends_in_return = not file.header and "\r" in first_line.removesuffix("\r\n")
        if header_ends_in_return or not first_line.endswith("\n"):
            yield runs_of(file, stream, "")
        else:
            hold_returns = partial(LONE_RETURN.sub, HELD_RETURN)
            yield (list(map(hold_returns, lines)) for lines in runs_of(file, stream, "\n"))


@contextmanager
def _records(file: File, dialect: Dialect) -> Iterator[Iterator[list[str]]]:
    """The rows below the header, but for empty lines."""
    tally = count(1)  # `compress` draws a number from it for each row
    with _runs(file) as runs:
        reader = csv.reader(
            islice(chain.from_iterable(_while_rows_end(runs, tally)), dialect.lines, None),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.separator == ",",
            strict=True,
        )
        try:
            yield filter(None, compress(reader, tally))
        except csv.Error as error:
            raise _OpenQuote(
                f"{file}, at or before line {dialect.lines + reader.line_num}: a quote is not closed ({error}). "
                'Put the whole cell in quotes, and write a quote inside it as "".'
            ) from None


def _while_rows_end(runs: Iterator[list[str]], tally: Iterator[int]) -> Iterator[list[str]]:
    """Stop a row that passes the limit over many lines, as a quoted one can. `tally` moves on when a row ends."""
    held, drawn = 0, next(tally)
    for lines in runs:
        yield lines
        before, drawn = drawn, next(tally)
        held = held + sum(map(len, lines)) if drawn == before + 1 else 0
        if held > LONGEST_ROW:
            raise csv.Error(f"or else the row is over the limit of {LONGEST_ROW >> 20} MB")
