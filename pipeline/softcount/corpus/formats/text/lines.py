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
    with file.open_with_first_line() as (first_line, stream):
        newline = _newline(first_line)
        for text in _whole_lines(file, stream, newline, BATCH_CHARACTERS, longest):
            if not newline:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            content = pa.array([text.encode(errors="surrogateescape")], pa.large_binary())
            lines = pc.split_pattern(content, "\n").values
            lines = lines[:-1] if text.endswith("\n") else lines
            yield first, pc.utf8_rtrim(_valid(lines, file, "line", first), "\r")
            first += len(lines)


def opening_lines(file: File, count: int) -> list[str]:
    """The first lines, or fewer if they are long. The last may be cut short."""
    with file.open_with_first_line() as (first_line, stream):
        newline = _newline(first_line)
        return io.StringIO(file.decoded(stream, newline).read(RUN_CHARACTERS), newline).readlines()[:count]


def line_runs(file: File, size: int = RUN_CHARACTERS) -> Iterator[list[str]]:
    with file.open_with_first_line() as (first_line, stream):
        yield from runs_of(file, stream, _newline(first_line), size)


def runs_of(file: File, stream: IO[bytes], newline: str, size: int = RUN_CHARACTERS) -> Iterator[list[str]]:
    """Lines with their endings, about `size` characters at a time."""
    for text in _whole_lines(file, stream, newline, size, LONGEST_ROW):
        yield io.StringIO(text, newline).readlines()


def _whole_lines(file: File, stream: IO[bytes], newline: str, size: int, longest: int) -> Iterator[str]:
    """`size` characters and the rest of their last line. If that is over `longest`, no more of it is read."""
    text, line = file.decoded(stream, newline), 1
    while run := text.read(size):
        rest = text.readline(longest + 1)
        line += run.count(newline or "\r")
        if len(rest) > longest:
            raise InputError(f"{file}, line {line}: the line is {TOO_LONG}")
        yield run + rest
        line += rest.count(newline or "\r")


def _newline(first_line: str) -> str:
    """Only a line feed ends a line, unless there is none, as in the files of old Macs."""
    return "\n" if first_line.endswith("\n") else ""


def checked(cells: Sequence[str], file: File, unit: str, first: int) -> pa.Array:
    """Strings from `File.decoded` as an array, or an error that names the first with invalid bytes."""
    encoded = pa.array(map(methodcaller("encode", errors="surrogateescape"), cells), pa.large_binary())
    return _valid(encoded, file, unit, first)


def _valid(encoded: pa.Array, file: File, unit: str, first: int) -> pa.Array:
    try:
        return strings(encoded)
    except BadRow as error:
        raise InputError(f"{file}, {unit} {first + error.row}: {misencoded(file)}") from None


def misencoded(file: File) -> str:
    return (
        f"the text is not valid {file.encoding or 'UTF-8'}. Save the file as UTF-8, or name its encoding, as in "
        f"--encoding {file.name}=cp1252 (usual on Windows) or {file.name}=utf-16."
    )
