import numpy as np
import pytest

from softcount.models.multi_label import thresholds
from softcount.models.multi_label.scorer import rivals

PROBABILITIES = np.random.default_rng(0).beta([0.2, 0.2, 0.3], [0.2, 0.5, 12], (3000, 3))  # the last label is rare


def test_for_micro_f1_alone_the_threshold_is_the_best_cut_of_all(monkeypatch):
    monkeypatch.setattr(thresholds, "MACRO_WEIGHT", 0)
    ranked = np.sort(PROBABILITIES, axis=None)[::-1]
    expected_f1 = 2 * np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + ranked.sum())
    assert thresholds.best_thresholds(PROBABILITIES) == pytest.approx(ranked[expected_f1.argmax()], abs=2e-3)


def test_a_rare_label_gets_a_threshold_that_some_rows_reach():
    common, _, rare = thresholds.best_thresholds(PROBABILITIES)
    assert np.mean(PROBABILITIES[:, 2] >= common) < 0.001 < 0.01 < np.mean(PROBABILITIES[:, 2] >= rare)


def test_a_labels_rival_is_the_best_of_the_others():
    assert rivals(np.array([[1.0, 3, 2], [5, 5, 0]])).tolist() == [[3, 2, 3], [5, 5, 5]]
