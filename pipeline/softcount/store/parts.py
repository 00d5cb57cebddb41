"""Folders of Parquet parts: predictions, and imported corpora."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.errors import InputError
from softcount.store.claim import claim, contents
from softcount.store.place import Place

MARKER = "_softcount"  # readers of Parquet folders skip names that start with an underscore


def write_part(folder: Place, number: int, table: pa.Table) -> Place:
    """Names sort in the order of the numbers."""
    repetitive = [field.name for field in table.schema if field.name != "id" and not pa.types.is_floating(field.type)]
    part = folder / f"part-{number:06}.parquet"
    with part.writing() as stream:
        pq.write_table(table, stream, use_dictionary=repetitive)
    return part


def move_parts(aside: Place, folder: Place) -> None:
    """Put finished parts in place of those in the folder."""
    folder.system.makedirs(folder.path, exist_ok=True)
    for name in _parts(folder):
        (folder / name).remove()
    for name in _parts(aside):
        (aside / name).move(folder / name)


@contextmanager
def open_parts(folder: Place, kind: str, overwrite: bool) -> Iterator[Place]:
    """Lend a scratch folder. Once all has gone well, the parts written to it become the folder's own."""
    marker = folder / MARKER
    if contents(folder):
        if not marker.exists() or marker.read().decode() != kind:
            raise InputError(
                f"{folder} is not empty, and does not hold {kind} from softcount. Name a new or empty folder."
            )
        if not overwrite:
            raise InputError(f"{folder} already holds {kind}. Name another folder, or give --overwrite.")
    with claim(folder) as scratch:
        yield scratch
        marker.write(kind.encode())
        move_parts(scratch, folder)


def _parts(folder: Place) -> list[str]:
    return [name for name in folder.names() if name.startswith("part-") and name.endswith(".parquet")]
