"""Folders of Parquet parts: predictions, and imported corpora."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.outputs import MARKER, PART
from softcount.store.place import Place, each
from softcount.store.runs.claim import Claim, claim, contents

CONLLU = "predictions.conllu"  # a tagger's predictions may be this one file instead


def write_part(folder: Place, number: int, table: pa.Table) -> Place:
    """Write a table as a numbered Parquet part, and return its place. The parts' names sort in numerical order."""
    repetitive = [field.name for field in table.schema if field.name != "id" and not pa.types.is_floating(field.type)]
    part = folder / f"part-{number:06}.parquet"
    with part.writing() as stream:
        pq.write_table(table, stream, use_dictionary=repetitive)
    return part


def move_parts(aside: Place, folder: Place) -> None:
    """Put finished parts in place of those in the folder."""
    folder.make_folder()
    each(lambda name: (folder / name).remove(), _parts(folder))
    each(lambda name: (aside / name).move(folder / name), _parts(aside))


@contextmanager
def open_parts(folder: Place, kind: str, overwrite: bool, watcher: Watcher) -> Iterator[Claim]:
    """Claim a folder for parts. The block writes them to the scratch folder; if it succeeds, they are moved in."""
    marker, unfinished = folder / MARKER, f"unfinished {kind}"
    if contents(folder) and not (marker.exists() and marker.read().decode() in (kind, unfinished)):
        raise InputError(f"{folder} is not empty, and does not hold {kind} from softcount. Name a new or empty folder.")
    with claim(folder, watcher) as claimed:
        if not overwrite and marker.exists() and marker.read().decode() == kind:
            raise InputError(f"{folder} already holds {kind}. Name another folder, or give --overwrite.")
        yield claimed
        claimed.touch()
        marker.write(unfinished.encode())
        move_parts(claimed.scratch, folder)
        marker.write(kind.encode())


def _parts(folder: Place) -> list[str]:
    return [name for name in folder.names() if PART.fullmatch(name) or name == CONLLU]
