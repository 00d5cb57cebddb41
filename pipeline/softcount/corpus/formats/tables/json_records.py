"""JSON Lines, and one JSON array of objects.

Arrow's own reader fails on a label that is a number in one row and a string in the next.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import methodcaller
from typing import Any

import msgspec
import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.tables.exports import plain_records
from softcount.corpus.formats.text.lines import line_batches
from softcount.errors import InputError

DECODER = msgspec.json.Decoder(dict[str, Any])


def read_json(file: File, columns: Columns) -> Iterator[pa.Table]:
    with file.open_text() as stream:
        is_array = stream.read(1 << 12).lstrip().startswith("[")
    for records in [_array_of_records(file)] if is_array else _lines_of_records(file):
        if records:
            records = plain_records(records)
            keys = dict.fromkeys(chain.from_iterable(records))
            cells = {key: list(map(methodcaller("get", key), records)) for key in keys}
            yield pa.table({key: _array(values) for key, values in _merged(cells).items()})


def _array_of_records(file: File) -> list[dict[str, Any]]:
    try:
        with file.open_text() as stream:
            return msgspec.json.decode(stream.read().encode(), type=list[dict[str, Any]])
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: {error}. It must be one array of objects, or an object to a line.") from None


def _lines_of_records(file: File) -> Iterator[list[dict[str, Any]]]:
    for first, lines in line_batches(file):
        yield _records(lines.to_pylist(), file, first)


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
    except msgspec.DecodeError as error:
        line = first + len(lines) - len(list(remaining)) - 1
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
