"""A shard that is written to a worker's disk once, and mapped into memory whenever a task reads it."""

import mmap
import os
import pickle
import weakref
from contextlib import suppress
from tempfile import mkstemp
from typing import Any

import cloudpickle

ALIGNMENT = 64  # bytes; an unaligned array sums to other bits


class ShardFile:
    """The file holds a pickle and then each array's bytes, so reading copies none. It is removed with this object."""

    def __init__(self, shard: object, folder: str) -> None:
        arrays: list[pickle.PickleBuffer] = []
        pickled = cloudpickle.dumps(shard, protocol=5, buffer_callback=arrays.append)
        descriptor, self.path = mkstemp(prefix="shard-", dir=folder)
        weakref.finalize(self, _remove, self.path)
        self._parts: list[slice] = []
        with open(descriptor, "wb") as stream:
            for part in (pickled, *(array.raw() for array in arrays)):
                stream.write(bytes(-stream.tell() % ALIGNMENT))
                self._parts.append(slice(stream.tell(), stream.tell() + len(part)))
                stream.write(part)

    def mapped(self) -> Any:
        """The shard. Its pages count as this process's memory only for as long as its arrays are in use."""
        with open(self.path, "rb") as stream:
            # The arrays must be writable, or Numba would compile its kernels again. A write would not reach the file.
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
        pickled, *arrays = (content[part] for part in self._parts)
        return pickle.loads(pickled, buffers=arrays)


def _remove(path: str) -> None:
    with suppress(OSError):  # Dask removes the whole folder when the worker closes, and may have done so
        os.remove(path)
