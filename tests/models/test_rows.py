"""Taking some of a shard's rows."""

import numpy as np
import pytest
from scipy import sparse

from softcount.models.rows import Rows


@pytest.mark.parametrize("seed", range(5))
def test_leaving_out_empty_rows_gives_what_scipy_gives_without_a_copy(seed):
    matrix = sparse.random_array((30, 4), density=0.2, format="csr", dtype=np.float32, rng=seed)
    rows = Rows(np.arange(30), {"words": matrix})
    some_empty = rows.filled | (np.random.default_rng(seed).random(30) < 0.3)
    for wanted in (rows.filled, some_empty, ~rows.filled, np.arange(30) % 2 == 0):
        np.testing.assert_array_equal(rows.take(wanted).matrices["words"].toarray(), matrix.toarray()[wanted])
    assert np.shares_memory(rows.take(rows.filled).matrices["words"].data, matrix.data)
