"""What runs inside a task, and the wrapping in which Dask holds and moves its result."""

import operator
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import lru_cache, reduce
from typing import Any

import cloudpickle
from dask.sizeof import sizeof
from threadpoolctl import ThreadpoolController


@dataclass(frozen=True)
class Parcel:
    """A value that Dask can size, and so spill, and that arrives as it left."""

    value: Any
    size: int

    def __sizeof__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (Packed.of(self.value), self.size)


@dataclass(frozen=True)
class Packed:
    """A value on its way to a worker."""

    content: bytes = field(repr=False)

    @staticmethod
    def of(value: object) -> "Packed":
        # Protocol 4 rebuilds arrays aligned and writable. Dask's own transport does not, and an unaligned array sums
        # to other bits, while a read-only one makes Numba compile a second version.
        return Packed(cloudpickle.dumps(value, protocol=4))

    def __dask_tokenize__(self) -> int:
        """Dask would name the graph by a digest of the bytes' repr, which takes longer than most passes."""
        return id(self)


def wrap(value: object) -> Parcel:
    return Parcel(value, _size(value))


def unpack(packed: Packed, size: int) -> Parcel:
    return Parcel(pickle.loads(packed.content), size)


def call(function: Parcel, number: int, *sources: Parcel) -> Parcel:
    """Run one shard's part of a pass."""
    return _run(function.value, number, *(source.value for source in sources))


def add(*parts: Parcel) -> Parcel:
    """Add one node of the tree, from left to right."""
    return _run(reduce, operator.add, [part.value for part in parts])


def _run(function: Callable[..., Any], *arguments: Any) -> Parcel:
    _thread_pools(len(sys.modules)).limit(limits=1)  # BLAS gives other bits on two threads than on one
    return wrap(function(*arguments))


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, so look again only when an import may have brought a new one."""
    return ThreadpoolController()


def _size(value: Any) -> int:
    if is_dataclass(value):
        return sum(_size(getattr(value, one.name)) for one in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return int(sizeof(value))
