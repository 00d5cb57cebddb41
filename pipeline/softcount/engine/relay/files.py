"""The worker's side: a file system whose every call is a question to the client. It loads without Dask."""

import io
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from softcount.engine.relay.serving import READING, WRITING, Relayed

BLOCK_BYTES = 1 << 20  # fetched at once. Less would be slow over a long distance, and more would fetch unused columns
WRITTEN_AT_ONCE = 4 << 20


@dataclass(frozen=True)
class ClientFiles:
    """The part of an fsspec file system that `Place` uses."""

    relayed: Relayed
    ask: Callable[..., Any]  # (method, path, arguments, options), for `serving.serve`
    remembered: Callable[[Hashable, Callable[[], bytes]], bytes]  # makes each block only once on this worker

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method not in READING + WRITING:
            raise AttributeError(method)
        return lambda path, *arguments, **options: self.ask(method, path, arguments, options)

    def invalidate_cache(self, path: str) -> None:
        """No listing is cached."""

    def open(self, path: str, mode: str) -> IO[bytes]:
        if mode == "rb":
            return io.BufferedReader(_Reader(self, path))
        return io.BufferedWriter(_Writer(self, path), WRITTEN_AT_ONCE)


client_files: ContextVar[ClientFiles | None] = ContextVar("client_files", default=None)
"""Set while a worker that cannot see some of the job's files works on a shard."""


class _Stream(io.RawIOBase):
    def __init__(self, files: ClientFiles, path: str) -> None:
        self.name, self._files = path, files
        self._position = self._size = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError("Cannot seek to before the start of the file.")
        self._position = position
        return position


class _Reader(_Stream):
    """Fetches the blocks that are read. The worker keeps them, since several passes read the same rows."""

    def __init__(self, files: ClientFiles, path: str) -> None:
        super().__init__(files, path)
        info = files.info(path)
        self._size, self._version = info["size"], (info["size"], info["mtime"], info["ino"])
        self._block_start, self._block = -1, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        within = self._position % BLOCK_BYTES
        if (start := self._position - within) != self._block_start:
            fetch = partial(self._files.cat_file, self.name, start, start + BLOCK_BYTES)
            self._block_start, self._block = start, self._files.remembered((self.name, self._version, start), fetch)
        content = memoryview(self._block)[within : within + len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


class _Writer(_Stream):
    def __init__(self, files: ClientFiles, path: str) -> None:
        super().__init__(files, path)
        files.pipe_file(path, b"")

    def writable(self) -> bool:
        return True

    def write(self, buffer: Any) -> int:
        content = bytes(memoryview(buffer)[:WRITTEN_AT_ONCE])
        self._files.write_at(self.name, self._position, content)
        self._position += len(content)
        self._size = max(self._size, self._position)
        return len(content)
