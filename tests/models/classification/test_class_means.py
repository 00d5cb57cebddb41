import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from softcount.models.classification.class_means import ClassMeans

SKEWED, EVEN = np.array([0.7, 0.2, 0.1]), np.full(3, 1 / 3)


def means(rows, seed=0, shift=0):
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(3), rows)
    known, corpus = (
        2 * np.eye(3, 20)[one] + random.normal(size=(len(one), 20))
        for one in (labels, random.choice(3, 1000, p=SKEWED))
    )
    return ClassMeans.of(known + shift * (np.arange(20) >= 10), labels, 3, corpus)


@pytest.mark.parametrize("rows", [10, 500])
def test_another_domain_is_told_from_another_mix(rows):
    assert not means(rows).are_foreign()
    assert means(rows, shift=2).are_foreign()


@pytest.mark.parametrize("seed", range(5))
def test_the_true_mix_is_accepted_and_a_false_one_is_not(seed):
    found = means(60, seed)
    assert found.could_mix_as(SKEWED)
    assert not found.could_mix_as(EVEN)
    assert found.nearness().argmax() == 0


def test_rare_terms_that_only_the_labelled_rows_keep_do_not_make_them_foreign():
    random = np.random.default_rng(0)
    common = sparse.csr_array(random.poisson(0.3, (1000, 20)).astype(float))
    rows = normalize(sparse.hstack([common, 3 * sparse.eye_array(1000, 400)], "csr"))
    found = ClassMeans.of(rows[:400], np.arange(400) % 2, 2, rows[400:])
    assert not found.are_foreign()
    assert found.could_mix_as(np.full(2, 0.5))
