import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.special import logsumexp, softmax

from softcount.models.classification.naive_bayes import Mixture


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("components", [2, 5])
def test_the_e_step_is_the_plain_one_and_passes_over_empty_rows(components, hard):
    random, filled = np.random.default_rng(0), toy.counts(8)[0]
    model = Mixture(random.normal(-5, 1, (90, components)), random.normal(size=components), hard=hard)
    counts = model.expect(sparse.vstack([filled, sparse.csr_array((2, 90), dtype=np.float32)], "csr"))
    joint = filled.toarray() @ model.log_terms + model.log_prior
    np.testing.assert_allclose(model.joint(filled), joint)
    posteriors = np.eye(components)[joint.argmax(axis=1)] if hard else softmax(joint, axis=1)
    np.testing.assert_array_equal(counts.terms.rows, np.unique(filled.indices))
    np.testing.assert_allclose(counts.terms.dense(90), filled.T @ posteriors)
    np.testing.assert_allclose(counts.rows, posteriors.sum(axis=0))
    assert counts.log_likelihood == pytest.approx((joint.max(axis=1) if hard else logsumexp(joint, axis=1)).sum())
