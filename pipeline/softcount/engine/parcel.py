"""What runs inside a task, and the wrapping in which Dask holds and moves its result."""

import operator
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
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
        return unpack, (pack(self.value), self.size)


def wrap(value: object) -> Parcel:
    return Parcel(value, _size(value))


def pack(value: object) -> bytes:
    # Protocol 4 rebuilds arrays aligned and writable. Dask's own transport does not, and an unaligned array sums
    # to other bits, while a read-only one makes Numba compile a second version.
    packed: bytes = cloudpickle.dumps(value, protocol=4)
    return packed


def unpack(packed: bytes, size: int) -> Parcel:
    return Parcel(pickle.loads(packed), size)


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
        return sum(_size(getattr(value, field.name)) for field in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return int(sizeof(value))
