"""The columns that a verb reads, and how each is brought to one type whatever the file made of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.errors import InputError
from softcount.models.sequences import offsets_of

LONGEST_ROW = 32 << 20  # bytes of text; a long novel has three million
TOO_LONG = f"over the limit of {LONGEST_ROW >> 20} MB a row. Put each document in a row of its own."

# To a tokeniser or an encoder this is a blank line. The form feed shows where to part the cells again.
BETWEEN_CELLS = "\n\f\n"

INDEX = re.compile(r"\s*|Unnamed: \d+|__index_level_\d+__")  # what pandas and R leave of a frame's row numbers

ROW = "row"
"""Every table that is read has this column: each row's number in the whole input, from 0."""


class BadRow(Exception):
    """A value that cannot be read. The caller knows the file, and adds it to the message."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class MissingColumn(InputError):
    """A file lacks the column for this role."""

    def __init__(self, message: str, role: str = "", header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.role, self.header = role, header


@dataclass(frozen=True)
class Column:
    """A column that is carried through as it is. Subclasses convert."""

    names: tuple[str, ...]  # the first that a file has is read; letter case and outer spaces do not count
    option: str  # the flag that names it, for messages
    required: bool = True
    numeric: ClassVar[bool] = False  # whether a cell's text will be read as a number
    companions: ClassVar[tuple[str, ...]] = ()  # other columns that `cells` looks at, if a file has them

    def find(self, header: Sequence[str]) -> str | None:
        for name in self.names:
            exact = [found for found in header if found == name]
            matches = exact or [found for found in header if found.strip().casefold() == name.strip().casefold()]
            if len(matches) > 1:
                raise InputError(f"two columns are called {name!r}. Rename one of them.")
            if matches:
                return matches[0]
        return None

    def parts(self, header: Sequence[str] = ()) -> tuple["Column", ...]:
        """The columns that are read for this one from a file with this header."""
        return (self,)

    def joined(self, parts: Sequence[pa.Array]) -> pa.Array:
        """The values, from the converted values of the `parts`."""
        return parts[0]

    def apart(self, values: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """The values under the names that a file needs if it is to be read again."""
        return {self.names[0]: values}

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        return plain(raw[name])

    def convert(self, values: pa.Array) -> pa.Array:
        return values

    def absent(self, rows: pa.Array) -> pa.Array:
        """The column's values for a file that lacks it, given the rows' numbers."""
        return pa.nulls(len(rows))


@dataclass(frozen=True)
class Identifier(Column):
    def absent(self, rows: pa.Array) -> pa.Array:
        return rows


class Origin(Column):
    """Gives each row the name of its file. It reads no column."""

    TYPE = pa.dictionary(pa.int32(), pa.string())

    def of(self, origin: str, rows: int) -> pa.Array:
        name = pa.array([origin.encode(errors="replace")], pa.string())
        return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), name)


def unnumbered(column: Column) -> Column:
    """Where some files have ids, give the other files null ones: row numbers could repeat the real ids."""
    return Column(column.names, column.option, column.required) if isinstance(column, Identifier) else column


@dataclass(frozen=True)
class Text(Column):
    """Raw text, or a list of tokens. Null is empty."""

    sentences: ClassVar[bool] = False  # whether a row must be one sentence, and never a whole document

    def convert(self, values: pa.Array) -> pa.Array:
        if not pa.types.is_nested(values.type):
            texts = pc.fill_null(strings(values), "") if values.null_count else strings(values)
            if texts.get_total_buffer_size() > LONGEST_ROW:
                _refuse_long(np.asarray(pc.binary_length(texts)))
            return texts
        lengths = pc.fill_null(pc.list_value_length(values), 0).to_numpy()
        _refuse_long(lengths)
        offsets = offsets_of(lengths)
        try:
            tokens = strings(pc.list_flatten(values))
        except BadRow as error:
            raise BadRow(int(np.searchsorted(offsets, error.row, "right")) - 1, str(error)) from error
        return pa.LargeListArray.from_arrays(offsets, pc.fill_null(tokens, ""))


@dataclass(frozen=True)
class JoinedText(Text):
    """Several columns, such as a title and a body, read as one raw text.

    The first of its `names` is for input that has the whole text in one piece, such as lines or a list of texts. The
    others are the columns.
    """

    def parts(self, header: Sequence[str] = ()) -> tuple[Column, ...]:
        names = self.names[:1] if self.names[0] in header else self.names[1:]
        return tuple(Text((name,), self.option, self.required) for name in names)

    def joined(self, parts: Sequence[pa.Array]) -> pa.Array:
        cells = [pc.replace_substring(spelt_out(part), "\f", "\n") for part in parts]
        texts = pc.binary_join_element_wise(*cells, pa.scalar(BETWEEN_CELLS, pa.large_string()))
        _refuse_long(lengths := np.asarray(pc.binary_length(texts)))
        return pc.if_else(lengths == len(BETWEEN_CELLS) * (len(parts) - 1), "", texts)

    def apart(self, values: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        padding = (pa.scalar(text, values.type) for text in (BETWEEN_CELLS * len(self.names), ""))
        cells = pc.split_pattern(pc.binary_join_element_wise(values, *padding), BETWEEN_CELLS)
        return {name: pc.list_element(cells, at) for at, name in enumerate(self.names[1:])}


def text_of(names: str | Sequence[str], option: str = "--text-column", required: bool = True) -> Text:
    """The text that one column holds, or several together."""
    columns = (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
    if len(columns) == 1:
        return Text(columns, option, required)
    return JoinedText((" + ".join(columns), *columns), option, required)


Columns = Mapping[str, Column]
"""By role: the name under which the rest of the program knows the column."""


def name_of(columns: Columns, role: str) -> str:
    """What a reader calls a column in a format that has no names, so that the role finds it."""
    return columns[role].names[0] if role in columns else role


def as_in_files(rows: pa.Table, columns: Columns) -> dict[str, pa.ChunkedArray]:
    """These columns of the rows, named for a file that can be read as input again."""
    return {name: cells for role, column in columns.items() for name, cells in column.apart(rows[role]).items()}


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def only_where(kept: Bools, values: pa.Array) -> pa.Array:
    """The values, with null for those that are not kept. Unlike `pc.if_else`, this takes any type."""
    return values.take(pa.array(np.arange(len(values)), mask=~np.asarray(kept)))


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    """The table with other values in one of its columns."""
    return table.set_column(table.column_names.index(name), name, values)


def strings(values: pa.Array) -> pa.Array:
    """Cast to large strings, and check that they are valid UTF-8, which Parquet readers do not."""
    if pa.types.is_binary(values.type) or pa.types.is_large_binary(values.type):
        values = values.cast(pa.large_binary()).view(pa.large_string())
    if not pa.types.is_large_string(values.type):
        values = values.cast(pa.large_string())
    if not _valid(values):
        low, high = 0, len(values)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if _valid(values[low:middle]) else (low, middle)
        raise BadRow(low, "the text is not valid UTF-8. Save the file as UTF-8.")
    return values


def spelt_out(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A `Text` column as strings, with spaces between any tokens."""
    return pc.binary_join(texts, pa.scalar(" ", pa.large_string())) if pa.types.is_nested(texts.type) else texts


def _refuse_long(lengths: Ints) -> None:
    if lengths.max(initial=0) > LONGEST_ROW:
        raise BadRow(int(np.argmax(lengths > LONGEST_ROW)), f"the text is {TOO_LONG}")


def _valid(values: pa.Array) -> bool:
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def found(header: Sequence[str], columns: Columns, origin: str) -> list[str]:
    """The roles that the file can fill."""
    return [
        role
        for role, column in columns.items()
        if any(name is not None for _, name in _located(header, column, origin))
    ]


def _located(header: Sequence[str], column: Column, origin: str) -> list[tuple[Column, str | None]]:
    """Each part of the column, with its name in the file if it is there."""
    try:
        return [(part, part.find(header)) for part in column.parts(header)]
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def needed(header: Sequence[str], columns: Columns, origin: str) -> list[str]:
    """The names of the file's columns that must be read."""
    located = [one for column in columns.values() for one in _located(header, column, origin)]
    present = [(part, name) for part, name in located if name is not None]
    companions = [own for part, _ in present for name in part.companions if (own := companion(header, name))]
    return list(dict.fromkeys([*(name for _, name in present), *companions]))


def companion(header: Sequence[str], name: str) -> str | None:
    """The file's own spelling of a column that it need not have, unless it has several such."""
    alike = [own for own in header if own.strip().casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name if header.count(name) == 1 else None


def require(header: Sequence[str], columns: Columns, origin: str, advice: str = "") -> None:
    """Refuse a file that lacks a required column. `advice` is added to the message, to suit the file's format."""
    for role, column in columns.items():
        for part, name in _located(header, column, origin):
            if part.required and name is None:
                listed = ", ".join(repr(name[:40]) for name in header[:30]) or "none"
                message = (
                    f"{origin} has no column {part.names[0]!r}. Its columns are: {listed}. "
                    f"Name the right one with {part.option}. {advice}"
                )
                raise MissingColumn(message.strip(), role, header)


def select(raw: pa.Table, columns: Columns, origin: str, row_in_file: int, first_row: int) -> pa.Table:
    """Convert the wanted columns of some rows of a file, name them by role, and number the rows."""
    numbers = pa.arange(first_row, first_row + raw.num_rows)
    selected = {ROW: numbers}
    for role, column in columns.items():
        if isinstance(column, Origin):
            selected[role] = column.of(origin, raw.num_rows)
            continue
        parts = []
        try:
            for part, name in _located(raw.column_names, column, origin):
                values = part.absent(numbers) if name is None else part.cells(raw, name)
                parts.append(part.convert(values))
            selected[role] = column.joined(parts)
        except BadRow as error:
            raise InputError(f"{origin}, row {row_in_file + error.row + 1}, column {name!r}: {error}") from None
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{origin}: column {name!r} holds {raw[name].type}, which cannot serve as the {role}. "
                f"Name another with {column.option}."
            ) from error
    return pa.table(selected)


def plain(values: pa.ChunkedArray) -> pa.Array:
    """One array with no dictionary or view encoding, since most of Arrow's functions do not take those."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_string_view(values.type):
        values = values.cast(pa.large_string())
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
