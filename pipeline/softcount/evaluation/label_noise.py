"""Noticing that many labels are wrong at random, so that confidence can be about the true class and not the label.

Calibrated on labels of which a quarter are wrong, a model that is always right would claim 75%. But random errors are
as common among the rows of which it is surest, and so `LoneSource` can tell them from honest doubt.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.cross_validation import HeldOut
from softcount.models.classification.lone_source import FITTED_CELLS, LEAST_WRONG, LoneSource
from softcount.models.probability import answered

FEWEST_ROWS = 500  # With fewer held out, noise cannot be told from doubt.
NOTABLE = 0.1  # Labels made by people show some noise too, and their model is judged by labels like them.
LEAST_EVIDENCE = 20.0  # in nats, over the best fit with no noise. Less would notice more noise, and imagine some
LEAST_WEIGHT = 0.01  # of the heaviest row's. The user has already said that a lighter one is not to be trusted
MOST_RANDOM = 0.8  # of the labels, which may have been given with no regard to their rows


@dataclass(frozen=True)
class LabelNoise:
    wrong_share: float  # of the labels
    factor: float  # on the scores, under which their softmax is the probability of the true class


def is_trusted(weights: Floats) -> Bools:
    """Which labelled rows weigh enough to count as evidence about the labels themselves."""
    return np.asarray(weights >= LEAST_WEIGHT * weights.max(initial=0))


def label_noise(held_out: HeldOut) -> LabelNoise | None:
    """The noise in these rows' labels, or None unless it is both plain and large."""
    classes = held_out.targets.shape[1]
    trusted = is_trusted(held_out.targets.sum(axis=1))
    rows = np.flatnonzero(answered(held_out.scores) & trusted)[: max(FEWEST_ROWS, FITTED_CELLS // classes)]
    if len(rows) < FEWEST_ROWS:
        return None
    unit = spread(held_out.scores[rows])
    opinions, labels = held_out.scores[None, rows] / unit, held_out.labels[rows]
    noisy = LoneSource.fitted(opinions, labels, LEAST_WRONG, MOST_RANDOM * (1 - 1 / classes))
    if noisy.wrong_share < NOTABLE:
        return None
    clean = LoneSource.fitted(opinions, labels, LEAST_WRONG, LEAST_WRONG)
    if noisy.log_likelihood(opinions, labels) - clean.log_likelihood(opinions, labels) < LEAST_EVIDENCE:
        return None
    return LabelNoise(noisy.wrong_share, float(noisy.sharpness[0] / unit))
