import numpy as np
import pytest

from softcount.evaluation.audit import label_noise
from softcount.methods.classification.cross_validation import HeldOut


def held_out(wrong_share, rows=3000, classes=10, sharpness=6):
    """Timid scores, of which three times would be calibrated, with this share of the labels changed."""
    random = np.random.default_rng(0)
    scores = sharpness * random.normal(size=(rows, classes))
    truth = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    labels = (truth + (random.random(rows) < wrong_share) * random.integers(1, classes, rows)) % classes
    return HeldOut(np.eye(classes)[labels], scores / 3)


def test_random_errors_are_measured_and_the_scores_made_as_sharp_as_the_truth():
    noise = label_noise(held_out(0.25))
    assert noise.wrong_share == pytest.approx(0.25, abs=0.03)
    assert noise.factor == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    "rows", [held_out(0), held_out(0, sharpness=0.5), held_out(0.03), held_out(0.25, rows=100)], ids=range(4)
)
def test_doubt_and_slight_noise_and_few_rows_are_left_alone(rows):
    assert label_noise(rows) is None
