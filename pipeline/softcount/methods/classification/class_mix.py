"""The share of each class in the corpus, and holding a model to it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.probability import answered
from softcount.models.rows import Examples

FIRMNESS = 0.75
"""From 0, at which a mix is only a prior, to 1, at which it is met. More suits weak models; less suits good ones."""
FEW_CLASSES = 32  # With fewer, NumPy is faster on a table of scores that is stored class by class.
FAINTEST = -60.0  # in nats below a row's best class. Single precision is slow on still smaller numbers


class MixSource(StrEnum):
    STATED = "stated"
    LABELLED = "labelled"
    CHECK_ROWS = "check rows"
    RANDOM_SAMPLE = "random sample"
    ESTIMATED = "estimated"
    TOO_LITTLE_DATA = "too little data"  # the labelled mix is kept, as for the next
    ANOTHER_DOMAIN = "another domain"


@dataclass(frozen=True)
class MixEstimate:
    shares: Floats  # (classes,)
    source: MixSource
    covariance: Floats | None = None  # (classes, classes) of shares that were estimated

    def bias(self, scores: Floats) -> Floats:
        """(classes,) for a model with these scores on the corpus. Only a mix that the user asked for is met exactly."""
        if self.source in (MixSource.STATED, MixSource.LABELLED):
            return bias_towards(self.shares, scores)
        return bias_near(self.shares, scores)

    @property
    def for_scoring(self) -> Floats | None:
        """The shares to which held-out rows must be weighted. A random sample has them already."""
        return None if self.source is MixSource.RANDOM_SAMPLE else self.shares


def labelled_mix(labelled: Examples) -> Floats:
    """Seed words and names say nothing of it. A class that has only those is as common as the rarest labelled one.

    If most classes have only those, the few labelled rows are no sample of the corpus, and the mix is even.
    """
    totals = labelled.targets[~labelled.is_seed].sum(axis=0)
    if not has_most_classes(labelled):
        return np.full(labelled.classes, 1 / labelled.classes)
    totals = np.maximum(totals, totals[totals > 0].min())
    return np.asarray(totals / totals.sum())


def has_most_classes(labelled: Examples) -> bool:
    """Whether more than half of the classes have a labelled row, not counting seed words and names."""
    return bool(labelled.targets[~labelled.is_seed].any(axis=0).mean() > 0.5)


def places_in_class(labels: Ints) -> Ints:
    """For each row, how many earlier rows have its label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), np.int64)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def some_of_each(labels: Ints, most: int, seed: int) -> Ints:
    """The places of at most so many rows, drawn at random from each class in turn."""
    order = np.random.default_rng(seed).permutation(len(labels))
    return np.sort(order[np.argsort(places_in_class(labels[order]), kind="stable")[:most]])


def bias_rows(classes: int) -> int:
    """How many rows of the corpus are enough to hold a model to a class mix while it is still learning."""
    return max(2000, 40 * classes)


def spread(scores: Floats) -> float:
    """How sharply scores tell rows apart: their standard deviation, less what a whole row or class shares."""
    rows, classes = scores.shape
    centred = scores - np.full(rows, 1 / max(rows, 1)) @ scores
    shared = centred @ np.full(classes, 1 / classes)
    return float(np.sqrt(max((np.vdot(centred, centred) / classes - shared @ shared) / max(rows, 1), 1e-12)))


def bias_towards(mix: Floats, scores: Floats) -> Floats:
    """The bias (classes,) under which the rows' posteriors average to `mix`, by Sinkhorn's scaling.

    That crawls where posteriors are sharp, so it starts at a temperature which softens them.
    """
    if not len(scores := _below_best(scores)):
        return np.zeros(len(mix))
    bias = -scores.mean(axis=0, dtype=np.float64)
    variance = np.einsum("ij,ij->", scores, scores) / scores.size - np.mean(bias**2)
    for temperature in 4.0 ** np.arange(int(np.log2(max(variance, 1)) / 4), -1, -1):
        odds, scales = _odds(scores, bias, temperature), np.ones(len(mix))
        for _ in range(50):
            ratios = mix / (scales * _mean_posterior_over(scales, odds))
            scales *= ratios
            if np.abs(ratios - 1).max() < 1e-3:
                break
        bias += temperature * np.log(scales)
    return np.asarray(bias - bias.mean())


def bias_near(mix: Floats, scores: Floats) -> Floats:
    """The bias (classes,) for a mix that is only an estimate, by unbalanced Sinkhorn scaling (Chizat et al. 2018).

    The scores are centred and given the mix as their prior, and then pushed part of the way towards meeting it.
    Timid scores come out with nearly that mix. Sharp ones keep their clusters whole, and so correct it.
    """
    if not len(scores := _below_best(scores)):
        return np.zeros(len(mix))
    bias = np.log(mix) - scores.mean(axis=0, dtype=np.float64)
    odds, scales = _odds(scores, bias, 1.0, out=scores), np.ones(len(mix))
    for _ in range(15):
        scales = (mix / _mean_posterior_over(scales, odds)) ** FIRMNESS
    return np.asarray(bias + np.log(scales))


def _below_best(scores: Floats) -> Floats:
    """The scores of the rows that have an answer, less each row's best, in single precision."""
    kept = answered(scores)
    scores = np.array(
        scores if kept.all() else scores[kept], np.float32, order="F" if scores.shape[1] < FEW_CLASSES else "C"
    )
    scores -= scores.max(axis=1, keepdims=True)
    return scores


def _odds(scores: Floats, bias: Floats, temperature: float, out: Floats | None = None) -> Floats:
    """Each row's posteriors over its greatest."""
    logs = np.add(scores, bias.astype(np.float32), out=out)
    logs -= logs.max(axis=1, keepdims=True)
    if temperature != 1:
        logs /= np.float32(temperature)
    return np.exp(np.maximum(logs, FAINTEST, out=logs), out=logs)


def _mean_posterior_over(scales: Floats, odds: Floats) -> Floats:
    """(classes,): the mean posterior once the odds are multiplied by the `scales`, divided by those."""
    return np.asarray(1 / (odds @ scales.astype(np.float32)) @ odds, np.float64) / len(odds)
