"""Names for the array types. Docstrings and comments give the shapes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]

Matrix: TypeAlias = Any
"""Rows by features, float32: a SciPy CSR array or a dense NumPy one."""
