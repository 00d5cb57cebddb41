import numpy as np
import pytest

from softcount.evaluation.verdict import Circumstances, verdict
from softcount.methods.classification.cross_validation import HeldOut


def held_out(recalls, seed, rows=120):
    labels = np.arange(rows) % 3
    right = np.random.default_rng(seed).random(rows) < np.array(recalls)[labels]
    return HeldOut(np.eye(3)[labels], np.eye(3)[np.where(right, labels, (labels + 1) % 3)])


def found(**circumstances):
    return verdict(held_out([0.9, 0.8, 0.5], 0), held_out([0.45] * 3, 1), Circumstances(**circumstances), "abc")


def test_intervals_hold_the_truth_when_the_mix_is_as_doubtful_as_it_is_said_to_be():
    random, recalls, held = np.random.default_rng(0), np.array([0.95, 0.7, 0.3]), []
    covariance = np.cov(random.dirichlet([3, 3, 3], 2000).T)
    for seed in range(200):
        accuracy, pair = (
            random.dirichlet([3, 3, 3]) @ recalls,
            (held_out(recalls, seed), held_out([0.5] * 3, 999 - seed)),
        )
        doubting, sure = (verdict(*pair, Circumstances(np.full(3, 1 / 3), one), "abc") for one in (covariance, None))
        intervals = doubting["accuracy_interval"], np.add(doubting["gain_interval"], 0.5), sure["accuracy_interval"]
        held.append([low <= accuracy <= high for low, high in intervals])
    accuracy_held, gain_held, held_without_doubt = np.mean(held, axis=0)
    assert min(accuracy_held, gain_held) >= 0.92 > held_without_doubt


def test_smaller_folds_leave_room_for_a_better_final_model_and_a_smaller_gain():
    plain, smaller = found(), found(training_share=0.75)
    assert smaller["accuracy"] == plain["accuracy"]
    assert smaller["accuracy_interval"][1] > plain["accuracy_interval"][1]
    assert smaller["gain_interval"][0] < plain["gain_interval"][0]


def test_classes_that_cannot_be_tested_count_as_wrong():
    plain, tailed = found(), found(untested_share=0.25)
    assert tailed["accuracy"] == pytest.approx(0.75 * plain["accuracy"])
    assert tailed["accuracy_interval"][0] < tailed["accuracy"] < tailed["accuracy_interval"][1]


def test_rows_from_another_domain_cannot_show_a_gain():
    assert found()["gain_interval"][0] > 0 > found(disagreement=0.1)["gain_interval"][0]
