"""Parquet, streamed so that a huge row group is never whole in memory."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.corpus.columns.column import Columns, needed, require
from softcount.corpus.files import File
from softcount.corpus.formats.tables.frames import range_index, with_range_index

BATCH_BYTES = 16 << 20
BATCH_ROWS = 1 << 17


def open_parquet(stream: IO[bytes]) -> pq.ParquetFile:
    return pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)


def wanted(parquet: pq.ParquetFile, file: File, columns: Columns) -> list[str]:
    """The columns to read, once it is certain that none is missing: Arrow passes over those without a word."""
    header = parquet.schema_arrow.names
    implied = [*range_index(parquet.schema_arrow, parquet.metadata.num_rows), *dict(file.partition)]
    require([*header, *(name for name in implied if name not in header)], columns, str(file))
    return needed(header, columns, str(file))


def group_bytes(parquet: pq.ParquetFile, group: int, names: list[str]) -> int:
    metadata = parquet.metadata.row_group(group)
    chunks = map(metadata.column, range(metadata.num_columns))
    prefixes = tuple(f"{name}." for name in names)
    return sum(chunk.total_uncompressed_size for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes))


def read_parquet(file: File, columns: Columns) -> Iterator[pa.Table]:
    with file.open_seekable() as stream:
        parquet = open_parquet(stream)
        names, row, total = wanted(parquet, file, columns), 0, parquet.metadata.num_rows
        yield with_range_index(parquet.schema_arrow.empty_table(), row, total)  # the whole header
        for group in range(parquet.num_row_groups):
            rows = parquet.metadata.row_group(group).num_rows * BATCH_BYTES // (group_bytes(parquet, group, names) + 1)
            for batch in parquet.iter_batches(min(rows + 1, BATCH_ROWS), [group], names, use_threads=False):
                yield with_range_index(pa.Table.from_batches([batch]), row, total)
                row += batch.num_rows
