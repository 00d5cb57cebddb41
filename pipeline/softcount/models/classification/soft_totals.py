"""The E-step of any linear model of terms, in single precision. With many classes that is much the faster."""

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.centroids import Totals
from softcount.models.kernel import prefetch, vector_kernel

WIDEST_SCORE = 1e8  # so that sixteen times a score fits in 32 bits
LINE = 16  # weights in a line of the cache


def soft_totals(matrix: Matrix, weights: Floats, bias: Floats, factor: float = 1.0) -> tuple[Totals, float]:
    """Each class's totals under the softmax of `factor * matrix @ weights + bias`, and the rows' log-likelihood.

    An empty row counts for nothing.
    """
    totals = Totals(np.zeros(weights.shape, np.float32), np.zeros(len(bias)))
    model = np.ascontiguousarray(weights, np.float32), bias.astype(np.float32), np.float32(factor)
    return totals, _add_rows(matrix.data, matrix.indices, matrix.indptr, *model, totals.sums, totals.rows)


@vector_kernel
def _add_rows(
    values: Floats,
    terms: Ints,
    starts: Ints,
    weights: Floats,
    bias: Floats,
    factor: np.float32,
    sums: Floats,
    rows: Floats,
) -> float:
    classes, log_likelihood = np.uint64(len(bias)), 0.0
    scores = np.empty(len(bias), np.float32)
    for row in range(len(starts) - 1):
        start, stop = starts[row], starts[row + 1]
        if start == stop:
            continue
        for to in range(classes):
            scores[to] = bias[to]
        for at in range(start, stop, 2):  # Two terms at a time, for half the writes.
            following = min(at + 1, stop - 1)
            # Rare terms' cells are not in the cache, so this row's sums and the next row's weights are sent for early.
            ahead = min(at + stop - start, len(terms) - 2)
            for cell in range(0, len(bias), LINE):
                prefetch(weights, terms[ahead] * len(bias) + cell)
                prefetch(weights, terms[ahead + 1] * len(bias) + cell)
                prefetch(sums, terms[at] * len(bias) + cell)
                prefetch(sums, terms[following] * len(bias) + cell)
            one, value = terms[at], factor * values[at]
            other, further = terms[following], factor * values[following] * np.float32(following != at)
            for to in range(classes):
                scores[to] += value * weights[one, to] + further * weights[other, to]

        top = np.int32(-16 * WIDEST_SCORE)  # in sixteenths, since only a maximum of integers vectorises
        for to in range(classes):
            scores[to] = min(max(scores[to], np.float32(-WIDEST_SCORE)), np.float32(WIDEST_SCORE))
            top = max(top, np.int32(np.float32(16) * scores[to]))
        shift, total = np.float32(top / 16), np.float32(0)
        for to in range(classes):  # exp(x) is the 64th power of exp(x / 64), for which a short series is enough
            part = max(scores[to] - shift, np.float32(-32)) * np.float32(1 / 64)
            power = np.float32(1 / 2) + part * (np.float32(1 / 6) + part * np.float32(1 / 24))
            power = np.float32(1) + part * (np.float32(1) + part * power)
            for _ in range(6):
                power *= power
            scores[to] = power
            total += power
        log_likelihood += shift + np.log(np.float64(total))

        scale = np.float32(1) / total
        for to in range(classes):
            rows[to] += scale * scores[to]
        for at in range(start, stop):
            term, value = terms[at], scale * values[at]
            for to in range(classes):
                sums[term, to] += value * scores[to]
    return log_likelihood
