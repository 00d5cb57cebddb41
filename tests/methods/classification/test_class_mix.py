import numpy as np
import pytest
import toy
from scipy.special import softmax

from softcount.engine.shards import Shards
from softcount.methods.classification.class_mix import MixSource, bias_near, bias_towards
from softcount.methods.classification.mix_estimate import estimate_mix
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.rows import Examples, Rows, View

SKEWED = np.array([0.7, 0.2, 0.1])


@pytest.mark.parametrize("sharpness", [0.1, 1, 30])
@pytest.mark.parametrize("classes", [2, 5, 40])
def test_the_bias_meets_its_marginals(classes, sharpness):
    random = np.random.default_rng(classes)
    scores = sharpness * (random.normal(size=(2000, classes)) + random.normal(size=classes))
    mix = random.dirichlet(np.full(classes, 3))
    np.testing.assert_allclose(softmax(scores + bias_towards(mix, scores), axis=1).mean(axis=0), mix, atol=0.005)


def test_an_estimated_mix_guides_timid_scores_and_gives_way_to_clear_clusters():
    random, estimate = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    labels = random.choice(3, 2000, p=SKEWED)
    timid = 0.3 * random.normal(size=(2000, 3)) + np.array([5, 0, -5])
    np.testing.assert_allclose(softmax(timid + bias_near(estimate, timid), axis=1).mean(axis=0), estimate, atol=0.01)
    clear = 12 * np.eye(3)[labels] + random.normal(size=(2000, 3))
    assert np.mean((clear + bias_near(estimate, clear)).argmax(axis=1) == labels) > 0.99
    assert np.mean((clear + bias_towards(estimate, clear)).argmax(axis=1) == labels) < 0.95


def estimate(counts, seed, length=14, features=("words",)):
    """From so many labelled rows of each class, and a skewed corpus. The `topics` say nothing of the classes."""
    matrix, labels = toy.counts(3000, seed, length=length)
    place = np.arange(3000) // 3
    labelled, unlabelled = place < np.array(counts)[labels], place >= 1000 - 1000 * SKEWED[labels]
    words = matrix / np.float32(np.sqrt(length))
    rows = Rows(np.arange(3000), {"words": words, "topics": words[np.random.default_rng(seed).permutation(3000)]})
    problem = Problem.of(Examples.of(rows.take(labelled), labels[labelled], 3), Shards.here(rows.take(unlabelled)))
    return estimate_mix(problem, *(ViewLearner(KernelRidge(np.ones(90, np.float32)), View((one,))) for one in features))


@pytest.mark.parametrize("seed", range(5))
def test_a_random_sample_is_believed_however_weak_the_classifier(seed):
    found = estimate([70, 20, 10], seed, length=2)
    assert found.source is MixSource.RANDOM_SAMPLE
    np.testing.assert_allclose(found.shares, SKEWED, atol=0.06)


@pytest.mark.parametrize("features", [("words", "topics"), ("topics", "words")])
def test_features_that_say_nothing_of_the_classes_do_not_hide_a_skew(features):
    np.testing.assert_allclose(estimate([10, 10, 10], 0, features=features).shares, SKEWED, atol=0.15)


@pytest.mark.parametrize("counts", [[20, 20, 20], [20, 40, 60]])
def test_counts_that_were_chosen_are_not_believed(counts):
    found = estimate(counts, 0)
    assert found.source is MixSource.ESTIMATED
    np.testing.assert_allclose(found.shares, SKEWED, atol=0.1)
