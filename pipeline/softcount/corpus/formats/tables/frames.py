"""A pandas frame's named index is a column like any other, however it was stored."""

from typing import Any

import numpy as np
import pyarrow as pa


def table_of_frame(frame: Any) -> pa.Table:
    named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return pa.Table.from_pandas(frame, preserve_index=named)


def range_index(schema: pa.Schema, rows: int) -> dict[str, range]:
    """An index such as 1, 2, 3 is kept in the metadata alone. Like pandas, ignore one that no longer fits the rows."""
    found = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name") is not None and index["name"] not in schema.names:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == rows:
                found[str(index["name"])] = values
    return found


def with_range_index(table: pa.Table, first: int, rows: int) -> pa.Table:
    """`table` holds the rows from `first` on, of a file or table that has `rows` in all."""
    for name, values in range_index(table.schema, rows).items():
        own = values[first : first + table.num_rows]
        table = table.append_column(name, pa.array(np.arange(own.start, own.stop, own.step)))
    return table
