"""Writers of CSV, JSON Lines and Parquet. Each takes tables of one schema, and holds one of them at a time."""

import codecs
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from softcount.corpus.columns.column import is_text
from softcount.corpus.writing.cells import JSON, flattened, with_dates_as_text

FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"  # what a spreadsheet would run
NEGATIVE_NUMBER = r"^-\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?$"


def write_csv(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    """Text that a spreadsheet would run gets a leading apostrophe. All other text is exact, so that ids still join."""
    stream.write(codecs.BOM_UTF8)  # Without it, Excel does not read UTF-8.
    header = schema.empty_table().rename_columns(_without_formulas(pa.array(schema.names)).to_pylist())
    csv.write_csv(flattened(header), stream)
    for table in map(flattened, tables):
        columns = [_without_formulas(column) if is_text(column.type) else column for column in table.columns]
        csv.write_csv(pa.table(columns, names=table.column_names), stream, csv.WriteOptions(include_header=False))


def write_json_lines(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    for table in tables:
        stream.write(JSON.encode_lines(with_dates_as_text(table).to_pylist()))


def write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, stream: IO[bytes]) -> None:
    with pq.ParquetWriter(stream, schema) as writer:
        for table in tables:
            writer.write_table(table)


def _without_formulas(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    runs = pc.and_not(pc.match_substring_regex(texts, FORMULA), pc.match_substring_regex(texts, NEGATIVE_NUMBER))
    return pc.if_else(runs, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
