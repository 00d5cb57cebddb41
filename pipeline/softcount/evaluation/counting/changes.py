"""Which differences between groups' shares are too large for chance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from softcount.arrays import Floats, Ints
from softcount.evaluation.counting.shares import Shares

REST = -1  # in place of a group: all the others together
FALSE_ALARM = 0.05  # the chance that even one of all the differences that are reported is none


@dataclass(frozen=True)
class Change:
    label: int
    before: int  # a group, or `REST`
    after: int
    shares: tuple[float, float]  # before and after


def real_changes(shares: Shares, rows: Ints, pairs: Ints, labels: Ints) -> tuple[list[Change], int]:
    """Those of the (comparisons, 2) `pairs` of groups that differ by Holm's test, the surest first, and the tests made.

    Chance is both the error in the estimates and the luck of which rows a group happens to hold.
    """
    share, shared = shares.share[:, labels], shares.shared_error[:, labels]
    steady = (share * rows[:, None] + 1) / (rows[:, None] + 2)
    own = np.maximum(shares.variance[:, labels] - shared**2, 0) + steady * (1 - steady) / rows[:, None]
    before, after = pairs.T
    is_rest, others = (before == REST)[:, None], np.maximum(rows.sum() - rows[after], 1)[:, None]

    def of_before(values: Floats, power: int = 1) -> Floats:
        weighted = values * rows[:, None].astype(float) ** power
        of_rest = (weighted.sum(axis=0) - weighted[after]) / others.astype(float) ** power
        return np.asarray(np.where(is_rest, of_rest, values[before]))

    start = of_before(share)
    variance = own[after] + of_before(own, 2) + (shared[after] - of_before(shared)) ** 2
    scores = np.abs(share[after] - start) / np.sqrt(variance)
    order = np.argsort(-scores, axis=None, kind="stable")
    passed = 2 * ndtr(-scores.ravel()[order]) < FALSE_ALARM / np.arange(len(order), 0, -1)
    found = zip(*np.unravel_index(order[np.logical_and.accumulate(passed)], scores.shape), strict=True)
    changes = [
        Change(int(labels[at]), int(before[pair]), int(after[pair]), (start[pair, at], share[after[pair], at]))
        for pair, at in found
    ]
    return changes, scores.size
