"""The wrappers in which values are kept on a worker, and in which values and errors travel."""

import pickle
import traceback
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import cloudpickle
from dask.sizeof import sizeof


@dataclass(frozen=True)
class Packed:
    """A pickled value."""

    content: bytes = field(repr=False)

    @staticmethod
    def of(value: object) -> "Packed":
        # Protocol 4 rebuilds arrays aligned and writable. Dask's own transport does not, and an unaligned array sums
        # to other bits, while a read-only one makes Numba compile a second version.
        return Packed(cloudpickle.dumps(value, protocol=4))

    def unpacked(self) -> Any:
        return pickle.loads(self.content)


@dataclass(frozen=True)
class Parcel:
    """A value with its size, so that Dask can spill it. It goes to disk as `Packed`, to keep its arrays aligned."""

    value: Any
    size: int

    @staticmethod
    def of(value: object) -> "Parcel":
        return Parcel(value, _size(value))

    def __sizeof__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked_parcel, (Packed.of(self.value), self.size)


class RemoteTraceback(Exception):
    """Shows where an error was raised in another process."""


@dataclass(frozen=True)
class Failure:
    """An error on its way to another process."""

    error: Packed
    trace: str

    @staticmethod
    def of(error: BaseException) -> "Failure":
        try:
            packed = Packed.of(error)
            packed.unpacked()
        except Exception:  # not every library's errors survive pickling
            packed = Packed.of(RuntimeError(repr(error)))
        return Failure(packed, "".join(traceback.format_exception(error)))

    def rebuilt(self) -> BaseException:
        error: BaseException = self.error.unpacked()
        error.__cause__ = RemoteTraceback(self.trace)
        return error


def _unpacked_parcel(packed: Packed, size: int) -> Parcel:
    return Parcel(packed.unpacked(), size)


def _size(value: Any) -> int:
    if is_dataclass(value):
        return sum(_size(getattr(value, one.name)) for one in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return int(sizeof(value))
