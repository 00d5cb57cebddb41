"""The client's side: doing to its own files what a worker asks."""

import os
from dataclasses import dataclass
from typing import Any

from fsspec.implementations.local import LocalFileSystem

READING = ("cat_file", "exists", "find", "info", "isfile", "ls")
WRITING = ("makedirs", "mv", "pipe_file", "rm", "write_at")


@dataclass(frozen=True)
class Relayed:
    """Absolute paths on the client: the files that a worker may read there, and the folders in which it may write."""

    files: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()

    def __or__(self, other: "Relayed") -> "Relayed":
        return Relayed(self.files | other.files, self.folders | other.folders)

    def may_read(self, path: str) -> bool:
        return path in self.files or self.may_write(path)

    def may_write(self, path: str) -> bool:
        within = os.path.join(os.path.normpath(path), "")
        return any(within.startswith(os.path.join(os.path.normpath(folder), "")) for folder in self.folders)


class _OwnFiles(LocalFileSystem):  # type: ignore[misc]
    def write_at(self, path: str, position: int, content: bytes) -> None:
        with open(path, "r+b") as stream:
            stream.seek(position)
            stream.write(content)

    def mv(self, source: str, target: str) -> None:
        """A worker renames a file once it is whole, so this is the moment to make it survive a power cut."""
        with open(source, "r+b") as stream:
            os.fsync(stream.fileno())
        super().mv(source, target)


def serve(relayed: Relayed, method: str, path: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Call a method of fsspec's local file system, on a path of this job and no other."""
    if method in WRITING:
        allowed = all(map(relayed.may_write, [path, *arguments] if method == "mv" else [path]))
    else:
        allowed = method in READING and relayed.may_read(path)
    if not allowed:
        raise PermissionError(f"A worker may not use {method} on {path}, which is not among the job's files.")
    return getattr(_OwnFiles(), method)(path, *arguments, **options)
