"""A large corpus's cache gives back exactly what it was given."""

import numpy as np
import pytest
from scipy import sparse

from softcount.engine.shards import Shards
from softcount.features.caching import MANY_SHARDS, NarrowMatrix, _narrowed, compactly_cached
from softcount.models.rows import Rows


def matrix_of(width, seed=0, rows=40):
    return sparse.random_array((rows, width), density=50 / width, format="csr", dtype=np.float32, rng=seed)


@pytest.mark.parametrize("width", [100, 65_536, 68_000, 200_000])
def test_rows_come_back_unchanged(width):
    shards = [
        Rows(np.arange(size), {"words": matrix_of(width, size, size), "lsa": np.full((size, 3), size)})
        for size in range(MANY_SHARDS + 1)
    ]
    cached = compactly_cached(Shards.here(*shards), "encode").gather("", lambda rows: rows)
    for given, found in zip(shards, cached, strict=True):
        np.testing.assert_array_equal(found.matrices["lsa"], given.matrices["lsa"])
        assert found.matrices["words"].shape == given.matrices["words"].shape
        for part in ("data", "indices", "indptr"):
            expected = getattr(given.matrices["words"], part)
            np.testing.assert_array_equal(getattr(found.matrices["words"], part), expected, strict=True)


def test_only_a_matrix_with_few_far_columns_is_narrowed():
    narrow = _narrowed(matrix_of(68_000))
    assert isinstance(narrow, NarrowMatrix)
    assert narrow.columns.itemsize == 2
    assert len(narrow.far_places)
    assert isinstance(_narrowed(matrix_of(200_000)), sparse.csr_array)
