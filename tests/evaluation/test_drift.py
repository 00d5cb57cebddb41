"""Telling new rows from those of an earlier corpus."""

import numpy as np
import pytest
import toy

from softcount.evaluation.drift import Moments, drift

MATRIX, LABELS = toy.counts(9000, classes=5, terms=400, length=20)
OLD, FRESH, NEW = MATRIX[:3000][LABELS[:3000] > 0], MATRIX[3000:][LABELS[3000:] > 0], MATRIX[3000:][LABELS[3000:] == 0]


@pytest.mark.parametrize("rows", [0, 1, 40, 400, 4800])
def test_fresh_rows_of_the_same_kind_are_no_drift(rows):
    assert not drift(Moments.of(OLD), FRESH[:rows]).is_real
    assert not drift(Moments.of(FRESH[:rows]), OLD).is_real


def test_a_fifth_in_a_new_class_is_and_its_features_have_risen_most():
    found = drift(Moments.of(OLD), MATRIX[3000:5000])
    assert found.is_real
    assert found.size < np.sqrt(0.2 / 0.8)
    assert (np.argsort(-found.rises)[:5] % 5 == 0).all()


def test_a_difference_that_is_sure_but_small_does_not_count():
    random = np.random.default_rng(0)
    found = drift(Moments.of(random.normal(size=(50_000, 3))), random.normal(0.04, size=(50_000, 3)))
    assert found.significance > 4
    assert not found.is_real
