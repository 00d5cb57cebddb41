"""One input file: where it is, what format it has, and how its bytes and its lines are opened."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa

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
LONGEST_LINE = 32 << 20  # characters searched for a line feed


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
                archive = archive or stack.enter_context(open_archive(self.place))
                stream = stack.enter_context(archive.open(self.member))
            if decompress := CODECS.get(_last_suffix(self.name)):
                stream = stack.enter_context(decompress(stream))
            yield stream

    def open_seekable(self) -> AbstractContextManager[IO[bytes]]:
        """For formats that are read from the end. A packed file is unpacked to a temporary one."""
        return _seekable(self.open(), copy=self.packed)

    @contextmanager
    def open_text(self, newline: str | None = None, archive: ZipFile | None = None) -> Iterator[IO[str]]:
        """Lines keep their endings. Invalid bytes are let through, for `checked` to report with their row."""
        encoding = "utf-8-sig" if codecs.lookup(self.encoding or "utf-8").name == "utf-8" else self.encoding
        newline = self.line_ending() if newline is None else newline
        with self.open(archive) as stream, io.TextIOWrapper(stream, encoding, "surrogateescape", newline) as text:
            yield text

    def line_ending(self) -> str:
        """Only a line feed ends a line. In a file that has none, as old Macs wrote them, a carriage return does."""
        with self.open_text("\n") as stream:
            return "\n" if stream.readline(LONGEST_LINE).endswith("\n") else "\r"


@contextmanager
def open_archive(place: Place) -> Iterator[ZipFile]:
    with _seekable(place.open(), copy=place.on_the_web) as stream, ZipFile(stream) as archive:
        yield archive


@contextmanager
def _seekable(opened: AbstractContextManager[IO[bytes]], copy: bool) -> Iterator[IO[bytes]]:
    """A stream that cannot seek, as from a plain web server or a decompressor, needs a temporary `copy`."""
    with opened as stream, TemporaryFile() if copy else nullcontext(stream) as seekable:
        if copy:
            copyfileobj(stream, seekable)
            seekable.seek(0)
        yield seekable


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
