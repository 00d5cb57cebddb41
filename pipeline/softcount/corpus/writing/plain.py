"""Writers of CSV, JSON Lines and Parquet. Each takes tables of one schema, and holds one of them at a time."""

import codecs
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from softcount.corpus.columns.column import is_text
from softcount.corpus.formats.tables.escaping import FORMULA, escaped
from softcount.corpus.writing.cells import JSON, flattened, with_dates_as_text


def write_csv(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> int:
    """Text that a spreadsheet would run gets a leading apostrophe. Returns the number of such cells."""
    stream.write(codecs.BOM_UTF8)  # Without it, Excel does not read UTF-8.
    names, changed = escaped(pa.array(schema.names), FORMULA)
    csv.write_csv(flattened(schema.empty_table().rename_columns(names.to_pylist())), stream)
    for table in map(flattened, tables):
        columns = [escaped(column, FORMULA) if is_text(column.type) else (column, 0) for column in table.columns]
        changed += sum(count for _, count in columns)
        cells = pa.table([column for column, _ in columns], names=table.column_names)
        csv.write_csv(cells, stream, csv.WriteOptions(include_header=False))
    return changed


def write_json_lines(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    for table in tables:
        stream.write(JSON.encode_lines(with_dates_as_text(table).to_pylist()))


def write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    with pq.ParquetWriter(stream, schema) as writer:
        for table in tables:
            writer.write_table(table)
