import numpy as np
import pytest

from softcount.methods.classification.auto.trial import Trial
from softcount.methods.classification.auto.weighing import USUAL_SHARPNESS, stacking_weights
from softcount.methods.classification.cross_validation import HeldOut
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource


def scored(gaps, labels, seed=0):
    """Independent candidates. The best weight for each is its gap between the true class and the others."""
    targets = np.eye(3)[labels]
    noise = np.random.default_rng(seed).normal(size=(len(gaps), len(labels), 3))
    return np.array(gaps)[:, None, None] * (targets - 1 / 3) + noise, targets


@pytest.mark.parametrize("mix", [[1 / 3] * 3, [0.7, 0.2, 0.1]])
def test_many_rows_give_the_best_weights_whatever_their_class_mix(mix):
    scores, targets = scored([0, 0.5, 1.5], np.random.default_rng(0).choice(3, 4000, p=mix))
    np.testing.assert_allclose(stacking_weights(scores, targets, np.full(3, 1 / 3)), [0, 0.5, 1.5], atol=0.12)


def test_rows_that_count_for_nothing_leave_the_priors():
    scores, targets = scored([0, 2], np.arange(30) % 3)
    priors = np.array([0.8, 0.2])
    np.testing.assert_allclose(stacking_weights(scores, 0 * targets, priors), USUAL_SHARPNESS * priors)


def test_choosing_among_useless_candidates_does_not_flatter_the_blend():
    honest, flattered = [], []
    for seed in range(15):
        scores, targets = scored([0] * 20, np.arange(36) % 3, seed)
        mix, priors = MixEstimate(np.full(3, 1 / 3), MixSource.ESTIMATED), np.full(20, 0.05)
        trial = Trial(targets, scores, scores, HeldOut(targets, scores[0]), mix, priors, targets)
        honest.append(trial.blend().right.mean())
        flattered.append(HeldOut(targets, np.tensordot(trial.weights(), scores, 1)).right.mean())
    assert np.mean(honest) == pytest.approx(1 / 3, abs=0.06)
    assert np.mean(flattered) > np.mean(honest) + 0.06
