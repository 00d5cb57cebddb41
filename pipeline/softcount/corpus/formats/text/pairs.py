"""Sentence pairs as plain text: fast_align's `source ||| target` lines, or a file for each side."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, islice

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import BadRow, Column, Columns, name_of, strings
from softcount.corpus.files import File
from softcount.corpus.formats.text.lines import checked, line_batches, line_runs, opening_lines
from softcount.errors import InputError

ROLES = ("source", "target", "links")
SEPARATOR = "|||"
LINKS = r"^\s*(\d{1,6}[-?p]\d{1,6}(\s+|$))*$"
BATCH_LINES = 1 << 15


@dataclass(frozen=True)
class LinkText(Column):
    """`i-j` for a sure link and `i?j` for a possible one, with spaces between. A blank cell is null."""

    def convert(self, values: pa.Array) -> pa.Array:
        links = strings(values)
        if (row := pc.index(pc.match_substring_regex(links, LINKS), False).as_py()) >= 0:
            raise BadRow(row, f"{links[row].as_py()[:60]!r} is not a list of links. Write them as 0-0 1-2 2?1.")
        return pc.if_else(pc.equal(pc.utf8_trim_whitespace(links), ""), None, links)


@dataclass(frozen=True, kw_only=True)
class ParallelFiles(File):
    """A file of sources, a file of their targets and maybe one of links, which are read side by side as one."""

    sides: tuple[File, ...]

    def __str__(self) -> str:
        return " and ".join(map(str, self.sides))


def side_by_side(files: list[File]) -> list[File]:
    """Two or three text files that do not hold whole pairs are the sources, the targets and the links."""
    if len(files) not in (2, 3) or any(map(_holds_pairs, files)):
        return files
    size = sum(file.size for file in files)
    return [ParallelFiles(files[0].place, size, files[0].version, format="pairs", sides=tuple(files))]


def read_pairs(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A blank line keeps its row, so that row numbers follow line numbers."""
    names = [name_of(columns, role) for role in ROLES]
    for fields in _zipped(file) if isinstance(file, ParallelFiles) else _separated(file):
        yield pa.table(dict(zip(names, fields, strict=False)))


def _holds_pairs(file: File) -> bool:
    return any(SEPARATOR in line for line in opening_lines(file, 100))


def _separated(file: File) -> Iterator[list[pa.Array]]:
    for first, lines in line_batches(file):
        separators = pc.count_substring(lines, SEPARATOR)
        missing = pc.and_(pc.equal(separators, 0), pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
        if (row := pc.index(missing, True).as_py()) >= 0:
            raise InputError(
                f"{file}, line {first + row}: there is no {SEPARATOR} between the source and the target. "
                "Add it, or name a file of sources and then a file of targets."
            )
        fields = pc.split_pattern(pc.replace_substring_regex(lines, "$", 2 * SEPARATOR), SEPARATOR)
        source, target, links = (pc.utf8_trim_whitespace(pc.list_element(fields, at)) for at in range(3))
        surplus = pc.or_(pc.greater(separators, 2), pc.invert(pc.match_substring_regex(links, LINKS)))
        if (row := pc.index(surplus, True).as_py()) >= 0:
            raise InputError(
                f"{file}, line {first + row}: only links, such as 0-0 1-2 2?1, may follow a second {SEPARATOR}. "
                f"Take any {SEPARATOR} out of the sentences."
            )
        yield [source, target, pc.if_else(pc.equal(separators, 2), links, None)]


def _zipped(files: ParallelFiles) -> Iterator[list[pa.Array]]:
    streams = [chain.from_iterable(line_runs(side)) for side in files.sides]
    for first in count(1, BATCH_LINES):
        batches = [list(islice(stream, BATCH_LINES)) for stream in streams]
        shortest = min(map(len, batches))
        for side, batch in zip(files.sides, batches, strict=True):
            if "".join(batch[shortest:]).strip():
                raise InputError(
                    f"{files.sides[list(map(len, batches)).index(shortest)]} ends at line {first + shortest - 1}, "
                    f"but {side} goes on to line {first + shortest} and beyond. Each needs a line for each pair."
                )
        if not any(batches):
            return
        lines = (
            checked(batch[:shortest], side, "line", first) for side, batch in zip(files.sides, batches, strict=True)
        )
        fields = list(map(pc.utf8_trim_whitespace, lines))
        for links in fields[2:]:
            if (row := pc.index(pc.match_substring_regex(links, LINKS), False).as_py()) >= 0:
                raise InputError(
                    f"{files.sides[2]}, line {first + row}: a third file must hold links, such as 0-0 1-2 2?1. "
                    "Name one file of sources and one of targets."
                )
        yield fields
