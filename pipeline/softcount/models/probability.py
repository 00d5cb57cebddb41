"""From scores to posteriors. Compiled, because NumPy is slow along a short last axis, and slow to exponentiate."""

import math
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.models.kernel import light_kernel_beside, subkernel

CHUNK_CELLS = 2048  # that are worked on together, within the fastest cache
LOWEST = -700.0  # The exponential of anything less is taken to be 0.
TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))  # for exp, highest power first
LOG_TWO, LOG_TWO_REST = 0.6931471803691238, 1.9082149292705877e-10  # The first is short, so its multiples are exact.
ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the lowest bits of the sum.


def softmax(scores: Floats) -> Floats:
    """(rows, classes) posteriors."""
    return _normalised(scores)[0]


def log_softmax(scores: Floats) -> Floats:
    logs, tops, totals = _normalised(scores)
    np.subtract(scores, tops[:, None], out=logs)
    logs -= np.log(totals)[:, None]
    return logs


def sigmoid(log_odds: Floats) -> Floats:
    """SciPy's `expit` is slower, and its import would lengthen the start of a service."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 80))))


def answered(scores: Floats) -> Bools:
    """Mark the rows that have a prediction. A scorer abstains on a row by giving every class minus infinity."""
    if scores.size and (plainly := scores[:, 0] > -np.inf).all():
        return np.asarray(plainly)
    return np.asarray(scores.max(axis=1, initial=-np.inf) > -np.inf)


def _normalised(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The posteriors, each row's top score, and the sum of its exponentials once that is taken away."""
    posteriors, tops, totals = np.array(scores, np.float64, order="C"), np.empty(len(scores)), np.empty(len(scores))
    _normalise(posteriors, tops, totals)
    return posteriors, tops, totals


def _normalise_with_numpy(scores: Floats, tops: Floats, totals: Floats) -> None:
    tops[:] = scores.max(axis=1, initial=-np.inf)
    with np.errstate(invalid="ignore"):  # A row with no answer comes out as NaN.
        scores[:] = _exponential(scores - tops[:, None])
    totals[:] = scores.cumsum(axis=1)[:, -1]  # `sum` would add in another order.
    scores *= (1 / totals)[:, None]


@light_kernel_beside(_normalise_with_numpy)
def _normalise(scores: Floats, tops: Floats, totals: Floats) -> None:
    rows, classes = scores.shape
    step = CHUNK_CELLS // max(classes, 1) + 1
    for first in range(0, rows, step):
        last = min(first + step, rows)
        for row in range(first, last):
            top = -np.inf
            for at in range(classes):
                top = scores[row, at] if scores[row, at] > top else top
            for at in range(classes):
                scores[row, at] -= top
            tops[row] = top
        cells = scores[first:last].ravel()
        for at in range(len(cells)):
            cells[at] = _exponential(cells[at])
        for row in range(first, last):
            total = np.float64(0)
            for at in range(classes):
                total += scores[row, at]
            scale = 1 / total
            for at in range(classes):
                scores[row, at] *= scale
            totals[row] = total


@subkernel
def _exponential(values: Any) -> Any:
    """Of a number of at most 0, or an array of them. Unlike a call to `exp` this vectorises, and it is as exact."""
    kept = np.maximum(values, LOWEST)
    rounded = np.float64(kept * (1 / math.log(2)) + ROUNDER)
    twos = rounded - ROUNDER
    rest = kept - twos * LOG_TWO - twos * LOG_TWO_REST
    series = 0.0
    for coefficient in TAYLOR:
        series = series * rest + coefficient
    power_of_two = np.int64((rounded.view(np.int64) + 1023 & 2047) << 52).view(np.float64)
    return series * power_of_two * (values >= LOWEST)
