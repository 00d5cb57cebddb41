"""Folders of Parquet parts: predictions, and imported corpora."""

import io
from collections.abc import Callable, Sequence
from itertools import count, takewhile

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.store.outputs import PART
from softcount.store.place import Place, each

CONLLU = "predictions.conllu"  # a tagger's predictions may be this one file instead


def write_part(folder: Place, number: int, table: pa.Table) -> Place:
    """Write a table as a numbered Parquet part, and return its place. The parts' names sort in numerical order."""
    (part := folder / _part_name(number)).write(_as_parquet(table))
    return part


def write_parts(name: str, tables: Shards[pa.Table], folder: Place) -> int:
    """Write a part for each shard, in a pass of this name, and count the rows. The workers write them if they can."""
    if tables.cluster.reaches(folder.url):
        return sum(tables.numbered().gather(name, _write_shard, folder))
    rows = 0
    for number, content in enumerate(tables.map(_as_parquet).fetch(name)):
        (folder / _part_name(number)).write(content)
        rows += pq.read_metadata(pa.BufferReader(content)).num_rows
    return rows


def _write_shard(shard: tuple[int, pa.Table], folder: Place) -> int:
    number, table = shard
    write_part(folder, number, table)
    return int(table.num_rows)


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
