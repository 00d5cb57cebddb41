import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score

from softcount.metrics.labels import calibration_error, label_scores
from softcount.metrics.significance import gain_interval, mcnemar, wilson_interval


def test_scores_are_scikit_learns_and_no_answer_is_a_wrong_one():
    random = np.random.default_rng(0)
    truth, predicted = random.integers(0, 3, 200), random.integers(-1, 4, 200)
    scores = label_scores(truth, predicted, random.random(200), list("abcde"))
    assert scores["accuracy"] == accuracy_score(truth, predicted)
    assert scores["macro_f1"] == pytest.approx(f1_score(truth, predicted, labels=range(4), average="macro"))
    assert scores["unanswered"] == np.sum(predicted < 0)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.arange(100) < 60, np.full(100, 0.95)) == pytest.approx(0.35)


def test_the_interval_and_the_paired_test_are_scipys():
    assert wilson_interval(0.8, 40) == pytest.approx(binomtest(32, 40).proportion_ci(method="wilson"), abs=1e-6)
    rows = np.arange(50)
    assert mcnemar(rows < 30, (rows > 11) & (rows < 33)) == pytest.approx(binomtest(3, 15).pvalue)


def test_the_gains_interval_covers_the_true_gain_about_as_often_as_it_claims():
    draws = np.random.default_rng(0).random((1000, 2, 80))
    intervals = np.array([gain_interval(ours < 0.8, theirs < 0.7) for ours, theirs in draws])
    assert 0.93 < np.mean((intervals[:, 0] < 0.1) & (intervals[:, 1] > 0.1)) < 0.98
