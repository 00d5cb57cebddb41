"""A check row that was asked about only some labels says nothing of the others' shares."""

import numpy as np

from softcount.evaluation.check_rows import CheckRows


def test_the_complete_rows_stand_in_for_it_unless_they_are_few():
    drawn, cells = np.arange(5) < 4, np.zeros((5, 2))
    checks = CheckRows(np.arange(5), np.where(drawn, 30.0, 1), drawn, drawn, ("x", "y"), cells > 0, cells, 121)
    kept = checks.with_answers(np.array([True, False, True, True, False]))
    assert (kept.keys.tolist(), kept.weights.tolist(), len(kept.truth)) == ([0, 2, 3, 4], [40, 40, 40, 1], 4)
    assert checks.with_answers(np.arange(5) == 0) is None
