"""Noticing that many labels are wrong at random, so that confidence can be about the true class and not the label.

Calibrated on labels of which a quarter are wrong, a model that is always right would claim 75%. But random errors
leave a mark that honest doubt does not: they are as common among the rows of which the model is surest, and they name
classes that it finds absurd. So the held-out labels are fitted as a mixture (Sukhbaatar et al. 2015):

    P(label | row) = (1 - noise) * softmax(factor * scores)[label] + noise / classes
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.methods.classification.cross_validation import HeldOut
from softcount.models.probability import answered, log_softmax

FEWEST_ROWS = 500  # With fewer held out, noise cannot be told from doubt.
LEAST_WRONG = 0.1  # Labels made by people show some noise too, and their model is judged by labels like them.
LEAST_EVIDENCE = 20.0  # in nats, over the best fit with no noise. Less would notice more noise, and imagine some
LEAST_WEIGHT = 0.01  # of the heaviest row's. The user has already said that a lighter one is not to be trusted
FACTORS = np.exp(np.arange(-4.0, 3.0, 0.1))
NOISES = np.arange(0.0, 0.8, 0.01)
FITTED_CELLS = 200_000  # rows times classes, which are enough to fit two numbers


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
    scores, cells = held_out.scores[rows], (np.arange(len(rows)), held_out.labels[rows])
    chances = np.exp([log_softmax(factor * scores)[cells] for factor in FACTORS])  # (factors, rows)
    likelihoods = np.array([np.log((1 - noise) * chances + noise / classes + 1e-300).sum(axis=1) for noise in NOISES])
    noise, factor = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    wrong_share = float(NOISES[noise] * (1 - 1 / classes))
    if wrong_share < LEAST_WRONG or likelihoods.max() - likelihoods[0].max() < LEAST_EVIDENCE:
        return None
    return LabelNoise(wrong_share, float(FACTORS[factor]))
