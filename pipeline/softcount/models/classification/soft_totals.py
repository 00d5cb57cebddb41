"""The E-step of any linear model of terms, in single precision. With many classes that is much the faster."""

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.centroids import Totals
from softcount.models.kernel import LINE, prefetch, vector_kernel

WIDEST_SCORE = 1e8  # so that sixteen times a score fits in 32 bits
CACHED_TERMS = 500  # the commonest, which come first. Their weights and sums are in the cache already
SCATTERED_CELLS = 8_000_000  # terms times classes, from which it repays the copy to put alike rows together


def soft_totals(matrix: Matrix, weights: Floats, bias: Floats, factor: float = 1.0) -> tuple[Totals, float]:
    """Each class's totals under the softmax of `factor * matrix @ weights + bias`, and the rows' log-likelihood.

    An empty row counts for nothing.
    """
    if weights.size >= SCATTERED_CELLS:
        matrix = _alike_together(matrix)
    totals = Totals(np.zeros(weights.shape, np.float32), np.zeros(len(bias)))
    model = np.ascontiguousarray(weights, np.float32), bias.astype(np.float32), np.float32(factor)
    return totals, _add_rows(matrix.data, matrix.indices, matrix.indptr, *model, totals.sums, totals.rows)


def _alike_together(matrix: Matrix) -> Matrix:
    """The rows that are not empty, in an order in which each finds more of its terms' cells in the cache.

    Rows are grouped by their last term but one. That is rare, but less often a row's own than the very last.
    """
    filled = np.flatnonzero(np.diff(matrix.indptr))
    terms = matrix.indices[np.maximum(matrix.indptr[filled + 1] - 2, matrix.indptr[filled])]
    return matrix[filled[np.argsort(terms, kind="stable")]]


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
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if start == stop:
            continue
        for at in range(stop, np.uint64(starts[min(row + 2, len(starts) - 1)])):
            if terms[at] >= CACHED_TERMS:  # The next row's rare terms are sent for early.
                for cell in range(0, len(bias), LINE):
                    prefetch(weights, terms[at] * len(bias) + cell)
                    prefetch(sums, terms[at] * len(bias) + cell)

        for to in range(classes):
            scores[to] = bias[to]
        for four in range(starts[row], starts[row + 1], 4):  # Four terms at a time, for a quarter of the writes.
            i, a = _term(values, terms, np.uint64(four), stop)
            j, b = _term(values, terms, np.uint64(four + 1), stop)
            k, c = _term(values, terms, np.uint64(four + 2), stop)
            m, d = _term(values, terms, np.uint64(four + 3), stop)
            for to in range(classes):
                scores[to] += factor * (
                    a * weights[i, to] + b * weights[j, to] + c * weights[k, to] + d * weights[m, to]
                )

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
            term, value = np.uint32(terms[at]), scale * values[at]
            for to in range(classes):
                sums[term, to] += value * scores[to]
    return log_likelihood


@vector_kernel
def _term(values: Floats, terms: Ints, at: np.uint64, stop: np.uint64) -> tuple[np.uint32, np.float32]:
    """A row's term and its value. Past the row's end, that is its last term with a value of 0."""
    within = min(at, stop - np.uint64(1))
    return np.uint32(terms[within]), values[within] * np.float32(at < stop)
