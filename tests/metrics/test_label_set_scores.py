import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from softcount.metrics.label_sets import label_set_comparison


def test_the_scores_are_scikit_learns_and_the_interval_holds_the_gain():
    random = np.random.default_rng(0)
    truth = random.random((200, 4)) < [0.5, 0.2, 0.1, 0.02]
    good, poor = (truth ^ (random.random(truth.shape) < noise) for noise in (0.05, 0.3))
    scores = label_set_comparison(truth, good, poor, "abcd")
    for average in ("micro", "macro"):
        assert scores[f"{average}_f1"] == pytest.approx(f1_score(truth, good, average=average))
        assert scores[f"baseline_{average}_f1"] == pytest.approx(f1_score(truth, poor, average=average))
    assert scores["exact_match"] == accuracy_score(truth, good)
    low, high = scores["gain_interval"]
    assert 0 < low < scores["micro_f1"] - scores["baseline_micro_f1"] < high
