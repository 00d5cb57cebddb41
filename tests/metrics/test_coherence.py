import numpy as np
import pytest

from softcount.metrics.coherence import co_occurrences, distinct_share, npmi


def test_npmi_of_words_that_never_part_are_independent_or_never_meet():
    rows = [[0, 1, 2, 2], [0, 1], [2, 3], [3]]
    top = np.array([[0, 1], [0, 2], [0, 3], [0, 4]])
    together = co_occurrences(np.concatenate(rows), np.array([0, 4, 6, 8, 9]), top)
    assert npmi(together, len(rows)) == pytest.approx([1, 0, -1, -1])
    assert distinct_share(top) == 5 / 8
