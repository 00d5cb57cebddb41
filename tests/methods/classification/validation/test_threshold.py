import numpy as np
import pytest
from scipy.stats import binomtest

from softcount.methods.classification.validation.threshold import PrecisionCurve, fewest_rows


def curve(confidence, right):
    return PrecisionCurve.of(confidence, right, np.ones(len(right)), np.ones(len(right), bool))


def test_rows_of_equal_confidence_go_together_and_the_bound_is_clopper_and_pearsons():
    found = curve(np.full(50, 0.7), np.arange(50) < 46)
    assert found.thresholds.tolist() == [0.7]
    assert found.bounds()[0] == pytest.approx(binomtest(46, 50, alternative="greater").proportion_ci(0.9).low)


def test_the_promise_is_kept_about_nine_times_in_ten():
    """Confidence is uniform and calibrated, so a threshold t has a true precision of (1 + t) / 2."""
    random, precisions = np.random.default_rng(0), []
    for _ in range(300):
        confidence = random.random(300)
        found = curve(confidence, random.random(300) < confidence)
        if (chosen := found.lowest_reaching(0.8)) is not None:
            precisions.append((1 + found.thresholds[chosen]) / 2)
    assert len(precisions) > 280
    assert 0.87 < np.mean(np.array(precisions) >= 0.8) < 0.98


def test_as_many_more_rows_as_it_asks_for_are_enough():
    few = curve(np.linspace(0.5, 1, 10), np.ones(10, bool))
    assert few.lowest_reaching(0.9) is None
    size = 10 + few.more_rows_for(0.9)
    assert fewest_rows(0.9) <= size <= 1.1 * fewest_rows(0.9)
    assert curve(np.linspace(0.5, 1, size), np.ones(size, bool)).lowest_reaching(0.9) == size - 1
    assert curve(np.linspace(0.5, 1, 100), np.arange(100) % 2 == 0).more_rows_for(0.9) is None
