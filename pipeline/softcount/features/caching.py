"""Caching a large corpus's sparse matrices in six bytes for each value, where SciPy takes eight."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards

S = TypeVar("S")

MANY_SHARDS = 32  # With fewer, the memory that is saved is not worth a copy of the columns in every pass.
NEAR = np.iinfo(np.uint16).max
MOST_FAR = 0.1  # of a matrix's values. A far one takes twelve more bytes, so beyond this share little is saved


def compactly_cached(shards: Shards[S], name: str) -> Shards[S]:
    """Like `Shards.cache`, for shards that are sparse matrices, or dataclasses that hold some."""
    if len(shards) <= MANY_SHARDS:
        return shards.cache(name)
    return shards.map(_with_matrices, _narrowed).cache(name).map(_with_matrices, _widened)


@dataclass(frozen=True)
class NarrowMatrix:
    """A CSR matrix with 16 bits for the number of a column. Common terms have low numbers, so few need more."""

    values: Floats
    columns: Ints  # uint16, and wrong at the far places
    starts: Ints
    width: int
    far_places: Ints  # among the values
    far_columns: Ints


def _narrowed(matrix: Any) -> Any:
    far = np.flatnonzero(matrix.indices > NEAR)
    if len(far) > MOST_FAR * matrix.nnz:
        return matrix
    columns = matrix.indices.astype(np.uint16)
    return NarrowMatrix(matrix.data, columns, matrix.indptr, matrix.shape[1], far, matrix.indices[far])


def _widened(matrix: Any) -> Any:
    if not isinstance(matrix, NarrowMatrix):
        return matrix
    columns = matrix.columns.astype(matrix.far_columns.dtype)
    columns[matrix.far_places] = matrix.far_columns
    return sparse.csr_array((matrix.values, columns, matrix.starts), (len(matrix.starts) - 1, matrix.width))


def _with_matrices(shard: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of the shard in which `change` has been applied to every sparse matrix."""
    if isinstance(shard, sparse.csr_array | NarrowMatrix):
        return change(shard)
    if isinstance(shard, dict):
        return {name: _with_matrices(part, change) for name, part in shard.items()}
    if is_dataclass(shard) and not isinstance(shard, type):
        return replace(shard, **{one.name: _with_matrices(getattr(shard, one.name), change) for one in fields(shard)})
    return shard
