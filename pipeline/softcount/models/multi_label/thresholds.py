"""The probability from which each label is given.

F1 is highest at a threshold of half of itself (Lipton, Elkan and Naryanaswamy 2014), and with calibrated probabilities
its expectation needs no labels. One threshold for all labels is best for micro-F1, but a rare label may never reach
it. Each label's own is best for macro-F1, but gives hard labels to far too many rows. These lie between.
"""

import numpy as np

from softcount.arrays import Floats

MACRO_WEIGHT = 1.0  # beside 1 for micro-F1. More gives rare labels to more rows: micro-F1 for macro-F1
LOWEST = 0.05  # A label that is less likely than this is never given, however rare it is.
STEPS = 10  # of the iteration, since the thresholds and the F1s depend on each other


def best_thresholds(probabilities: Floats) -> Floats:
    """(labels,) that maximise expected micro-F1 plus `MACRO_WEIGHT` times macro-F1, on these (rows, labels).

    Giving a label of probability p changes an F1 by (2p - F1) / size, where size is the number of labels that are
    given plus the number that are true. A threshold is the p at which the two weighted changes cancel.
    """
    labels = probabilities.shape[1]
    expected, thresholds = probabilities.sum(axis=0, dtype=np.float64), np.full(labels, 0.5)
    for _ in range(STEPS):
        given = probabilities >= thresholds
        hits, sizes = probabilities.sum(axis=0, where=given, dtype=np.float64), given.sum(axis=0) + expected + 1e-9
        micro, own = 1 / sizes.sum(), MACRO_WEIGHT / (labels * sizes)
        thresholds = np.maximum((micro * hits.sum() / sizes.sum() + own * hits / sizes) / (micro + own), LOWEST)
    return thresholds
