import numpy as np
import pytest
from scipy.stats import binomtest

from softcount.evaluation.threshold import Thresholds, fewest_rows

RISK = 0.1


def in_order(groups):
    """The first group is the surest."""
    return Thresholds.of(-groups.astype(float), np.ones(len(groups)), groups, 0.9)


def curve(right, groups=None):
    return in_order(np.arange(len(right)) if groups is None else groups).tested(right, 0.9, RISK)


def test_rows_of_equal_confidence_go_together_and_one_bound_is_clopper_and_pearsons():
    found = Thresholds.of(np.full(50, 0.7), np.ones(50), np.arange(50), 0.9).tested(np.arange(50) < 46, 0.9, RISK)
    assert found.thresholds.tolist() == [0.7]
    assert found.bounds[0] == pytest.approx(binomtest(46, 50, alternative="greater").proportion_ci(0.9).low)


@pytest.mark.parametrize("size", [60, 1000])
def test_the_promise_fails_in_at_most_one_draw_in_ten_on_flat_and_steep_curves(size):
    """Testing each threshold at 90% fails on the flat curve far more often, and the more so with more rows."""
    random, thresholds, places = np.random.default_rng(0), in_order(np.arange(size)), np.linspace(0, 1, size)
    for chances, draws in ((np.full(size, 0.899), 500), (1 - 0.9 * places**3, 100)):
        truth = (np.cumsum(chances) / np.arange(1, size + 1))[-thresholds.values.astype(int)]
        chosen = [thresholds.tested(random.random(size) < chances, 0.9, RISK).chosen for _ in range(draws)]
        assert np.mean([at is not None and truth[at] < 0.9 for at in chosen]) <= RISK
    assert np.mean([at is not None for at in chosen]) > 0.5


def test_mistakes_among_the_surest_rows_do_not_end_the_search():
    found = curve((np.arange(300) >= 4) & (np.arange(300) < 240))
    assert 240 <= found.accepted[found.chosen] <= 255
    assert np.flatnonzero(found.bounds >= 0.9)[-1] == found.chosen


def test_copies_of_twenty_rows_show_no_more_than_the_twenty():
    once, often = curve(np.ones(20, bool)), curve(np.ones(300, bool), np.repeat(np.arange(20), 15))
    assert often.chosen is None
    assert often.bounds == pytest.approx(once.bounds)


def test_as_many_rows_as_it_asks_for_are_enough():
    few, fewest = curve(np.ones(10, bool)), fewest_rows(0.9, RISK)
    assert curve(np.ones(fewest - 1, bool)).chosen is None
    for size in (fewest, round(10 * few.growth_for(0.9, RISK))):
        assert curve(np.ones(size, bool)).chosen == size - 1 < 40
    assert curve(np.arange(100) % 2 == 0).growth_for(0.9, RISK) is None
