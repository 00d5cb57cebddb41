"""Bringing files whose columns have different types to one schema."""

from collections.abc import Container, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.errors import InputError

EXACT_FLOATS = 2**53  # from here on, a float cannot hold every whole number


def common_schema(schemas: Iterable[pa.Schema], identifiers: Container[str] = ()) -> pa.Schema:
    """Numbers here and strings there become strings. Whole numbers beside floats stay whole if they are `identifiers`.

    pandas turns ids into floats when one of them is missing.
    """
    distinct, fields = list(dict.fromkeys(schemas)), []
    for name in distinct[0].names:
        kinds = [schema.field(name).type for schema in distinct]
        try:
            rivals = [pa.schema([(name, kind)]) for kind in kinds]
            common = pa.unify_schemas(rivals, promote_options="permissive").field(0).type
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            if any(map(pa.types.is_nested, kinds)):
                raise InputError(f"The {name} is a list in some files but not in others. Use one form.") from None
            common = pa.large_string()
        if name in identifiers and pa.types.is_floating(common) and any(map(pa.types.is_integer, kinds)):
            common = pa.int64()
        fields.append(pa.field(name, common))
    return pa.schema(fields)


def conformed(table: pa.Table, schema: pa.Schema, origin: str) -> pa.Table:
    """A file's rows in the common schema, unless that would change a value."""
    columns = []
    for field in schema:
        values = table[field.name]
        try:
            if pa.types.is_floating(values.type) and pa.types.is_integer(field.type):
                values = _exact(values)
            columns.append(values.cast(field.type))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{origin}: the column {field.name.rpartition(':')[2]!r} holds {_kind(values.type)}, but another file "
                f"has {_kind(field.type)} there ({error}). Save the column in one type, such as text, in every file."
            ) from error
    return pa.table(columns, schema=schema)


def _exact(floats: pa.ChunkedArray) -> pa.ChunkedArray:
    if (np.abs(floats.to_numpy()) >= EXACT_FLOATS).any():
        raise pa.ArrowInvalid("floats this large have lost their last digits")
    return pc.if_else(pc.is_nan(floats), None, floats)


def _kind(kind: pa.DataType) -> str:
    return "floats" if pa.types.is_floating(kind) else str(kind)
