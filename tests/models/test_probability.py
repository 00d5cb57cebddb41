"""The softmax kernel, against SciPy's."""

import numpy as np
import pytest
from scipy import special

from softcount.models.probability import answered, log_softmax, softmax


@pytest.mark.parametrize("classes", [1, 2, 150, 3000])
@pytest.mark.parametrize("spread", [0.01, 3, 300])
def test_posteriors_are_scipys(classes, spread):
    scores = np.random.default_rng(classes).normal(-40, spread, (30_000 // classes, classes))
    np.testing.assert_allclose(softmax(scores), special.softmax(scores, axis=1), 1e-13, 1e-300)
    np.testing.assert_allclose(log_softmax(scores), special.log_softmax(scores, axis=1), 1e-13, 1e-13)


def test_an_impossible_class_gets_nothing_and_a_row_of_them_has_no_answer():
    scores = np.array([[-np.inf, 1.0], [0.0, -np.inf], [-np.inf, -np.inf]])
    assert softmax(scores[:2]).tolist() == [[0, 1], [1, 0]]
    assert answered(scores).tolist() == [True, True, False]
