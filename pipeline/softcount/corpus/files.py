"""From the files, folders, globs and URLs that a user names to a list of files in order."""

import codecs
import hashlib
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any
from urllib.parse import unquote

from fsspec.utils import compressions

from softcount.errors import InputError
from softcount.store.place import Place
from softcount.store.run import MANIFEST

NOT_DATA = re.compile(
    r"(^|/)([._]|~\$|cache-\w+\.arrow$)|(^|/)(readme|licen[cs]e)(\.\w+)?$|(^|/)(dataset_\w+|state)\.json$",
    re.IGNORECASE,
)
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    place: Place
    size: int
    version: str  # changes when the content does
    partition: tuple[tuple[str, str | None], ...] = ()  # the columns that folders such as label=pos/ stand for
    encoding: str | None = None  # these three are as the user states them
    header: tuple[str, ...] = ()
    sheet: str | None = None

    def __str__(self) -> str:
        return str(self.place)

    @property
    def name(self) -> str:
        return self.place.url.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        """In lower case, looking through any compression: `.csv` for `A.CSV.gz`."""
        return _suffixes(self.place.url)[0]

    def open(self) -> IO[bytes]:
        return self.place.open(_suffixes(self.place.url)[1])

    def open_text(self, newline: str | None = None) -> IO[str]:
        """Invalid bytes are let through, for `checked` to report with their row."""
        encoding = "utf-8-sig" if codecs.lookup(self.encoding or "utf-8").name == "utf-8" else self.encoding
        return io.TextIOWrapper(self.open(), encoding=encoding, errors="surrogateescape", newline=newline)


def find_files(patterns: Sequence[str], suffixes: Collection[str]) -> list[File]:
    """Of a folder, the files with one of the suffixes are taken. A file that is named twice is read once."""
    files = [file for pattern in patterns for file in _matches(pattern, suffixes)]
    return list({file.place: file for file in files}.values())


def digest(files: Iterable[File]) -> str:
    return hashlib.sha256(repr([(file.place.path, file.size, file.version) for file in files]).encode()).hexdigest()


def _matches(pattern: str, suffixes: Collection[str]) -> list[File]:
    place = Place.at(pattern)
    system = place.system
    system.invalidate_cache()
    paths = [place.path] if place.exists() else sorted(system.glob(place.path), key=_natural)
    if not place.exists():  # a glob skips what a folder would
        paths = [path for path in paths if not NOT_DATA.search(path.rpartition("/")[2])]
    if not paths:
        raise InputError(f"There is no file or folder {pattern}. Check the path.")
    files = [
        file
        for path in paths
        for file in (_folder(system, path, suffixes) if system.isdir(path) else [_file(system, system.info(path))])
    ]
    if not files:
        raise InputError(f"{pattern} holds no file that softcount reads ({', '.join(sorted(suffixes))}).")
    return files


def _folder(system: Any, root: str, suffixes: Collection[str]) -> list[File]:
    inside = {path[len(root) :].lstrip("/"): info for path, info in system.find(root, detail=True).items()}
    runs = tuple(name.removesuffix(MANIFEST) for name in inside if name.endswith(f"/{MANIFEST}"))
    return [
        _file(system, system.info(inside[name]["name"]) if inside[name].get("islink") else inside[name], name)
        for name in sorted(inside, key=_natural)
        if _suffixes(name)[0] in suffixes and not NOT_DATA.search(name) and not name.startswith(runs)
    ]


def _file(system: Any, info: dict[str, Any], inner_path: str = "") -> File:
    pairs = re.findall(r"([^/=]+)=([^/]*)/", inner_path)
    partition = tuple((unquote(key), None if value == HIVE_NULL else unquote(value)) for key, value in pairs)
    version = info.get("ETag") or info.get("mtime") or system.ukey(info["name"])
    return File(Place.at(system.unstrip_protocol(info["name"])), info["size"] or 0, str(version), partition)


def _suffixes(path: str) -> tuple[str, str | None]:
    """The format's suffix, and the compression."""
    _, *endings = path.rpartition("/")[2].lower().split(".")
    compression = compressions[endings.pop()] if endings and endings[-1] in compressions else None
    return (f".{endings[-1]}" if endings else ""), compression


def _natural(path: str) -> list[tuple[str, int]]:
    """Sorts part-2 before part-10."""
    return [(words, int(digits or -1)) for words, digits in re.findall(r"([^0-9]*)([0-9]*)", path)]
