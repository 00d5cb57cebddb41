"""What held-out rows say of the final model where none is a check row: its accuracy, its gain, and their intervals.

The intervals begin as those of a test set of the same size. They are then widened for each way in which
cross-validation differs from testing the final model on the corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.evaluation.panel import FOLD_WIDENING, WANTED_REACH
from softcount.evaluation.survey import class_scores
from softcount.methods.classification.cross_validation import HeldOut
from softcount.metrics.labels import macro_f1
from softcount.metrics.significance import Z, comparison, weighted_accuracy

LEARNING_CURVE_POWER = 0.35
"""Errors are taken to fall at most as this power of the number of labels: about the wide suite's steepest rate."""


@dataclass(frozen=True)
class Circumstances:
    """How the held-out rows differ from a test set that was drawn from the corpus."""

    mix: Floats | None = None  # (classes,) the corpus's shares, if the rows do not have them already
    mix_covariance: Floats | None = None  # (classes, classes) of that estimate
    training_share: float = 1.0  # of the labelled rows, that a fold learned from
    untested_share: float = 0.0  # of the corpus, in classes that have no row to hold out
    disagreement: float = 0.0  # for rows from another domain: on how much of the corpus the two models differ


def verdict(
    model: HeldOut, baseline: HeldOut, circumstances: Circumstances, names: Sequence[str], groups: Ints | None = None
) -> dict[str, Any]:
    """The scores and their intervals, as metrics.json has them. `groups` are the rows' groups of repeats.

    The classes that could not be tested count as wrong. That is right on average for a random sample, since as many
    rows again are in classes that it missed (Good 1953).
    """
    weights, tested = model.weights(circumstances.mix), 1 - circumstances.untested_share
    scores = comparison(model.right, baseline.right, weights, groups)
    accuracy, baseline_accuracy = scores["accuracy"], scores["baseline_accuracy"]
    gain, differences = accuracy - baseline_accuracy, model.right.astype(np.float64) - baseline.right

    interval = weighted_accuracy(model.right, weights, groups)[1]
    share, chance = circumstances.training_share, 1 / (classes := model.targets.shape[1])
    rise, baseline_rise = (_rise(one, chance, share) for one in (accuracy, baseline_accuracy))
    variance, gain_variance = (_mix_variance(model, one, circumstances) for one in (1.0 * model.right, differences))
    low, high = _widened(accuracy, interval, share, (0, rise), variance)
    moves = (baseline_rise / 2, rise / 2) if differences.any() else (0, 0)  # Either may improve more than the other.
    least, most = _widened(gain, scores["gain_interval"], share, moves, gain_variance)

    # On a corpus unlike these rows, all that is sure is that the gain comes from rows on which the models differ.
    if disagreement := circumstances.disagreement:
        low, least, most = low - disagreement, min(least, -disagreement), max(most, disagreement)

    discordant = (np.average(differences != 0, weights=weights) * len(weights) + 1) / (len(weights) + 2)
    return scores | {
        "accuracy": tested * accuracy,
        "baseline_accuracy": tested * baseline_accuracy,
        "accuracy_interval": (max(0.0, tested * low), min(1.0, high)),
        "gain_interval": (max(-1.0, min(least, tested * least)), min(1.0, max(most, tested * most))),
        "macro_f1": macro_f1(model.labels, model.predicted, classes, weights, every=tested < 1),
        "baseline_macro_f1": macro_f1(baseline.labels, baseline.predicted, classes, weights, every=tested < 1),
        "classes": class_scores(model.labels, model.predicted, names, groups, weights),
        "untested_share": circumstances.untested_share,
        "rows_to_tell": 100 * ceil(Z**2 * max(discordant, disagreement) / WANTED_REACH**2 / 100),
    }


def label_set_verdict(scores: dict[str, Any], training_share: float) -> dict[str, Any]:
    """The `scores` of `label_set_comparison` in cross-validation, with the same allowances for the folds."""
    f1, baseline_f1 = scores["micro_f1"], scores["baseline_micro_f1"]
    rise, baseline_rise = (_rise(one, 0, training_share) for one in (f1, baseline_f1))
    low, high = _widened(f1, scores["micro_f1_interval"], training_share, (0, rise))
    moves = (baseline_rise / 2, rise / 2) if np.ptp(scores["gain_interval"]) else (0, 0)
    gain_interval = _widened(f1 - baseline_f1, scores["gain_interval"], training_share, moves)
    return scores | {"micro_f1_interval": (max(0.0, low), min(1.0, high)), "gain_interval": gain_interval}


def _mix_variance(held_out: HeldOut, values: Floats, circumstances: Circumstances) -> float:
    """Of the corpus's mean of some values, given their mean in each class and the doubt about the classes' shares."""
    if circumstances.mix_covariance is None:
        return 0.0
    totals = held_out.targets.sum(axis=0)
    means = np.where(totals > 0, values @ held_out.targets / (totals + 1e-30), values.mean())
    return max(0.0, float(means @ circumstances.mix_covariance @ means))


def _widened(
    estimate: float, interval: Sequence[float], training_share: float, moves: tuple[float, float], variance: float = 0
) -> tuple[float, float]:
    """The interval with an independent error of this variance, wider if folds overlap, and with its ends moved out."""
    factor = FOLD_WIDENING if training_share < 1 else 1.0
    below, above = (factor * float(np.sqrt((end - estimate) ** 2 + Z**2 * variance)) for end in interval)
    return estimate - below - moves[0], estimate + above + moves[1]


def _rise(score: float, chance: float, training_share: float) -> float:
    """The most that a fold's score is likely to gain from the held-out labels. Near chance it is little."""
    return float(max(0.0, min(1 - score, score - chance)) * (1 - training_share**LEARNING_CURVE_POWER))
