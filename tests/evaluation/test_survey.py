import numpy as np
import pytest
from scipy.stats import binomtest

from softcount.evaluation.survey import Ratio, Survey


@pytest.mark.parametrize(("right", "rows"), [(0, 1), (3, 3), (7, 20), (199, 200)])
def test_equal_weights_give_the_exact_binomial_interval(right, rows):
    weights = np.full(rows, 37.0)
    interval = Survey(weights, weights).interval(Ratio(np.arange(rows) < right, np.ones(rows)))
    assert interval == pytest.approx(tuple(binomtest(right, rows).proportion_ci()), abs=1e-6)


def test_recall_is_in_its_interval_though_the_missed_rows_are_seldom_drawn():
    random, held = np.random.default_rng(0), []
    given = np.arange(2000) < 60
    true = np.where(given, np.arange(2000) < 40, np.arange(2000) % 50 == 0)
    chances = np.where(given, 0.5 / 60, 0.5 / 1940)
    for _ in range(200):
        rows = random.choice(2000, 40, p=chances)
        survey = Survey(1 / chances[rows], 1 / chances[rows])
        low, high = survey.of_class(true[rows], given[rows], (true & given)[rows])["recall_interval"]
        held.append(low <= 40 / true.sum() <= high)
    assert np.mean(held) >= 0.95


def test_repeats_are_one_piece_of_evidence_and_no_evidence_says_nothing():
    right, ones = np.arange(40) % 10 < 8, np.ones(40)
    low, high = Survey(ones, ones).interval(Ratio(right, ones))
    wider = Survey(ones, ones, np.arange(40) % 10).interval(Ratio(right, ones))
    assert wider[0] < low < high < wider[1]
    assert Survey(ones, 1.0 * ~right).interval(Ratio(right, right)) == (0, 1)


def test_models_that_agree_on_few_rows_may_still_differ():
    ones = np.ones(20)
    low, high = Survey(ones, ones).gain(Ratio(ones, ones), Ratio(ones, ones))["gain_interval"]
    assert low < -0.05 < 0.05 < high
