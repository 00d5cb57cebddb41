"""Plain text, a row to a line."""

import io
from collections.abc import Iterator, Sequence
from operator import methodcaller
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import LONGEST_ROW, TOO_LONG, BadRow, Columns, name_of, strings
from softcount.corpus.files import File
from softcount.errors import InputError

BATCH_CHARACTERS = 8 << 20
RUN_CHARACTERS = 1 << 18  # enough lines to tell a format by, or to find a header in


def read_lines(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A blank line keeps its row, so that row numbers follow line numbers."""
    for _, lines in line_batches(file):
        yield pa.table({name_of(columns, "text"): lines})


def line_batches(file: File, longest: int = LONGEST_ROW) -> Iterator[tuple[int, pa.Array]]:
    """Runs of lines without their endings, each with the number of its first line, from 1."""
    first = 1
    for lines in line_runs(file, BATCH_CHARACTERS, longest):
        yield first, pc.utf8_rtrim(checked(lines, file, "line", first), "\r\n")
        first += len(lines)


def opening_lines(file: File, count: int) -> list[str]:
    """The first lines, or fewer if they are long. The last may be cut short."""
    with file.open_with_first_line() as (first_line, stream):
        newline = _newline(first_line)
        return io.StringIO(file.decoded(stream, newline).read(RUN_CHARACTERS), newline).readlines()[:count]


def line_runs(file: File, size: int = RUN_CHARACTERS, longest: int = LONGEST_ROW) -> Iterator[list[str]]:
    with file.open_with_first_line() as (first_line, stream):
        yield from runs_of(file, stream, _newline(first_line), size, longest)


def runs_of(
    file: File, stream: IO[bytes], newline: str, size: int = RUN_CHARACTERS, longest: int = LONGEST_ROW
) -> Iterator[list[str]]:
    """Lines with their endings, about `size` characters at a time.

    A line that goes on for `longest` characters past its run is refused, and the rest of it is never read.
    """
    text, before = file.decoded(stream, newline), 0
    while run := text.read(size):
        rest = text.readline(longest + 1)
        if len(rest) > longest:
            line = before + len(io.StringIO(run + rest[0], newline).readlines())
            raise InputError(f"{file}, line {line}: the line is {TOO_LONG}")
        yield (lines := io.StringIO(run + rest, newline).readlines())
        before += len(lines)


def _newline(first_line: str) -> str:
    """Only a line feed ends a line, unless there is none, as in the files of old Macs."""
    return "\n" if first_line.endswith("\n") else ""


def checked(cells: Sequence[str], file: File, unit: str, first: int) -> pa.Array:
    """Strings from `File.decoded` as an array, or an error that names the first with invalid bytes."""
    try:
        return strings(pa.array(map(methodcaller("encode", errors="surrogateescape"), cells), pa.large_binary()))
    except BadRow as error:
        raise InputError(f"{file}, {unit} {first + error.row}: {misencoded(file)}") from None


def misencoded(file: File) -> str:
    return (
        f"the text is not valid {file.encoding or 'UTF-8'}. Save the file as UTF-8, or name its encoding, as in "
        f"--encoding {file.name}=cp1252 (usual on Windows) or {file.name}=utf-16."
    )
