"""Sparing the files that people edit. A digest of what softcount wrote tells whether a file has been changed since."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import count
from typing import IO, cast

from softcount.store.place import Place


def digest_of(file: Place) -> str:
    with file.open() as stream:
        return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()


def spare(file: Place, ours: Collection[str | None]) -> list[str]:
    """Move a file out of the way, unless its digest is one of `ours`. Returns any note on it for the user."""
    if not file.is_file() or digest_of(file) in ours:
        return []
    file.move(kept := kept_place(file))
    return [f"{file} may hold edits of yours, so it has been kept as {kept.name}."]


def kept_place(file: Place) -> Place:
    """A free name beside the file."""
    stem, dot, suffix = file.name.rpartition(".") if "." in file.name else (file.name, "", "")
    places = (file.parent / f"{stem}.kept-{number}{dot}{suffix}" for number in count(1))
    return next(place for place in places if not place.exists())


@contextmanager
def replacing(file: Place, notes: list[str]) -> Iterator[IO[bytes]]:
    """`Place.streaming`, for a file outside a run folder. `notes` is told if an edited one has been spared."""
    with file.streaming() as stream:
        yield stream
        notes += spare_lone(file)
    record_lone(file)


def spare_lone(file: Place) -> list[str]:
    """`spare`, for a file whose digest is in no run.json."""
    record = _record_of(file)
    return spare(file, [record.read().decode(errors="replace")] if record.exists() else [])


def record_lone(file: Place) -> None:
    _record_of(file).write(digest_of(file).encode())


def _record_of(file: Place) -> Place:
    return file.parent / f".{file.name}.sha256"
