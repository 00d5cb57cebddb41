"""One input file: where it is, what format it has, and how its bytes and its lines are opened."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa

from softcount.corpus.columns.column import LONGEST_ROW
from softcount.store.place import Place

CODECS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
    ".zst": partial(pa.CompressedInputStream, compression="zstd"),
    ".zstd": partial(pa.CompressedInputStream, compression="zstd"),
    ".lz4": partial(pa.CompressedInputStream, compression="lz4"),
    ".br": partial(pa.CompressedInputStream, compression="brotli"),
}
DOWNLOADS_KEPT = 8  # zip archives from the web, of which a process keeps a copy on disk

_downloading = Lock()


@dataclass(frozen=True)
class File:
    place: Place
    size: int
    version: str  # changes when the content does
    member: str = ""  # its name in the zip archive at `place`, if it is in one
    inner: str = ""  # its path in the folder that the user named, starting with that folder's name
    partition: tuple[tuple[str, str | None], ...] = ()  # the columns that folders such as label=pos/ stand for
    format: str | None = None  # a key of `formats.READERS`, unless nothing tells
    encoding: str | None = None  # these three are as the user states them
    header: tuple[str, ...] = ()
    sheet: str | None = None
    download: str = field(default="", compare=False)  # for a file on the web, the key of its downloaded copy

    def __str__(self) -> str:
        return f"{self.place}/{self.member}" if self.member else str(self.place)

    @property
    def name(self) -> str:
        return self.member.rpartition("/")[2] or self.place.name

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @property
    def packed(self) -> bool:
        """Whether it is compressed or in an archive, and so can only be read from its start."""
        return bool(self.member) or _last_suffix(self.name) in CODECS

    @contextmanager
    def open(self, archive: ZipFile | None = None) -> Iterator[IO[bytes]]:
        """A caller that reads many members of one archive opens it once, and passes it in."""
        with ExitStack() as stack:
            if not self.member:
                stream = stack.enter_context(self.place.open())
            else:
                archive = archive or stack.enter_context(open_archive(self))
                stream = stack.enter_context(archive.open(self.member))
            if decompress := CODECS.get(_last_suffix(self.name)):
                stream = stack.enter_context(decompress(stream))
            yield stream

    def open_seekable(self) -> AbstractContextManager[IO[bytes]]:
        """For formats that are read from the end. A packed file is unpacked to a temporary one."""
        return _copied(self.open()) if self.packed else self.open()

    @contextmanager
    def open_text(self, archive: ZipFile | None = None) -> Iterator[IO[str]]:
        """The text with its line endings as they are. To read lines, see `formats.text.lines`, which bounds them."""
        with self.open(archive) as stream, self.decoded(stream, "") as text:
            yield text

    @contextmanager
    def open_with_first_line(self) -> Iterator[tuple[str, IO[bytes]]]:
        """The text up to the first line feed, and all of the file's bytes, from a single opening."""
        with self.open() as stream:
            rewindable = _Rewindable(stream)
            text = self.decoded(io.BufferedReader(rewindable), "\n")
            first_line = text.readline(LONGEST_ROW)
            text.detach().detach()  # type: ignore[attr-defined]  # or they would close it when they are freed
            rewindable.rewind()
            yield first_line, io.BufferedReader(rewindable)

    def decoded(self, stream: IO[bytes], newline: str) -> io.TextIOWrapper:
        """Invalid bytes are let through, for `checked` to report with their row."""
        encoding = "utf-8-sig" if codecs.lookup(self.encoding or "utf-8").name == "utf-8" else self.encoding
        return io.TextIOWrapper(stream, encoding, "surrogateescape", newline)


class _Rewindable(io.RawIOBase):
    """Goes back to the start of a stream that cannot seek, once, by keeping what has been read until then."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._kept, self._rewound = stream, io.BytesIO(), False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._kept.read(len(buffer)) or self._stream.read(len(buffer))
        if not self._rewound:
            self._kept.write(content)
        buffer[: len(content)] = content
        return len(content)

    def rewind(self) -> None:
        self._kept.seek(0)
        self._rewound = True


@contextmanager
def open_archive(file: File) -> Iterator[ZipFile]:
    """The zip archive that the file is, or is in."""
    if file.place.on_the_web:
        with _downloading:
            archive = _downloaded(file.place, file.download)
        yield archive
    else:
        with file.place.open() as stream, ZipFile(stream) as archive:
            yield archive


@lru_cache(DOWNLOADS_KEPT)
def _downloaded(place: Place, download: str) -> ZipFile:
    """A plain web server cannot seek. So the archive is copied to a temporary file, which goes when it does."""
    with ExitStack() as stack:
        archive = ZipFile(stack.enter_context(_copied(place.open())))
        weakref.finalize(archive, stack.pop_all().close)
    return archive


@contextmanager
def _copied(opened: AbstractContextManager[IO[bytes]]) -> Iterator[IO[bytes]]:
    with TemporaryFile() as copy:
        with opened as stream:
            copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def digest(files: Iterable[File]) -> str:
    states = [(file.place.path + file.member, file.size, file.version) for file in files]
    return hashlib.sha256(repr(states).encode()).hexdigest()


def suffix_of(name: str) -> str:
    """In lower case, looking through any compression: `.csv` for `A.CSV.gz`."""
    last = _last_suffix(name)
    return _last_suffix(name[: -len(last)]) if last in CODECS else last


def _last_suffix(name: str) -> str:
    _, dot, ending = name.lower().rpartition(".")
    return dot + ending if dot else ""
