"""A large table of whole numbers, most of them small, which travels at well under a byte a cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints

LARGE = 255  # A cell of at least this has the byte 255, and is sent in full after the bytes.


@dataclass(frozen=True)
class WholeNumbers:
    values: Floats | Ints  # never negative. Sums of floats cannot overflow, and stay whole

    def __add__(self, other: "WholeNumbers") -> "WholeNumbers":
        return WholeNumbers(self.values + other.values)

    def __reduce__(self) -> tuple[Any, ...]:
        small = np.minimum(self.values, LARGE, out=np.empty(self.values.shape, np.uint8), casting="unsafe")
        return _unpacked, (pa.compress(small, "zstd", asbytes=True), self.values[small == LARGE], small.shape)


def _unpacked(compressed: bytes, large: Floats, shape: tuple[int, int]) -> WholeNumbers:
    small = np.frombuffer(pa.decompress(compressed, shape[0] * shape[1], "zstd"), np.uint8).reshape(shape)
    values = small.astype(large.dtype)
    values[small == LARGE] = large
    return WholeNumbers(values)
