import numpy as np
import pytest
import toy
from scipy import sparse
from sklearn.linear_model import Ridge

from softcount.models.classification import kernel_ridge
from softcount.models.classification.kernel_ridge import BALANCE, KernelRidge
from softcount.models.classification.linear import MARGIN_NATS

VARIANCES = np.full(90, 0.05, np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_it_is_ridge_regression_on_the_terms_and_the_features_that_a_factor_gives(seed):
    random = np.random.default_rng(seed)
    matrix, labels = toy.counts(60, seed)
    labels[:20], weights = 0, random.uniform(0.5, 2, 60)
    factor = sparse.csr_array((0.2 * (random.random((70, 30)) < 0.1)).astype(np.float32))
    model = KernelRidge(VARIANCES, (factor,)).fit(matrix[:40], np.eye(3)[labels[:40]] * weights[:40, None])

    plain = np.hstack([matrix.toarray() * np.sqrt(VARIANCES), (matrix[:, :70] @ factor).toarray(), np.ones((60, 1))])
    totals = np.bincount(labels[:40], weights[:40])
    balanced = weights[:40] * (totals.mean() / totals[labels[:40]]) ** BALANCE
    oracle = Ridge(fit_intercept=False).fit(plain[:40], np.eye(3)[labels[:40]] - 1 / 3, sample_weight=balanced)
    np.testing.assert_allclose(model.scores(matrix) / MARGIN_NATS, oracle.predict(plain), atol=0.01)


def test_factorising_gives_what_conjugate_gradients_do(monkeypatch):
    random = np.random.default_rng(0)
    matrix = sparse.random_array((200, 90), density=0.09, format="csr", dtype=np.float32, rng=random)
    matrix, targets = sparse.vstack([matrix, matrix[:5]], "csr"), np.eye(40)[np.arange(205) % 40]
    factors = matrix[:70, :30] / 5, random.normal(0, 0.1, (50, 4)).astype(np.float32)
    ridge = KernelRidge(VARIANCES, factors, matrix[:40])
    factorised = ridge.fit(matrix, targets).scores(matrix)
    monkeypatch.setattr(kernel_ridge, "FACTORISED_ROWS", 0)
    np.testing.assert_allclose(factorised, ridge.fit(matrix, targets).scores(matrix), atol=0.01)


def test_coordinate_descent_comes_close_to_conjugate_gradients(monkeypatch):
    matrix, labels = toy.counts(400)
    ridge, targets = KernelRidge(VARIANCES / 5), np.eye(3)[labels]
    exact = ridge.fit(matrix, targets).scores(matrix)
    monkeypatch.setattr(kernel_ridge, "FACTORISED_ROWS", 0)
    monkeypatch.setattr(kernel_ridge, "MANY_CELLS", 0)
    assert 0 < np.std(ridge.fit(matrix, targets).scores(matrix) - exact) < 0.1 * np.std(exact)


def test_a_name_gives_weight_to_a_word_that_no_labelled_row_has():
    terms = sparse.eye_array(4, format="csr", dtype=np.float32)
    model = KernelRidge(np.ones(4, np.float32), names=terms[2:]).fit(terms[:2], np.eye(2))
    assert model.scores(terms).argmax(axis=1).tolist() == [0, 1, 0, 1]


def test_rows_of_no_weight_and_classes_with_no_rows_change_nothing_for_the_others():
    matrix, labels = toy.counts(30)
    targets = np.eye(4)[labels] * (np.arange(30) < 21)[:, None]
    scores = KernelRidge(VARIANCES).fit(matrix, targets).scores(matrix)
    np.testing.assert_allclose(scores, KernelRidge(VARIANCES).fit(matrix[:21], targets[:21]).scores(matrix))
    np.testing.assert_array_equal(scores[:21].argmax(axis=1), labels[:21])
