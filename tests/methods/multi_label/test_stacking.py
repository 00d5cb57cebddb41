import numpy as np
import pytest

from softcount.methods.multi_label.problem import LabelledSets, folds_of
from softcount.methods.multi_label.stacking import Evidence, Stack
from softcount.models.multi_label.scorer import sigmoid
from softcount.models.rows import Rows


def test_stacking_recovers_the_weights_that_made_the_labels():
    random = np.random.default_rng(0)
    evidence = Evidence(random.normal(0, 0.3, (2, 2000, 10)), random.uniform(0.01, 0.4, 10))
    true = Stack(np.array([6.0, 0]), rate_weight=0.8, bias=-1)
    fitted = Stack.fitted(evidence, random.random((2000, 10)) < sigmoid(true.log_odds(evidence)), np.ones(2))
    assert fitted.weights == pytest.approx(true.weights, abs=0.3)
    assert np.abs(sigmoid(fitted.log_odds(evidence)) - sigmoid(true.log_odds(evidence))).mean() < 0.01


def test_repeats_share_a_fold_and_are_held_out_once():
    labelled = LabelledSets(Rows(np.arange(24), {}), np.eye(3)[np.arange(24) % 3], np.ones(24))
    folds = folds_of(labelled, np.arange(24) % 12, 4, seed=0)
    assert sorted(np.concatenate([fold.held_out.rows.numbers for fold in folds])) == list(range(12))
    for fold in folds:
        assert not set(fold.held_out.rows.numbers % 12) & set(fold.training.rows.numbers % 12)
        assert fold.held_out.present.sum(axis=0).tolist() == [1, 1, 1]
