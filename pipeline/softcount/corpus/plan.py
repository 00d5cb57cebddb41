"""The shard plan: which rows of which files make each shard. It depends on the input alone, never on the cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import ceil
from typing import Protocol, Self, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.corpus.columns.column import Columns, found, needed, require, select
from softcount.corpus.files import File
from softcount.corpus.formats import read_file, unreadable, with_partition
from softcount.corpus.formats.tables.frames import range_index
from softcount.corpus.formats.tables.parquet import BATCH_BYTES, group_bytes, open_parquet, wanted
from softcount.store.parts import write_part
from softcount.store.place import Place

SHARD_BYTES = BATCH_BYTES
SMALLEST_SHARD = 256 << 10  # less is not worth a task
FEWEST_SHARDS = 8  # for a corpus of middling size to keep a laptop's cores busy
ROW_BYTES = 32  # added for each row, so that short or repetitive rows also fill a shard
LARGEST_GROUP = 4 * SHARD_BYTES  # reading a slice decodes all before it, so larger row groups are copied into parts


class Slice(Protocol):
    """A run of rows that a worker can read."""

    @property
    def rows(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def origin(self) -> str:
        """How a message refers to its rows."""

    def cut(self, start: int, stop: int) -> Self: ...

    def read(self, columns: Columns, first_row: int) -> pa.Table: ...


@dataclass(frozen=True)
class GroupSlice:
    """Rows of one row group, in the user's Parquet file or in a copy made of their file."""

    file: File
    parquet: Place
    group: int
    start: int  # within the group
    row_in_file: int
    rows: int
    size: int
    content: bytes = field(default=b"", repr=False)  # the rows themselves, as an Arrow stream, if they were loaded

    @property
    def origin(self) -> str:
        return str(self.file)

    def cut(self, start: int, stop: int) -> Self:
        size = self.size * (stop - start) // self.rows
        return replace(self, start=start, row_in_file=self.row_in_file + start, rows=stop - start, size=size)

    def read(self, columns: Columns, first_row: int) -> pa.Table:
        raw = with_partition(self._stored(columns), self.file)
        return select(raw, columns, self.origin, self.row_in_file, first_row)

    def loaded(self, columns: Columns) -> Self:
        """The slice with its rows inside it, for workers that cannot open its file."""
        table, stream = self._stored(columns), pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(table)
        return replace(self, content=stream.getvalue().to_pybytes())

    def _stored(self, columns: Columns) -> pa.Table:
        if self.content:
            table = pa.ipc.open_stream(self.content).read_all()
            return table.select(needed(table.column_names, columns, self.origin))
        with unreadable(self.file), self.parquet.open() as stream:
            parquet = open_parquet(stream)
            names = needed(parquet.schema_arrow.names, columns, self.origin)
            batch = next(parquet.iter_batches(self.start + self.rows, [self.group], names, use_threads=False))
        return pa.Table.from_batches([batch[self.start :]])


@dataclass(frozen=True)
class TableSlice:
    """Rows that a caller had in memory."""

    table: pa.Table
    row_in_table: int = 0
    origin = "The data"

    @property
    def rows(self) -> int:
        return int(self.table.num_rows)

    @property
    def size(self) -> int:
        return int(self.table.nbytes) + ROW_BYTES * self.rows

    def cut(self, start: int, stop: int) -> Self:
        # A copy, since a slice would take the whole table with it to the worker.
        copies = [pa.concat_arrays(column.chunks) for column in self.table[start:stop].columns]
        return type(self)(pa.table(copies, schema=self.table.schema), start)

    def read(self, columns: Columns, first_row: int) -> pa.Table:
        require(self.table.column_names, columns, self.origin)
        return select(self.table, columns, self.origin, self.row_in_table, first_row)


@dataclass(frozen=True)
class FileSurvey:
    slices: list[GroupSlice]
    schemas: list[pa.Schema]  # of the converted columns
    roles: set[str]  # those that the file has a column for


def survey(file: File, columns: Columns, scratch: Place) -> FileSurvey:
    """Find a file's row groups. Any file but well-shaped Parquet is first copied to Parquet parts in `scratch`."""
    if not _needs_copying(file, columns):
        return _survey(file, [file.place], columns)
    parts = []
    for number, table in enumerate(read_file(file, columns)):
        names = needed(table.column_names, columns, str(file)) or table.column_names[:1]
        parts.append(write_part(scratch, number, table.select(names)))
    return _survey(file, parts, columns)


def _needs_copying(file: File, columns: Columns) -> bool:
    """Parquet is read in place, unless a row group is too large or a wanted column is only in its metadata."""
    if file.format != "parquet" or file.packed:
        return True
    with unreadable(file), file.open() as stream:
        parquet = open_parquet(stream)
        names = wanted(parquet, file, columns)
        if found(list(range_index(parquet.schema_arrow, parquet.metadata.num_rows)), columns, str(file)):
            return True
        return any(_size(parquet, group, names) > LARGEST_GROUP for group in range(parquet.num_row_groups))


def _size(parquet: pq.ParquetFile, group: int, names: list[str]) -> int:
    return int(group_bytes(parquet, group, names) + ROW_BYTES * parquet.metadata.row_group(group).num_rows)


def _survey(file: File, parts: list[Place], columns: Columns) -> FileSurvey:
    slices, schemas, roles, row = [], [], set[str](), 0
    for part in parts:
        with unreadable(file), part.open() as stream:
            parquet = open_parquet(stream)
            header = parquet.schema_arrow.names
            names = wanted(parquet, file, columns) if part == file.place else header
            empty = with_partition(parquet.schema_arrow.empty_table(), file)
            schemas.append(select(empty, columns, str(file), 0, 0).schema)
            roles.update(found(empty.column_names, columns, str(file)))
            for group in range(parquet.num_row_groups):
                rows = parquet.metadata.row_group(group).num_rows
                slices.append(GroupSlice(file, part, group, 0, row, rows, _size(parquet, group, names)))
                row += rows
    return FileSurvey(slices, list(dict.fromkeys(schemas)), roles)


Sliced = TypeVar("Sliced", bound=Slice)


def plan(slices: Sequence[Sliced], shard_bytes: int) -> list[list[Sliced]]:
    """Cut large slices and pack small ones, in order, into shards of about equal size. There is always one."""
    target = min(shard_bytes, max(SMALLEST_SHARD, sum(piece.size for piece in slices) // FEWEST_SHARDS))
    shards: list[list[Sliced]] = [[]]
    filled = 0
    for piece in _cut(slices, target):
        if shards[-1] and filled + piece.size / 2 > target:
            shards.append([])
            filled = 0
        shards[-1].append(piece)
        filled += piece.size
    return shards


def _cut(slices: Iterable[Sliced], target: int) -> Iterator[Sliced]:
    for piece in slices:
        if count := min(piece.rows, ceil(piece.size / target)):
            for start, stop in pairwise(piece.rows * at // count for at in range(count + 1)):
                yield piece.cut(start, stop)
