"""The wrappers in which values are kept on a worker, and in which they travel."""

import pickle
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import cloudpickle
from dask.sizeof import sizeof
from scipy.sparse import sparray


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

    def __sizeof__(self) -> int:
        return len(self.content)

    def __dask_tokenize__(self) -> int:
        """Dask would hash the content, at 14 ms a megabyte, to name a graph whose keys are unique already."""
        return len(self.content)


@dataclass(frozen=True)
class Parcel:
    """A task's result with its size, which Dask cannot tell of a dataclass. It travels and spills as `Packed`."""

    value: Any
    size: int

    @staticmethod
    def of(value: object) -> "Parcel":
        return Parcel(value, size_of(value))

    @staticmethod
    def opened(packed: Packed, size: int) -> "Parcel":
        return Parcel(packed.unpacked(), size)

    def __sizeof__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel.opened, (Packed.of(self.value), self.size)


def size_of(value: Any) -> int:
    if is_dataclass(value):
        return sum(size_of(getattr(value, one.name)) for one in fields(value))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, sparray):  # The oldest Dask that we admit takes one for a few bytes.
        return size_of(vars(value))
    return int(sizeof(value))
