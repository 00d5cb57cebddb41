import numpy as np
import pytest
from sklearn.linear_model import Ridge

from softcount.models.tagging.chain import each_token
from softcount.models.tagging.crf import Words
from softcount.models.tagging.probe import PENALTY, WEIGHT, with_probe
from softcount.models.tagging.training import CrfLearner


def test_the_probe_adds_the_scores_of_ridge_regression_on_the_tagged_tokens():
    random = np.random.default_rng(0)
    vectors, tags = 10 + 20 * random.standard_normal((40, 5), np.float32), random.integers(-1, 3, 40)
    words, sentences = Words(np.zeros((40, 1), np.int32), vectors), each_token(np.array([0, 15, 40]))
    crf = CrfLearner(hidden=4, width=6).start(1, 5, 3, random)
    before, after = (next(one.lattices(words, sentences)).scores for one in (crf, with_probe(crf, vectors, tags)))
    ridge = Ridge(PENALTY).fit(vectors[tags >= 0], np.eye(3)[tags[tags >= 0]])
    assert after - before == pytest.approx(WEIGHT * ridge.predict(vectors), abs=1e-3)
