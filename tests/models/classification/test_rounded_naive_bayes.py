"""The rounded, single-precision form of Naive Bayes EM, against the exact one."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from softcount.models.classification.naive_bayes import Mixture, NaiveBayes
from softcount.models.classification.rounded_naive_bayes import COUNT_STEP, LOG_STEP, RoundedCounts, RoundedMixture
from softcount.models.classification.soft_totals import soft_totals
from softcount.models.whole_numbers import WholeNumbers

ROWS, TERMS, CLASSES = 300, 90, 41


def rows_and_model(seed, spread=1.0):
    random = np.random.default_rng(seed)
    matrix = sparse.random_array((ROWS, TERMS), density=0.04, format="csr", dtype=np.float32, rng=random)
    return matrix, Mixture(random.normal(-5, spread, (TERMS, CLASSES)), random.normal(size=CLASSES))


@pytest.mark.parametrize("spread", [0.1, 3, 100])
@pytest.mark.parametrize("reordered", [False, True])
def test_soft_totals_are_those_of_the_exact_e_step(spread, reordered, monkeypatch):
    if reordered:
        monkeypatch.setattr("softcount.models.classification.soft_totals.SCATTERED_CELLS", 0)
    matrix, model = rows_and_model(0, spread)
    exact, (totals, log_likelihood) = model.expect(matrix), soft_totals(matrix, model.log_terms / 2, model.log_prior, 2)
    np.testing.assert_allclose(totals.sums, exact.terms.dense(TERMS), atol=1e-3)
    np.testing.assert_allclose(totals.rows, exact.rows, atol=1e-3)
    assert log_likelihood == pytest.approx(exact.log_likelihood, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_round_is_exact_to_within_its_steps(seed):
    (matrix, model), learner = rows_and_model(seed), NaiveBayes(0.5)
    labelled = learner.count(matrix[:CLASSES], np.eye(CLASSES))
    exact = learner.estimate(labelled + model.expect(matrix).scaled(0.25), TERMS)
    counts = RoundedCounts.under(matrix, model.log_terms, model.log_prior)
    rounded = pickle.loads(pickle.dumps(RoundedMixture.estimate(labelled, counts, 0.25, 0.5)))
    np.testing.assert_allclose(rounded.terms.logs, exact.log_terms, atol=(LOG_STEP + COUNT_STEP) / 2)
    np.testing.assert_allclose(rounded.log_prior, exact.log_prior, atol=1e-4)
    known = rounded.mixture.expect_labelled(matrix[:CLASSES], np.eye(CLASSES)).log_likelihood
    assert rounded.log_likelihood(labelled, 0.5) == pytest.approx(known + learner.log_prior(rounded.mixture), rel=1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.uint16])
def test_whole_numbers_travel_small_and_arrive_unchanged(kind):
    values = np.floor(np.random.default_rng(0).pareto(1, (2000, 50))).clip(0, 60_000).astype(kind)
    values[0, :3] = 254, 255, 256
    sent = pickle.dumps(WholeNumbers(values))
    assert len(sent) < values.size
    np.testing.assert_array_equal(pickle.loads(sent).values, values, strict=True)
