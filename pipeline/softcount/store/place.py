"""A path on any file system that fsspec knows."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import IO, Any
from uuid import uuid4

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from softcount.errors import InputError

OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://")
PARTIAL = ".partial-"  # starts the name of a file that is being written
WEB = ("http://", "https://")
READ_AHEAD = 4 << 20
REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Place:
    """A file or folder. Its URL is absolute, so it means the same on a worker."""

    url: str

    @staticmethod
    def at(path: str) -> "Place":
        if not path:  # as from a shell variable that is not set. fsspec would take it for the current folder
            raise InputError("A path is empty. Name a file or folder, with . for the current one.")
        try:
            system, inner = _locate(path)
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {path}: {error}") from error
        if isinstance(system, LocalFileSystem):
            return Place(inner)
        return Place(path).relocated(re.sub(r"(?<![:/])/+$", "", Place(path).location))

    def __truediv__(self, name: str) -> "Place":
        return self.relocated(f"{self.location.removesuffix('/')}/{name}")

    def __str__(self) -> str:
        return self.url

    @property
    def location(self) -> str:
        """The part of the URL that ends in the path: without a web address's query, or the rest of a chain.

        It is `zip://a/b.csv` for `zip://a/b.csv::s3://bucket/c.zip`, and all of `simplecache::s3://bucket/b.csv`.
        """
        cache, protocol, rest = self.url.partition("://")
        location = cache + protocol + rest.partition("::")[0] if protocol else self.url
        return location.partition("?")[0] if location.rpartition("::")[2].startswith(WEB) else location

    def relocated(self, location: str) -> "Place":
        return Place(location + self.url.removeprefix(self.location))

    def at_path(self, path: str) -> "Place":
        """Another path of the same file system. fsspec lists paths without their host, account or chain."""
        if "://" not in self.url or "://" in path:  # a local path or a web address is complete already
            return Place(path)
        start, own = self.location.split("/"), self.path.split("/")
        while own and start[-1] == own[-1]:
            start.pop()
            own.pop()
        return self.relocated("/".join(start + path.split("/")[len(own) :]))

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def parent(self) -> "Place":
        folder = self.location.rpartition("/")[0]
        return self.relocated(folder + "/" if folder.endswith(":/") else folder)

    @property
    def on_the_web(self) -> bool:
        return self.location.rpartition("::")[2].startswith(WEB)

    @property
    def system(self) -> Any:
        return _locate(self.url)[0]

    @property
    def path(self) -> str:
        return str(_locate(self.url)[1])

    @property
    def local(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    @property
    def in_object_store(self) -> bool:
        """Whether this is in a store like S3, which has no folders or renaming, but writes each object atomically."""
        return self.url.startswith(OBJECT_STORES)

    def holds(self, other: "Place") -> bool:
        return f"{other.location}/".startswith(f"{self.location}/")

    def exists(self) -> bool:
        return bool(self._call("exists"))

    def is_file(self) -> bool:
        return bool(self._call("isfile"))

    def names(self) -> list[str]:
        """What the folder holds, sorted; nothing if there is no such folder."""
        self.system.invalidate_cache(self.path)
        try:
            paths = {path.rstrip("/") for path in self._call("ls", detail=False)} - {self.path}
        except FileNotFoundError:
            return []
        return sorted(path.rpartition("/")[2] for path in paths)

    def files_within(self) -> list[str]:
        """The paths, from this folder, of the files at any depth in it."""
        self.system.invalidate_cache(self.path)
        return [path.removeprefix(self.path).lstrip("/") for path in self._call("find")]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        system, path = _locate(self.url)  # keep `system` alive: an archive is closed when its file system is freed
        with self._errors_naming_file(Exception):
            stream = system.open(path, "rb", **({"block_size": READ_AHEAD} if self.in_object_store else {}))
        with stream:
            yield stream

    def read(self) -> bytes:
        return bytes(self._call("cat_file"))

    def write(self, content: bytes) -> None:
        with self.writing() as stream:
            stream.write(content)

    def create(self, content: bytes) -> None:
        """Write a new file, or raise FileExistsError. Of two that try at once, an object store lets one succeed."""
        self.parent.make_folder()
        try:
            self._call("pipe_file", content, mode="create")
        except OSError as error:  # each store has its own way to refuse
            if self.exists():
                raise FileExistsError(self.url) from None
            raise error from None

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[IO[bytes]]:
        """Yield a stream to a file that appears whole or not at all. A `durable` one also survives a power cut."""
        if self.in_object_store:
            buffer = io.BytesIO()
            yield buffer
            self._call("pipe_file", buffer.getvalue())
            return
        aside = self.parent / f"{PARTIAL}{uuid4().hex}"
        self.parent.make_folder()
        try:
            with self._errors_naming_file(OSError), self.system.open(aside.path, "wb") as stream:
                yield stream
                if durable and self.local:
                    stream.flush()
                    os.fsync(stream.fileno())
            aside.move(self)
        except BaseException:
            aside.remove()
            raise

    @contextmanager
    def streaming(self) -> Iterator[IO[bytes]]:
        """`writing`, for a file that may not fit in memory. On its way to an object store, it waits on local disk."""
        if not self.in_object_store:
            with self.writing() as stream:
                yield stream
            return
        with TemporaryDirectory() as folder:
            with open(os.path.join(folder, "waiting"), "wb") as local:  # Windows wants it closed before it is read.
                yield local
            with self._errors_naming_file(Exception):
                self.system.put_file(local.name, self.path)

    def make_folder(self) -> None:
        if not self.in_object_store:  # there, `makedirs` would create a bucket
            self._call("makedirs", exist_ok=True)

    def move(self, target: "Place") -> None:
        if self.in_object_store:  # `mv` would take a bracket in the name for a glob
            self._call("cp_file", target.path)
            self._call("rm_file")
            return
        if self.local:
            with suppress(OSError):  # `mv` can also cross disks. But on Windows it overwrites a file bit by bit.
                os.replace(self.path, target.path)
                return
        self._call("mv", target.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            if self.in_object_store:
                each(self.system.rm_file, self._call("find"))
            else:
                self._call("rm", recursive=True)

    def remove_empty_folders(self) -> None:
        """Remove the empty folders within this one, and this one too if nothing is left in it."""
        if self.local:
            for folder, _, _ in os.walk(self.path, topdown=False):
                with suppress(OSError):
                    os.rmdir(folder)

    def sweep(self) -> None:
        """Remove the half-written files that killed writers have left in this folder."""
        for name in self.names():
            if name.startswith(PARTIAL):
                (self / name).remove()

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        system, path = _locate(self.url)
        with self._errors_naming_file(Exception):
            return getattr(system, method)(path, *arguments, **options)

    @contextmanager
    def _errors_naming_file(self, kind: type[Exception]) -> Iterator[None]:
        """Re-raise errors of this kind as OSErrors that name the file.

        The error for a full disk names no file, and storage libraries have exception types of their own.
        """
        try:
            yield
        except (FileNotFoundError, FileExistsError):
            raise
        except kind as error:
            raise OSError(f"{self}: {getattr(error, 'strerror', None) or error}") from error


def each(action: Callable[[Any], object], items: Iterable[Any]) -> None:
    """Act on many files, several at a time, since on an object store each is a round trip."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        list(pool.map(action, items))


def _locate(url: str) -> Any:
    # Other machines write to the same folders, so a cached listing would soon be wrong.
    return url_to_fs(url, use_listings_cache=False) if url.startswith(OBJECT_STORES) else url_to_fs(url)
