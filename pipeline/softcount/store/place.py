"""A path on any file system that fsspec knows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any
from uuid import uuid4

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from softcount.errors import InputError


@dataclass(frozen=True)
class Place:
    """A file or folder. Its URL is absolute, so it means the same on a worker."""

    url: str

    @staticmethod
    def at(path: str) -> "Place":
        try:
            system, inner = url_to_fs(path)
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {path}: {error}") from error
        return Place(inner if isinstance(system, LocalFileSystem) else path.rstrip("/"))

    def __truediv__(self, name: str) -> "Place":
        return Place(f"{self.url}/{name}")

    def __str__(self) -> str:
        return self.url

    @property
    def parent(self) -> "Place":
        return Place(self.url.rpartition("/")[0])

    @property
    def system(self) -> Any:
        return url_to_fs(self.url)[0]

    @property
    def path(self) -> str:
        return str(url_to_fs(self.url)[1])

    @property
    def local(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    def holds(self, other: "Place") -> bool:
        return f"{other.url}/".startswith(f"{self.url}/")

    def exists(self) -> bool:
        return bool(self.system.exists(self.path))

    def is_file(self) -> bool:
        return bool(self.system.isfile(self.path))

    def names(self) -> list[str]:
        """What the folder holds, sorted; nothing if there is no such folder."""
        self.system.invalidate_cache(self.path)
        try:
            return sorted(path.rstrip("/").rpartition("/")[2] for path in self.system.ls(self.path, detail=False))
        except FileNotFoundError:
            return []

    def open(self, compression: str | None = None) -> IO[bytes]:
        stream: IO[bytes] = self.system.open(self.path, "rb", compression=compression)
        return stream

    def read(self) -> bytes:
        return bytes(self.system.cat_file(self.path))

    def write(self, content: bytes) -> None:
        with self.writing() as stream:
            stream.write(content)

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """The file appears whole or not at all."""
        aside = self.parent / f".{uuid4().hex}"
        self.system.makedirs(self.parent.path, exist_ok=True)
        try:
            with self.system.open(aside.path, "wb") as stream:
                yield stream
            aside.move(self)
        finally:
            aside.remove()

    def move(self, target: "Place") -> None:
        self.system.mv(self.path, target.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.system.rm(self.path, recursive=True)
