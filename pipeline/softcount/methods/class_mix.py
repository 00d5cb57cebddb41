"""The share of each class in the corpus: estimating it, and holding a model to it.

People label equally many rows of each class while corpora are skewed, so the labelled rows' mix cannot be trusted.
"""

import numpy as np

from softcount.arrays import Floats
from softcount.models.judges import Judge
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows


def labelled_mix(labelled: Examples) -> Floats:
    return np.asarray(labelled.targets.sum(axis=0) / labelled.targets.sum())


def estimate_mix(baseline: Judge, labelled: Examples, sample: Rows) -> Floats:
    """The mix that the baseline predicts."""
    votes = np.bincount(baseline.scores(sample).argmax(axis=1), minlength=labelled.classes)
    return np.asarray((votes + labelled.classes * labelled_mix(labelled)) / (len(sample) + labelled.classes))


def bias_towards(mix: Floats, scores: Floats) -> Floats:
    """The bias (classes,) under which the rows' posteriors average to `mix`, by Sinkhorn's scaling.

    That crawls where posteriors are sharp, so it starts at a temperature which softens them.
    """
    scores = scores - scores.max(axis=1, keepdims=True)
    bias = -scores.mean(axis=0)
    spread = float(np.std(scores + bias))
    for temperature in 4.0 ** np.arange(int(np.log2(max(spread, 1)) / 2), -1, -1):
        posteriors, scales = softmax((scores + bias) / temperature) + 1e-100, np.ones(len(mix))
        for _ in range(50):
            ratios = len(scores) * mix / (scales * (1 / (posteriors @ scales) @ posteriors))
            scales *= ratios
            if np.abs(ratios - 1).max() < 1e-3:
                break
        bias += temperature * np.log(scales)
    return np.asarray(bias - bias.mean())
