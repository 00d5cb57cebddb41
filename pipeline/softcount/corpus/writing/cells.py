"""Arrow's types in the formats that have only text, numbers and truth values."""

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import is_text

JSON = msgspec.json.Encoder(enc_hook=str)


def with_dates_as_text(table: pa.Table) -> pa.Table:
    """Dates, times and decimals are spelt out by Arrow, since Python's types would lose digits of some."""
    columns = [
        column.cast(pa.large_string())
        if pa.types.is_temporal(column.type) or pa.types.is_decimal(column.type)
        else column
        for column in table.columns
    ]
    return pa.table(columns, names=table.column_names)


def flattened(table: pa.Table) -> pa.Table:
    """The table with one plain value in each cell. A list or a record becomes its JSON, and NaN becomes null."""
    return pa.table(list(map(_flat, with_dates_as_text(table).columns)), names=table.column_names)


def _flat(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    kind = column.type
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(column), None, column)
    if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return column
    texts = pa.array(list(map(JSON.encode, column.to_pylist())), pa.large_string())
    if not pa.types.is_nested(kind):  # JSON puts bytes, as base 64, and UUIDs in quotes
        texts = pc.utf8_trim(texts, '"')
    return pc.if_else(pc.is_valid(column), texts, None)
