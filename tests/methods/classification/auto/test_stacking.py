import numpy as np
import pytest
from scipy.special import expit

from softcount.methods.classification.auto.links import Sigmoid, Softmax, with_rest
from softcount.methods.classification.auto.stacking import USUAL_SHARPNESS, stacking_weights
from softcount.methods.classification.auto.trial import cross_fitted
from softcount.methods.classification.class_mix import MixEstimate, MixSource

LINK = Softmax(MixEstimate(np.full(3, 1 / 3), MixSource.ESTIMATED))


def scored(gaps, labels, seed=0):
    """Independent candidates. The best weight for each is its gap between the true class and the others."""
    targets = np.eye(3)[labels]
    noise = np.random.default_rng(seed).normal(size=(len(gaps), len(labels), 3))
    return np.array(gaps)[:, None, None] * (targets - 1 / 3) + noise, targets


@pytest.mark.parametrize("mix", [[1 / 3] * 3, [0.7, 0.2, 0.1]])
def test_many_rows_give_the_best_weights_whatever_their_class_mix(mix):
    scores, targets = scored([0, 0.5, 1.5], np.random.default_rng(0).choice(3, 4000, p=mix))
    np.testing.assert_allclose(stacking_weights(scores, targets, np.ones(3), LINK), [0, 0.5, 1.5], atol=0.12)


def test_it_recovers_the_weights_that_made_sets_of_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(2, 1000, 10))
    present = random.random((1000, 10)) < expit(2 * scores[0] - 3)
    found = stacking_weights(scores, with_rest(present), np.ones(2), Sigmoid(present.mean(axis=0)))
    assert found == pytest.approx([2, 0], abs=0.15)


def test_rows_that_count_for_nothing_leave_the_priors():
    scores, targets = scored([0, 2], np.arange(30) % 3)
    priors = np.array([0.8, 0.2])
    np.testing.assert_allclose(stacking_weights(scores, 0 * targets, priors, LINK), USUAL_SHARPNESS * priors)


def test_choosing_among_useless_candidates_does_not_flatter_the_blend():
    honest, flattered, labels = [], [], np.arange(36) % 3
    for seed in range(15):
        scores, targets = scored([0] * 20, labels, seed)
        honest.append(cross_fitted(scores, scores, targets, np.ones(20), LINK).argmax(axis=1) == labels)
        weights = stacking_weights(scores, targets, np.ones(20), LINK)
        flattered.append(np.tensordot(weights, scores, 1).argmax(axis=1) == labels)
    assert np.mean(honest) == pytest.approx(1 / 3, abs=0.06)
    assert np.mean(flattered) > np.mean(honest) + 0.06


def test_the_loss_is_finite_however_far_a_line_search_steps(monkeypatch):
    losses = []

    def overshooting(objective, start, steps):
        losses.append(objective(start + 1e5))
        return start, 0.0

    monkeypatch.setattr("softcount.methods.classification.auto.stacking.descend", overshooting)
    stacking_weights(*scored([0.5, 1.5], np.arange(30) % 3), np.ones(2), LINK)
    [(loss, gradient)] = losses
    assert np.isfinite([loss, *gradient]).all()
