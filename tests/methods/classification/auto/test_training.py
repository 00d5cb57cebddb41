from dataclasses import replace

import numpy as np
import pytest
import toy
from scipy.special import softmax

from softcount.engine.shards import Shards
from softcount.methods.classification.auto import candidates, training
from softcount.methods.classification.auto.training import Models, as_labeller
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource
from softcount.methods.classification.problem import ViewLearner
from softcount.models.classification.kernel_ridge import KernelRidge

PROBLEM = toy.problem()[0]
MIX = MixEstimate(np.array([0.5, 0.3, 0.2]), MixSource.STATED)


@pytest.fixture
def first():
    """The supervised models, and their blend as it labels the corpus."""
    ridge = KernelRidge(np.full(90, 0.05, np.float32))
    basis = np.linalg.svd(toy.WORDS.of(PROBLEM.sample).toarray())[2][:8].T
    found = candidates.of_baseline(ViewLearner(ridge, toy.WORDS))
    found += candidates.of_terms(toy.WORDS, ridge, basis, 0.03, PROBLEM.sample, PROBLEM.labelled)
    models = Models.supervised(found, PROBLEM.labelled)
    return models, as_labeller(models.blend(np.ones(2), PROBLEM.sample), PROBLEM.sample, MIX)


def test_soft_labels_have_the_usual_confidence_and_a_stated_mix(first):
    posteriors = softmax(first[1].scores(PROBLEM.sample), axis=1)
    assert posteriors.max(axis=1).mean() == pytest.approx(0.87, abs=0.03)
    np.testing.assert_allclose(posteriors.mean(axis=0), MIX.shares, atol=0.005)


def test_the_blend_is_one_linear_model_that_sums_the_candidates(first):
    models, weights, rows = first[0].refitted(first[1], PROBLEM.corpus), np.arange(1.0, 6), PROBLEM.sample
    each = [scorer.scores(rows) for scorer in models.scorers]
    expected = sum(weight * scores / spread(scores) for weight, scores in zip(weights, each, strict=True))
    blend = models.blend(weights, rows)
    assert len(blend.scorers) == 1
    found = blend.scores(rows)
    np.testing.assert_allclose(found - found.mean(axis=0), expected - expected.mean(axis=0), atol=1e-3)


def test_the_fused_kernel_on_shards_and_plain_products_on_blocks_give_the_same_round(first, monkeypatch):
    models, labeller = first
    halves = replace(labeller, scorers=2 * labeller.scorers, weights=2 * (labeller.weights[0] / 2,))
    monkeypatch.setattr(training, "FUSED_CLASSES", 3)
    monkeypatch.setattr("softcount.models.rows.BLOCK_CELLS", 60)
    plain = models.refitted(halves, Shards.here(PROBLEM.sample))
    for ours, theirs in zip(models.refitted(labeller, PROBLEM.corpus).fitted, plain.fitted, strict=True):
        np.testing.assert_allclose(ours.weights, theirs.weights, atol=2e-3)
