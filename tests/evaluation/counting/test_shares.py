"""The estimator of shares, on simulated probabilities whose truth is known."""

import numpy as np
import pytest
from scipy.special import softmax

from softcount.evaluation.counting.changes import REST, real_changes
from softcount.evaluation.counting.leverage import RIDGE, group_leverage
from softcount.evaluation.counting.recalibration import Recalibration
from softcount.evaluation.counting.shares import GroupSums, Sample, estimate_shares


def simulated(mixes, rows, seed, bias=0.0):
    """Each row's group, truth and probabilities, from a classifier that knows nothing of the groups' mixes."""
    random, mixes = np.random.default_rng(seed), np.array(mixes)
    groups = np.arange(rows) % len(mixes)
    labels = (np.log(mixes[groups]) + random.gumbel(size=(rows, mixes.shape[1]))).argmax(axis=1)
    truth = labels[:, None] == np.arange(mixes.shape[1])
    scores = 1.5 * (1.5 * truth + random.normal(size=truth.shape)) + np.log(mixes.mean(axis=0)) + bias
    return groups, truth, softmax(scores, axis=1)


def estimated(groups, truth, probabilities, chances, seed=0):
    """The estimate from rows that are drawn with these chances, and the true shares."""
    drawn, size = np.random.default_rng(seed).random(len(groups)) < chances, groups.max() + 1
    weights = 1 / np.broadcast_to(chances, len(groups))[drawn]
    scaled = Recalibration.of(truth[drawn], probabilities[drawn], weights).applied(probabilities)
    sample = Sample(truth[drawn], scaled[drawn], weights, groups[drawn])
    return estimate_shares(GroupSums.of(scaled, groups, size), sample), GroupSums.of(1.0 * truth, groups, size).means


def holds(shares, true):
    return (shares.low <= true + 1e-6) & (true - 1e-6 <= shares.high)


def test_for_one_group_it_is_the_regression_estimator_with_its_textbook_interval():
    groups, truth, probabilities = simulated([[0.7, 0.3]], 200_000, 0)
    drawn = np.random.default_rng(0).random(len(groups)) < 0.01
    residuals = (truth - probabilities)[drawn, 1]
    shares, _ = estimated(groups, truth, probabilities, 0.01)
    assert shares.share[0, 1] == pytest.approx(probabilities[:, 1].mean() + residuals.mean(), abs=0.002)
    width = 2 * 1.96 * residuals.std() / np.sqrt(drawn.sum())
    assert shares.high[0, 1] - shares.low[0, 1] == pytest.approx(width, rel=0.1)


def test_a_biased_classifiers_flattened_rise_is_restored_and_the_intervals_hold():
    mixes = [[0.6 - rare, 0.4, rare] for rare in np.linspace(0.05, 0.25, 6)]
    results = [estimated(*simulated(mixes, 12_000, seed, np.array([0, 0, 1.0])), 0.04, seed) for seed in range(12)]
    rises = [shares.share[-1, 2] - shares.share[0, 2] for shares, _ in results]
    _, _, probabilities = simulated(mixes, 12_000, 0, np.array([0, 0, 1.0]))
    assert probabilities[5::6, 2].mean() - probabilities[::6, 2].mean() < 0.12
    assert np.mean(rises) == pytest.approx(0.2, abs=0.035)
    assert np.mean([holds(*result) for result in results]) > 0.9
    np.testing.assert_allclose(results[0][0].share.sum(axis=1), 1)


def test_unequal_chances_are_weighted_out():
    groups, truth, probabilities = simulated([[0.8, 0.2]], 100_000, 1)
    shares, true = estimated(groups, truth, probabilities, np.where(truth[:, 1], 0.04, 0.01))
    assert shares.share == pytest.approx(true, abs=0.02)


def test_groups_with_few_check_rows_or_none_and_a_class_that_none_has_get_wide_intervals():
    groups, truth, probabilities = simulated([[0.5, 0.497, 0.003]] * 3, 9000, 2)
    shares, true = estimated(groups, truth, probabilities, np.array([0.06, 0.002, 1e-9])[groups] * ~truth[:, 2] + 1e-12)
    widths = (shares.high - shares.low)[:, 0]
    assert widths[0] < min(widths[1:])
    assert holds(shares, true).all()


def test_a_group_that_differs_where_the_classifier_cannot_see_is_found_and_no_other_is():
    groups, truth, probabilities = simulated([[0.8, 0.2]] * 8, 16_000, 3)
    rows, pairs = np.bincount(groups), np.array([(REST, group) for group in range(8)])
    assert real_changes(estimated(groups, truth, probabilities, 0.04)[0], rows, pairs, np.array([1])) == ([], 8)
    truth[:10_000:8] = [False, True]
    results = [estimated(groups, truth, probabilities, 0.04, seed) for seed in range(10)]
    assert sum(holds(*result)[0, 1] for result in results) >= 8
    assert all(real_changes(shares, rows, pairs, np.array([1]))[0][0].after == 0 for shares, _ in results)


def test_leverage_is_what_refitting_a_ridge_without_each_row_gives():
    random, groups = np.random.default_rng(0), np.arange(60) % 3
    features = np.column_stack([0.15 * (groups == 0), random.normal(size=(60, 40)) / 6])
    features /= np.sqrt(np.mean(np.sum(features**2, axis=1)))
    kernel, own = features @ features.T + 1, []
    for row in np.flatnonzero(groups == 0):
        rest = np.arange(60) != row
        own.append(kernel[row, rest] @ np.linalg.solve(kernel[rest][:, rest] + RIDGE * np.eye(59), groups[rest] == 0))
    leverage = group_leverage(features, groups, 4)
    assert leverage[0] == pytest.approx((np.mean(own) - 19 / 59) / (1 - 19 / 59))
    assert leverage[0] > 2 * leverage[1]
    assert leverage[3] == 0


def test_a_sure_classifier_that_no_check_row_contradicts_does_not_collapse_the_intervals():
    groups, truth, _ = simulated([[0.5, 0.5]] * 3, 9000, 4)
    shares, _ = estimated(groups, truth, truth.clip(1e-5, 1 - 1e-5), np.array([0.02, 0.02, 1e-9])[groups])
    widths = (shares.high - shares.low)[:, 0]
    assert widths[0] > 3 / 60  # the rule of three
    assert widths[2] > 0.2
