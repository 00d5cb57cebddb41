import numpy as np
import pytest

from softcount.models.counts import RowCounts
from softcount.models.sequences import Sequences, offsets_of


@pytest.mark.parametrize("seed", range(5))
def test_row_counts_add_like_whole_tables(seed):
    random = np.random.default_rng(seed)
    left, right = (
        RowCounts(np.sort(random.choice(20, size, replace=False)), random.random((size, 3))) for size in (seed * 3, 9)
    )
    np.testing.assert_array_equal((left + right).dense(20), left.dense(20) + right.dense(20))


def test_sequences_keep_tokens_and_take_rows():
    rows = Sequences(np.arange(6, dtype=np.int32), offsets_of(np.array([2, 0, 3, 1])))
    even, taken = rows.keep(rows.ids % 2 == 0), rows.take(np.array([2, 1, 0]))
    assert (even.ids.tolist(), even.lengths.tolist()) == ([0, 2, 4], [1, 0, 2, 0])
    assert (taken.ids.tolist(), taken.lengths.tolist()) == ([2, 3, 4, 0, 1], [3, 0, 2])
