"""JSON Lines, and one JSON array of objects.

Arrow's own reader fails on a label that is a number in one row and a string in the next.
"""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa

from softcount.corpus.columns.column import LONGEST_ROW, TOO_LONG, Columns
from softcount.corpus.files import File
from softcount.corpus.formats.tables.exports import plain_records
from softcount.corpus.formats.tables.json_keys import TOO_DEEP, KeysRead
from softcount.corpus.formats.text.lines import BATCH_CHARACTERS, line_batches
from softcount.errors import InputError

ANSWERS = ("label", "tags")  # the roles that are read from annotations
DECODER = msgspec.json.Decoder(dict[str, Any])
LONGEST_RECORD = 3 * LONGEST_ROW  # An escape such as \u00e9 has up to three characters for each byte of text.
NUMBERED_CELLS = re.compile(r'\{\s*"[^"]*"\s*:\s*\{\s*"-?\d+"\s*:')  # as in {"text": {"0": ...
LARGEST_ARRAY = 1 << 30  # bytes, which take several times as much memory once they are parsed


def read_json(file: File, columns: Columns) -> Iterator[pa.Table]:
    """A key that no column asks for is in the table by name alone, with nulls, which take no memory."""
    with file.open_text() as stream:
        opening = stream.read(1 << 12).lstrip()
    if NUMBERED_CELLS.match(opening) and not _opens_with_row(file):
        raise InputError(
            f"{file} has an object for each column, as pandas' to_json writes by default, and not one for each row. "
            'Save it with to_json(path, orient="records", lines=True).'
        )
    is_array = opening.startswith("[")
    asked = {name.strip().casefold() for column in columns.values() for name in (*column.names, *column.companions)}
    keys_read = KeysRead(str(file))
    for records in [_array_of_records(file)] if is_array else _lines_of_records(file):
        if records:
            records = plain_records(records, each_annotation=not columns.keys().isdisjoint(ANSWERS))
            keys = dict.fromkeys(chain.from_iterable(records))
            wanted = [key for key in keys if key.strip().casefold() in asked]
            arrays = {key: _array(values) for key, values in _merged(keys_read.cells(records, wanted)).items()}
            nulls = pa.nulls(len(records))
            yield pa.table({key: arrays.get(key, nulls) for key in _names(keys, arrays, asked)})


def _opens_with_row(file: File) -> bool:
    """A row may start with an object of numbered classes, but it fits on a line, and has more than objects."""
    with file.open_text() as stream:
        line = next(filter(str.strip, iter(partial(stream.readline, LONGEST_RECORD), "")))
    try:
        return not all(isinstance(value, dict) for value in DECODER.decode(line).values())
    except (msgspec.DecodeError, RecursionError):
        return False


def _array_of_records(file: File) -> list[dict[str, Any]]:
    content = bytearray()
    with file.open_text() as stream:
        while text := stream.read(BATCH_CHARACTERS):
            content += text.encode()
            if len(content) - content.rfind(b"}") > LONGEST_RECORD:
                raise InputError(f"{file}: an object is {TOO_LONG}")
            if len(content) > LARGEST_ARRAY:
                raise InputError(
                    f"{file} is over the limit of {LARGEST_ARRAY >> 30} GB for one JSON array. "
                    "Save it as JSON Lines, with an object to a line."
                )
    try:
        return msgspec.json.decode(content, type=list[dict[str, Any]])
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: {error}. It must be one array of objects, or an object to a line.") from None
    except RecursionError:
        raise InputError(f"{file}: {TOO_DEEP}") from None


def _lines_of_records(file: File) -> Iterator[list[dict[str, Any]]]:
    for first, lines in line_batches(file, LONGEST_RECORD):
        yield _records(lines.to_pylist(), file, first)


def _names(keys: Iterable[str], read: Container[str], asked: Container[str]) -> Iterator[str]:
    """The keys that were read, and one spelling of each of the others, in the file's order."""
    listed = set()
    for key in keys:
        name = key.strip().casefold()
        if key in read or not (name in asked or name in listed):
            listed.add(name)
            yield key


def _merged(cells: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """`Text` in some rows and `text` in the others are one column, as they would be in two files."""
    merged: dict[str, list[Any]] = {}
    spellings: dict[str, str] = {}
    for key, values in cells.items():
        first = spellings.setdefault(key.strip().casefold(), key)
        if first != key and all(None in pair for pair in zip(merged[first], values, strict=True)):
            merged[first] = [other if one is None else one for one, other in zip(merged[first], values, strict=True)]
        else:
            merged[key] = values
    return merged


def _records(lines: list[str], file: File, first: int) -> list[dict[str, Any]]:
    remaining = iter(lines)
    try:
        return list(map(DECODER.decode, filter(str.strip, remaining)))
    except (msgspec.DecodeError, RecursionError) as error:
        line = first + len(lines) - len(list(remaining)) - 1
        if isinstance(error, RecursionError):
            raise InputError(f"{file}, line {line}: {TOO_DEEP}") from None
        raise InputError(
            f"{file}, line {line}: {error}. Each line must be one JSON object, with null for NaN."
        ) from None


def _array(values: list[Any]) -> pa.Array:
    """Values of mixed types become their JSON text. So do those with only empty objects, which Parquet cannot hold."""
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        if "struct<>" not in str((array := pa.array(values)).type):
            return array
    return pa.array(map(_as_string, values), pa.large_string())


def _as_string(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
