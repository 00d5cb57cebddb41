import numpy as np
import pytest

from softcount.metrics.label_sets import label_set_comparison
from softcount.metrics.repeats import effective_rows
from softcount.metrics.significance import comparison, weighted_accuracy
from softcount.metrics.spans import paired_bootstrap

COPIES = np.tile(np.arange(20), 15)


def test_a_group_keeps_its_weight_but_is_one_piece_of_evidence():
    assert effective_rows(np.ones(300), COPIES) == 20
    assert effective_rows(np.ones(4), np.array([7, 7, 7, 2])) == 4**2 / (3**2 + 1)
    assert weighted_accuracy(np.array([True, True, True, False]), np.ones(4), np.array([7, 7, 7, 2]))[0] == 0.75


def test_copies_add_no_certainty_to_a_bootstrap_and_distinct_rows_lose_none():
    random = np.random.default_rng(0)
    sets, counts = random.random((3, 20, 4)) < 0.4, np.sort(random.integers(4, size=(2, 20, 3)))
    for groups, rows in ((COPIES, COPIES), (random.permutation(20), np.arange(20))):
        assert paired_bootstrap(*counts[:, rows], groups) == paired_bootstrap(*counts)
        found, once = label_set_comparison(*sets[:, rows], "abcd", groups), label_set_comparison(*sets, "abcd")
        for key in ("micro_f1_interval", "gain_interval"):
            assert found[key] == pytest.approx(once[key])


def test_one_much_repeated_row_is_no_evidence_of_a_gain():
    groups = np.maximum(np.arange(1000), 31)
    found = comparison(np.ones(1000, bool), groups != 31, groups=groups)
    assert found["p_value"] == 1
    assert found["gain_interval"][0] < 0


def test_intervals_hold_the_truth_when_groups_are_of_very_unequal_size():
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        groups = np.repeat(np.arange(100), np.minimum(random.zipf(2, 100), 50))
        right, rival = (random.random(100)[groups] < chance for chance in (0.8, 0.7))
        low, high = weighted_accuracy(right, np.ones(len(right)), groups)[1]
        least, most = comparison(right, rival, groups=groups)["gain_interval"]
        held.append([low <= 0.8 <= high, least <= 0.1 <= most])
    assert np.mean(held, axis=0).min() >= 0.93
