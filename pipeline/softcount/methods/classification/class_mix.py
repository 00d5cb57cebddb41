"""The share of each class in the corpus, and holding a model to it."""

import numpy as np

from softcount.arrays import Floats
from softcount.models.probability import answered, softmax
from softcount.models.rows import Examples

FIRMNESS = 0.75
"""From 0, at which a mix is only a prior, to 1, at which it is met. More suits weak models; less suits good ones."""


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


def bias_rows(classes: int) -> int:
    """How many rows of the corpus are enough to hold a model to a class mix while it is still learning."""
    return max(2000, 40 * classes)


def spread(scores: Floats) -> float:
    """How sharply scores tell rows apart: their standard deviation, less what a whole row or class shares."""
    centred = scores - scores.mean(axis=0)
    return float(np.sqrt(max(centred.var() - centred.mean(axis=1).var(), 1e-12)))


def bias_towards(mix: Floats, scores: Floats) -> Floats:
    """The bias (classes,) under which the rows' posteriors average to `mix`, by Sinkhorn's scaling.

    That crawls where posteriors are sharp, so it starts at a temperature which softens them.
    """
    if not len(scores := scores[answered(scores)]):
        return np.zeros(len(mix))
    scores = scores - scores.max(axis=1, keepdims=True)
    bias = -scores.mean(axis=0)
    for temperature in 4.0 ** np.arange(int(np.log2(max(np.std(scores + bias), 1)) / 2), -1, -1):
        posteriors, scales = softmax((scores + bias) / temperature) + 1e-100, np.ones(len(mix))
        for _ in range(50):
            ratios = len(scores) * mix / (scales * (1 / (posteriors @ scales) @ posteriors))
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
    if not len(scores := scores[answered(scores)]):
        return np.zeros(len(mix))
    bias = np.log(mix) - scores.mean(axis=0)
    posteriors, scales = softmax(scores + bias) + 1e-100, np.ones(len(mix))
    for _ in range(15):
        scales = (len(scores) * mix / (1 / (posteriors @ scales) @ posteriors)) ** FIRMNESS
    return np.asarray(bias + np.log(scales))
