"""Reading a corpus as shards of tables on the workers, and small files as one table on the client."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, islice
from typing import Any, TypeAlias, TypeVar

import pyarrow as pa

from softcount.corpus.columns.column import ROW, Columns, Identifier, MissingColumn, Origin, select, unnumbered
from softcount.corpus.columns.schemas import common_schema, conformed
from softcount.corpus.columns.stand_ins import INDICATORS_HINT, Indicators, with_stand_in
from softcount.corpus.files import File
from softcount.corpus.formats import grouped, read_file
from softcount.corpus.formats.tables.frames import table_of_frame, with_range_index
from softcount.corpus.plan import SHARD_BYTES, FileSurvey, Slice, TableSlice, plan, survey
from softcount.engine.shards import Runner, Shards, runner_for
from softcount.errors import InputError
from softcount.store.parts import write_parts, write_parts_and_gather
from softcount.store.place import Place

T = TypeVar("T")

SURVEY_BYTES = 4 << 20  # small files are surveyed together, up to this size
SURVEY_FILES = 200

Source: TypeAlias = Any
"""A list of files, an Arrow table, or a Dask frame."""


@dataclass(frozen=True)
class Corpus:
    slices: Shards[Sequence[Slice]]
    first_rows: tuple[int, ...]  # of each shard, and then the number of rows
    columns: Columns
    schema: pa.Schema
    whole: "Corpus | None" = None  # if these are only some of its rows

    @staticmethod
    def planned(cluster: Runner, shards: Sequence[Sequence[Slice]], columns: Columns, schema: pa.Schema) -> "Corpus":
        first_rows = (0, *accumulate(sum(piece.rows for piece in shard) for shard in shards))
        return Corpus(Shards.spread(cluster, "plan", shards), first_rows, columns, schema)

    @property
    def rows(self) -> int:
        return self.first_rows[-1]

    def with_columns(self, columns: Columns) -> "Corpus":
        """The same rows, read by columns that give the same types. The only kind that can be added is an `Origin`."""
        added = [pa.field(role, Origin.TYPE) for role in columns if role not in self.columns]
        return replace(self, columns=columns, schema=pa.schema([*self.schema, *added]))

    def read(self, *roles: str) -> Shards[pa.Table]:
        """The named columns, and each row's number. Nothing is read until a pass asks for it."""
        columns = {role: self.columns[role] for role in roles}
        schema = pa.schema([self.schema.field(name) for name in (ROW, *roles)])
        return self.slices.numbered().map(_read, self.first_rows, columns, schema)

    def write(self, folder: Place, carried: Sequence[str], results: Shards[pa.Table]) -> None:
        """Write a Parquet part for each shard, with the carried columns of its rows and then their results."""
        write_parts("write", self.read(*carried).zip(results).map(_with_carried), folder)

    def write_and_gather(self, folder: Place, carried: Sequence[str], results: Shards[tuple[pa.Table, T]]) -> list[T]:
        """The same for shards that each give something small beside their results, which is brought back."""
        return write_parts_and_gather("write", self.read(*carried).zip(results).map(_first_with_carried), folder)


KEPT = "kept:"
"""Starts the role of a column that is carried into the output, so that it cannot clash with one that a verb reads."""


def open_corpus(
    source: Source, columns: Columns, cluster: Runner, scratch: Place, shard_bytes: int = SHARD_BYTES
) -> Corpus:
    """Check the columns and plan the shards. The client reads only the files that the workers cannot."""
    shards: Sequence[Sequence[Slice]]
    identifiers = _identifiers(columns)
    if isinstance(source, pa.Table):
        source = with_range_index(source, 0, source.num_rows)
        shards = plan([TableSlice(source)], shard_bytes)
        schemas = [_empty(source, columns)]
    elif isinstance(source, list):
        batches = _spread(source, columns, runner_for(cluster, scratch.url))
        surveys = [one for many in batches.gather("plan", _survey, columns, scratch) for one in many]
        shards = [
            [piece if cluster.reaches(piece.parquet.url) else piece.loaded(columns) for piece in shard]
            for shard in plan([piece for one in surveys for piece in one.slices], shard_bytes)
        ]
        schemas = [schema for one in surveys for schema in one.schemas] or [_nothing(columns).schema]
        present = {role for one in surveys for role in one.roles}
        columns = {role: unnumbered(column) if role in present else column for role, column in columns.items()}
    else:
        slices = Shards.of_frame(cluster, source).map(_slice_of_frame).cache("read")
        rows, schemas = map(list, zip(*slices.gather("plan", _measure, columns), strict=True))
        return Corpus(slices, (0, *accumulate(rows)), columns, common_schema(schemas, identifiers))
    return Corpus.planned(cluster, shards, columns, common_schema(schemas, identifiers))


def read_rows(source: Source, columns: Columns) -> pa.Table:
    """All of a small source, such as labelled or test rows, read on the client."""
    if not isinstance(source, list):
        table = source if isinstance(source, pa.Table) else table_of_frame(source.compute())
        whole = TableSlice(with_range_index(table, 0, table.num_rows))
        return _with_stand_ins(partial(whole.read, first_row=0), columns)
    tables, rows = [], 0
    for file in grouped(source, columns):
        for table in _with_stand_ins(partial(_tables_of, file, rows), columns):
            tables.append((str(file), table))
            rows += table.num_rows
    tables = [(origin, table) for origin, table in tables if table.num_rows] or [("", _nothing(columns))]
    return _joined(tables, common_schema((table.schema for _, table in tables), _identifiers(columns)))


def _tables_of(file: File, first_row: int, columns: Columns) -> list[pa.Table]:
    tables, rows = [], 0
    for raw in read_file(file, columns):
        tables.append(select(raw, columns, str(file), rows, first_row + rows))
        rows += raw.num_rows
    return tables


def _with_stand_ins(read: Callable[[Columns], T], columns: Columns) -> T:
    """Read by these columns or, if one is missing, by what the file has in its place."""
    try:
        return read(columns)
    except MissingColumn as missing:
        if (others := with_stand_in(columns, missing)) is None:
            raise
        try:
            return _with_stand_ins(read, others)
        except InputError as error:
            if "," in columns[missing.role].names[0]:  # The user has named the columns that stand in.
                raise
            hint = f" {INDICATORS_HINT}" if isinstance(others[missing.role], Indicators) else ""
            raise InputError(f"{missing}{hint}") from error


def column_names(files: list[File], columns: Columns, cluster: Runner) -> list[str]:
    """Every column that any of the files has. `columns` helps to tell a header from a title."""
    names = _spread(files, columns, cluster).gather("columns", _names, columns)
    return list(dict.fromkeys(chain.from_iterable(names)))


def _names(files: list[tuple[int, File]], columns: Columns) -> list[str]:
    # Only in JSON Lines can a later row bring a new column.
    tables = (islice(read_file(file, columns), None if file.format == "json" else 1) for _, file in files)
    return [name for table in chain.from_iterable(tables) for name in table.column_names]


def _spread(files: list[File], columns: Columns, cluster: Runner) -> Shards[list[tuple[int, File]]]:
    runner = runner_for(cluster, *(file.place.url for file in files))
    return Shards.spread(runner, "files", _batches(grouped(files, columns)))


def _batches(files: list[File]) -> list[list[tuple[int, File]]]:
    batches: list[list[tuple[int, File]]] = [[]]
    for number, file in enumerate(files):
        if len(batches[-1]) == SURVEY_FILES or sum(earlier.size for _, earlier in batches[-1]) > SURVEY_BYTES:
            batches.append([])
        batches[-1].append((number, file))
    return batches


def _survey(files: list[tuple[int, File]], columns: Columns, scratch: Place) -> list[FileSurvey]:
    return [survey(file, columns, scratch / f"file-{number}") for number, file in files]


def _slice_of_frame(frame: Any) -> Sequence[Slice]:
    return [TableSlice(table_of_frame(frame))]


def _measure(slices: Sequence[Any], columns: Columns) -> tuple[int, pa.Schema]:
    return slices[0].rows, _empty(slices[0].table, columns)


def _empty(table: pa.Table, columns: Columns) -> pa.Schema:
    return TableSlice(table[:0]).read(columns, 0).schema


def _nothing(columns: Columns) -> pa.Table:
    return select(pa.table({}), columns, "", 0, 0)


def _read(
    shard: tuple[int, Sequence[Slice]], first_rows: Sequence[int], columns: Columns, schema: pa.Schema
) -> pa.Table:
    number, slices = shard
    starts = accumulate((piece.rows for piece in slices), initial=first_rows[number])
    tables = [(piece.origin, piece.read(columns, start)) for piece, start in zip(slices, starts, strict=False)]
    return _joined(tables, schema)


def _joined(tables: list[tuple[str, pa.Table]], schema: pa.Schema) -> pa.Table:
    """One table in the common schema. Each of the `tables` comes with the name of its file, for messages."""
    cast = [conformed(table, schema, origin) for origin, table in tables] or [schema.empty_table()]
    return pa.concat_tables(cast).combine_chunks()


def _identifiers(columns: Columns) -> list[str]:
    return [role for role, column in columns.items() if isinstance(column, Identifier)]


def _with_carried(shard: tuple[pa.Table, pa.Table]) -> pa.Table:
    carried, results = shard
    inputs = {role.removeprefix(KEPT): carried[role] for role in carried.column_names[1:]}
    return beside(inputs, results)


def _first_with_carried(shard: tuple[pa.Table, tuple[pa.Table, T]]) -> tuple[pa.Table, T]:
    carried, (results, small) = shard
    return _with_carried((carried, results)), small


def beside(inputs: Mapping[str, pa.ChunkedArray], results: pa.Table) -> pa.Table:
    """One table of the input columns and then the results."""
    names = [input_name(name, results.column_names) for name in inputs]
    return pa.table([*inputs.values(), *results.columns], names=names + results.column_names)


def input_name(name: str, taken: Container[str]) -> str:
    """The name for an input column in the output: `input_NAME` if a result has its name, as `tags` may."""
    return f"input_{name}" if name in taken else name
