"""The functions that run as Dask tasks, and the wrappers in which their arguments and results travel."""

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

from softcount.engine.dask_internals import TokenisedByIdentity


@dataclass(frozen=True)
class Parcel:
    """A task's result with its size, so that Dask can spill it. It is sent as `Packed`, to keep its arrays aligned."""

    value: Any
    size: int

    def __sizeof__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, (Packed.of(self.value), self.size)


@dataclass(frozen=True)
class Packed(TokenisedByIdentity):
    """A pickled value, for sending between the client and the workers."""

    content: bytes = field(repr=False)

    @staticmethod
    def of(value: object) -> "Packed":
        # Protocol 4 rebuilds arrays aligned and writable. Dask's own transport does not, and an unaligned array sums
        # to other bits, while a read-only one makes Numba compile a second version.
        return Packed(cloudpickle.dumps(value, protocol=4))


def wrap(value: object) -> Parcel:
    return Parcel(value, _size(value))


def unpack(packed: Packed, size: int) -> Parcel:
    return Parcel(pickle.loads(packed.content), size)


def call(function: Parcel, number: int, *sources: Parcel) -> Parcel:
    """Run one shard's part of a pass."""
    return _run(function.value, number, *(source.value for source in sources))


def add(*parts: Parcel) -> Parcel:
    """Add up some shards' results, or partial sums of them, from left to right."""
    return _run(reduce, operator.add, [part.value for part in parts])


def _run(function: Callable[..., Any], *arguments: Any) -> Parcel:
    _thread_pools(len(sys.modules)).limit(limits=1)  # BLAS gives other bits on two threads than on one
    return wrap(function(*arguments))


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The process's BLAS and OpenMP pools. The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


def _size(value: Any) -> int:
    if is_dataclass(value):
        return sum(_size(getattr(value, one.name)) for one in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return int(sizeof(value))
