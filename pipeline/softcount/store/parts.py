"""Folders of Parquet parts: predictions, and imported corpora."""

import io
from collections.abc import Callable, Sequence
from itertools import count, takewhile
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.store.outputs import PART
from softcount.store.place import Place, each

T = TypeVar("T")

CONLLU = "predictions.conllu"  # a tagger's or a parser's predictions may be this one file instead


def write_part(folder: Place, number: int, table: pa.Table) -> Place:
    """Write a table as a numbered Parquet part, and return its place. The parts' names sort in numerical order."""
    (part := folder / _part_name(number)).write(_as_parquet(table))
    return part


def write_parts(name: str, tables: Shards[pa.Table], folder: Place) -> int:
    """Write a part for each shard, in a pass of this name, and count the rows. The workers write them if they can."""
    return sum(write_parts_and_gather(name, tables.map(_with_length), folder))


def write_parts_and_gather(name: str, shards: Shards[tuple[pa.Table, T]], folder: Place) -> list[T]:
    """The same for shards that each give something small beside their table, which is brought back."""
    if shards.cluster.reaches(folder.url):
        return shards.numbered().gather(name, _write_shard, folder)
    gathered = []
    for number, (content, small) in enumerate(shards.map(_with_parquet).fetch(name)):
        (folder / _part_name(number)).write(content)
        gathered.append(small)
    return gathered


def _with_length(table: pa.Table) -> tuple[pa.Table, int]:
    return table, len(table)


def _with_parquet(shard: tuple[pa.Table, T]) -> tuple[bytes, T]:
    return _as_parquet(shard[0]), shard[1]


def _write_shard(shard: tuple[int, tuple[pa.Table, T]], folder: Place) -> T:
    number, (table, small) = shard
    write_part(folder, number, table)
    return small


def _as_parquet(table: pa.Table) -> bytes:
    repetitive = [field.name for field in table.schema if field.name != "id" and not pa.types.is_floating(field.type)]
    stream = io.BytesIO()
    pq.write_table(table, stream, use_dictionary=repetitive)
    return stream.getvalue()


def parts_in(folder: Place) -> list[str]:
    """The files that are named as parts are, whoever wrote them."""
    names = [] if folder.is_file() else folder.names()
    return [name for name in names if PART.fullmatch(name) or name == CONLLU]


def unrecorded_parts(folder: Place) -> list[str]:
    """The parts that softcount 0.1.0 wrote, which kept no list of them: those that count up from 0 without a gap."""
    names = set(parts_in(folder))
    return list(takewhile(names.__contains__, map(_part_name, count()))) or list(names & {CONLLU})


def replace_parts(
    aside: Place, folder: Place, earlier: Sequence[str], record: Callable[[list[str]], None]
) -> list[str]:
    """Put finished parts in place of the `earlier` ones, and name them. First `record` is given the names of both."""
    names = parts_in(aside)
    if theirs := sorted(set(names).intersection(folder.names()).difference(earlier)):
        raise InputError(f"{folder / theirs[0]} is not softcount's, but a result has its name. Move or rename it.")
    record(sorted({*earlier, *names}))
    remove_parts(folder, earlier)
    folder.make_folder()
    each(lambda name: (aside / name).move(folder / name), names)
    return names


def remove_parts(folder: Place, names: Sequence[str]) -> None:
    each(lambda name: (folder / name).remove(), set(parts_in(folder)).intersection(names))


def _part_name(number: int) -> str:
    return f"part-{number:06}.parquet"
