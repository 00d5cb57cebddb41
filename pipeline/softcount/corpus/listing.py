"""From the files, folders, archives, globs and URLs that a user names to a list of files in order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from softcount.corpus.files import File, open_archive, suffix_of
from softcount.corpus.formats import SUFFIXES, unreadable
from softcount.corpus.formats.text.documents import FOLDERS, TEXT_SUFFIXES
from softcount.corpus.managed_tables import refuse_managed_tables
from softcount.errors import InputError, some_of
from softcount.store.outputs import OWN_FILES, is_results_folder
from softcount.store.place import Place

HIDDEN = re.compile(r"(^|/)[._]")
NOT_DATA = re.compile(
    r"(^|/)([._]|~\$|cache-\w+\.arrow$)|(^|/)(readme|licen[cs]e)(\.\w+)?$|(^|/)(dataset_(infos?|dict)|state)\.json$",
    re.IGNORECASE,
)
BOOKKEEPING = re.compile(r"(^|/)(__MACOSX/|\._|\.scratch|\.status\.json$)")  # never worth a mention
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

Describe = Callable[[File], File]
"""Adds what the user has stated of a file: its format, encoding and so on."""


@dataclass(frozen=True)
class FoundFiles:
    files: list[File]
    passed_over: list[str]

    @property
    def note(self) -> str | None:
        """What to tell the user of the files that are not read."""
        if not (names := self.passed_over):
            return None
        count = "1 file or folder" if len(names) == 1 else f"{len(names):,} files and folders"
        return f"Passed over {count}: {some_of(names)}. To read one, name it, with --format if need be."

    @staticmethod
    def joined(listings: Sequence["FoundFiles"]) -> "FoundFiles":
        """A file that is named twice is read once."""
        files = {str(file): file for listing in listings for file in listing.files}
        passed_over = dict.fromkeys(name for listing in listings for name in listing.passed_over)
        return FoundFiles(list(files.values()), [name for name in passed_over if name not in files])


def list_files(patterns: Sequence[str], describe: Describe) -> FoundFiles:
    listing = FoundFiles.joined([_matches(pattern, describe) for pattern in patterns])
    refuse_managed_tables(listing.files)
    return replace(listing, files=_as_sibling_classes(listing.files))


def _matches(pattern: str, describe: Describe) -> FoundFiles:
    place = Place.at(pattern)
    system = place.system
    system.invalidate_cache()
    if not place.exists():
        listing = _glob(pattern, place, describe)
    elif system.isdir(place.path):
        listing = _folder(place, describe)
    elif place.name.lower().endswith(".zip"):
        listing = _archive(_file(place, system.info(place.path)), describe)
    else:
        listing = FoundFiles([_described(_file(place, system.info(place.path)), describe)], [])
    if not listing.files:
        others = f" It holds {some_of(listing.passed_over)}. Name their format with --format."
        raise InputError(
            f"{pattern} holds no file that softcount reads ({', '.join(SUFFIXES)})."
            + (others if listing.passed_over else "")
        )
    return listing


def _glob(pattern: str, place: Place, describe: Describe) -> FoundFiles:
    system = place.system
    matches = system.glob(place.path, detail=True)
    if not matches:
        raise InputError(f"There is no file or folder {pattern}. Check the path.")
    root = place.at_path(re.split(r"[*?\[]", place.path)[0].rpartition("/")[0])
    files = []
    for path in sorted(matches, key=_natural):
        if matches[path]["type"] == "directory" or (matches[path].get("islink") and system.isdir(path)):
            files += _walk(place.at_path(path), root)
        else:
            files.append(_file(place.at_path(path), _followed(system, matches[path]), root))
    between = {folder for file in files for folder in _folders_of(_relative(file)) if "=" not in folder}
    listing = _chosen(files, _results_among(root, between), describe)
    # A glob that matches nothing but results or hidden folders must be meant for them.
    return listing if listing.files else _chosen([replace(file, inner=f"/{file.name}") for file in files], [], describe)


def _folder(root: Place, describe: Describe) -> FoundFiles:
    files = _walk(root, root)
    marked = {_relative(file).rpartition("/")[0] for file in files if file.name in OWN_FILES} - {""}
    return _chosen(files, _results_among(root, marked), describe)


def _walk(folder: Place, root: Place) -> list[File]:
    system = folder.system
    found = system.find(folder.path, detail=True)
    return [_file(folder.at_path(path), _followed(system, found[path]), root) for path in sorted(found, key=_natural)]


def _archive(archive: File, describe: Describe) -> FoundFiles:
    """A zip archive is read as a folder is."""
    with unreadable(archive), open_archive(archive) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{archive} is encrypted. Unpack it, and name the folder.")
    if repeated := [name for name, count in Counter(member.filename for member in members).items() if count > 1]:
        raise InputError(f"{archive} has several members named {repeated[0]}. Unpack the ones that you want.")
    members.sort(key=lambda member: _natural(member.filename))
    paths = {member.filename: member.filename.replace("\\", "/") for member in members}  # as Windows may write them
    tops = {path.partition("/")[0] for path in paths.values() if not BOOKKEEPING.search(path)}
    own_folder = len(tops) == 1 and tops.isdisjoint(paths.values())
    files = [
        replace(
            archive,
            member=member.filename,
            size=member.file_size,
            inner=paths[member.filename] if own_folder else f"{archive.name}/{paths[member.filename]}",
            partition=archive.partition + _partition(paths[member.filename].split("/")[:-1]),
        )
        for member in members
    ]
    if len(files) == 1 and files[0].suffix not in SUFFIXES:  # as in corpus.csv.zip, whose member may have any name
        files = [replace(files[0], format=SUFFIXES.get(suffix_of(archive.name[: -len(".zip")])))]
    return _chosen(files, [], describe)


def _chosen(files: list[File], results: Sequence[Place], describe: Describe) -> FoundFiles:
    """Those of a folder's files that hold rows. The `results` are the folders in it that softcount has written."""
    candidates, passed_over = [], list(map(str, results))
    for file in files:
        name = _relative(file)
        if BOOKKEEPING.search(file.member or name) or any(folder.holds(file.place) for folder in results):
            continue
        if not NOT_DATA.search(name):
            candidates.append(_described(file, describe))
        elif file.suffix in SUFFIXES or not HIDDEN.search(name):
            passed_over.append(str(file))
    listings = [FoundFiles([], passed_over)]
    for file in _as_class_folders(candidates):
        if file.suffix == ".zip" and not file.member:
            listings.append(_archive(file, describe))
        elif file.format:
            listings.append(FoundFiles([file], []))
        else:
            listings.append(FoundFiles([], [str(file)]))
    return FoundFiles.joined(listings)


def _as_class_folders(files: list[File]) -> list[File]:
    """Mark plain text files that lie in several subfolders, since each may be one document."""
    if any(file.format for file in files):
        texts = [file for file in files if file.format == "text"]
    else:  # as in 20 Newsgroups, whose files have no suffix
        texts = [file for file in files if file.suffix in TEXT_SUFFIXES]
    if len({file.inner.rpartition("/")[0] for file in texts}) < 2:
        return files
    if any("=" in _relative(file).rpartition("/")[0] for file in texts):
        return files
    marked = set(map(str, texts))
    return [replace(file, format=FOLDERS) if str(file) in marked else file for file in files]


def _as_sibling_classes(files: list[File]) -> list[File]:
    """Take `docs/food docs/sport`, which is what a shell makes of `docs/*`, as `docs` would be taken."""
    flat = all(file.inner.count("/") == 1 and not (file.member or file.partition) for file in files)
    folders = {file.place.parent for file in files}
    if not flat or len(folders) < 2 or len({folder.parent for folder in folders}) > 1:
        return files
    if any(file.format not in ("text", "documents") for file in files):
        return files
    return _as_class_folders([replace(file, inner=f"{file.place.parent.parent.name}/{file.inner}") for file in files])


def _results_among(root: Place, folders: Iterable[str]) -> list[Place]:
    found: list[Place] = []
    for folder in (root / name for name in sorted(folders)):
        if not any(outer.holds(folder) for outer in found) and is_results_folder(folder):
            found.append(folder)
    return found


def _described(file: File, describe: Describe) -> File:
    return describe(replace(file, format=file.format or SUFFIXES.get(file.suffix)))


def _followed(system: Any, info: dict[str, Any]) -> Any:
    """What a symbolic link points to, if that exists."""
    return system.info(info["name"]) if info.get("islink") and system.exists(info["name"]) else info


def _file(place: Place, info: dict[str, Any], root: Place | None = None) -> File:
    *folders, _ = (re.sub("%3[Dd]", "=", place.location) if place.on_the_web else place.location).split("/")
    inner = root.name + place.location.removeprefix(root.location.rstrip("/")) if root else ""
    # Partitions are the folders within `root`, and above it those that lead up to it without a break.
    first = max(0, len(folders) - max(inner.count("/") - 1, 0))
    while first and "=" in folders[first - 1]:
        first -= 1
    version = info.get("ETag") or info.get("mtime") or place.system.ukey(info["name"])
    file = File(place, info["size"] or 0, str(version), inner=inner, partition=_partition(folders[first:]))
    if place.on_the_web:  # If the server does not say when a file changes, a copy serves this listing alone.
        return replace(file, download=f"{info.get('ETag') or info.get('Last-Modified') or uuid4()} {file.size}")
    return file


def _partition(folders: Sequence[str]) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return tuple((unquote(key), None if value == HIVE_NULL else unquote(value)) for key, value in pairs)


def _relative(file: File) -> str:
    return file.inner.partition("/")[2]


def _folders_of(path: str) -> list[str]:
    """`a` and `a/b`, for `a/b/c`."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _natural(path: str) -> list[tuple[str, int]]:
    """Sorts part-2 before part-10."""
    return [(words, int(digits or -1)) for words, digits in re.findall(r"([^0-9]*)([0-9]*)", path)]
