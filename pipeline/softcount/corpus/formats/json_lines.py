"""JSON Lines. Arrow's own reader fails on a label that is a number in one row and a string in the next."""

from collections.abc import Iterator
from itertools import chain
from operator import methodcaller
from typing import Any

import msgspec
import pyarrow as pa

from softcount.corpus.columns import Columns
from softcount.corpus.files import File
from softcount.corpus.formats.lines import line_batches
from softcount.errors import InputError

DECODER = msgspec.json.Decoder(dict[str, Any])


def read_json_lines(file: File, columns: Columns) -> Iterator[pa.Table]:
    for first, lines in line_batches(file):
        if records := _records(lines.to_pylist(), file, first):
            keys = dict.fromkeys(chain.from_iterable(records))
            yield pa.table({key: _array(list(map(methodcaller("get", key), records))) for key in keys})


def _records(lines: list[str], file: File, first: int) -> list[dict[str, Any]]:
    remaining = iter(lines)
    try:
        return list(map(DECODER.decode, filter(str.strip, remaining)))
    except msgspec.DecodeError as error:
        line = first + len(lines) - len(list(remaining)) - 1
        raise InputError(f"{file}, line {line}: {error}. Each line must be one JSON object.") from None


def _array(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):  # mixed types
        return pa.array(map(_as_string, values), pa.large_string())


def _as_string(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
