"""Nested dataclasses of arrays, to and from JSON beside .npy and Parquet files. Nothing is pickled."""

import io
from collections.abc import Callable
from dataclasses import fields
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from softcount.store.names import FIELDS, UnknownName, stored_class, stored_name
from softcount.store.npy import read_npy


def flatten(value: Any, name: str, files: dict[str, bytes]) -> Any:
    """Describe a value in JSON's types, adding its arrays to `files` under names that start with `name`."""

    def parts(items: Any) -> dict[str, Any]:
        return {key: flatten(item, f"{name}.{label}", files) for key, label, item in items}

    def file(suffix: str, write: Callable[[io.BytesIO], object]) -> str:
        stream = io.BytesIO()
        write(stream)
        files[name + suffix] = stream.getvalue()
        return name + suffix

    match value:
        case Enum():
            return {"choice": stored_name(type(value)), "value": value.value}
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            return [flatten(item, f"{name}.{at}", files) for at, item in enumerate(value)]
        case dict() if all(isinstance(key, str) for key in value):
            return {"mapping": parts((key, at, item) for at, (key, item) in enumerate(value.items()))}
        case np.ndarray() if value.dtype.names is None:
            return {"array": file(".npy", lambda stream: np.save(stream, value, allow_pickle=False))}
        case sparse.csr_array():
            return {"sparse": flatten((value.data, value.indices, value.indptr), name, files), "shape": value.shape}
        case pa.Table():
            return {"table": file(".parquet", lambda stream: pq.write_table(value, stream))}
        case pa.Array():
            return {"column": file(".parquet", lambda stream: pq.write_table(pa.table({"values": value}), stream))}
    record = stored_name(type(value))
    return {"record": record, "fields": parts((key, key, item) for key, item in stored_fields(value).items())}


def rebuild(description: Any, read: Callable[[str], bytes]) -> Any:
    """The inverse of `flatten`, except that lists come back as tuples."""

    def parts(items: dict[str, Any]) -> dict[str, Any]:
        return {key: rebuild(item, read) for key, item in items.items()}

    def table(name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(read(name))).read()

    match description:
        case list():
            return tuple(rebuild(item, read) for item in description)
        case {"mapping": items}:
            return parts(items)
        case {"array": name}:
            return read_npy(read(name))
        case {"sparse": arrays, "shape": shape}:
            return sparse.csr_array(rebuild(arrays, read), shape=tuple(shape))
        case {"table": name}:
            return table(name)
        case {"column": name}:
            return table(name).column(0).combine_chunks()
        case {"choice": name, "value": value}:
            return stored_class(name)(value)
        case {"record": name, "fields": items}:
            return record_of(name, parts(items))
    return description


def stored_fields(record: Any) -> dict[str, Any]:
    """The values of a record's fields, under their stored names."""
    renamed = {own: stored for stored, own in FIELDS.get(stored_name(type(record)), {}).items()}
    return {renamed.get(field.name, field.name): getattr(record, field.name) for field in fields(record)}


def record_of(name: str, stored: dict[str, Any]) -> Any:
    """The record of this stored name and these stored fields."""
    kind, renamed = stored_class(name), FIELDS.get(name, {})
    values = {renamed.get(key, key): value for key, value in stored.items()}
    if unknown := values.keys() - {field.name for field in fields(kind)}:
        raise UnknownName(f"{name}.{min(unknown)}")
    return kind(**values)
