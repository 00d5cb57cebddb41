"""The likely spans of a chain of BIO tags, each with its marginal probability (Culotta and McCallum 2004).

Viterbi's path drops a span unless it is likelier than all its rivals, which loses most of the rare entities. With a
probability for every span, a threshold can trade precision for recall instead.
"""

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.metrics.spans import Spans
from softcount.models.kernel import kernel, vector_kernel
from softcount.models.tagging.bio import apart, legal_moves
from softcount.models.tagging.chain import Lattice

LOWEST_SCORE = -30.0  # below a token's best. It leaves every sentence a legal path that single precision can hold.
# A tag with less than this share of a token's weight is not followed. Most tokens are plainly O, so that saves most of
# the work. A larger share would be faster, and would move the probabilities by more than a thousandth.
NEGLIGIBLE = 2e-5


def likely_spans(lattice: Lattice, least: float) -> tuple[Spans, Floats]:
    """Return the spans of probability `least` or more, and their probabilities.

    Only legal paths count. Of two spans that overlap, the likelier stays.
    """
    weights = _below_best(np.ascontiguousarray(lattice.scores, np.float32))
    moves = np.exp(np.maximum(lattice.transitions - lattice.transitions.max(), LOWEST_SCORE))
    moves = (moves * legal_moves(weights.shape[1])).astype(np.float32)
    found = _candidates(np.exp(weights, out=weights), moves, lattice.offsets, least)
    starts, stops, types = np.array(found[:, :3].T, np.int64, order="C")
    kept = apart(starts, stops, np.argsort(-found[:, 3], kind="stable"), len(weights))
    return Spans(starts, stops, types).take(kept), found[kept, 3]


@kernel
def _below_best(scores: Floats) -> Floats:
    """Each score less its token's best. NumPy takes several times as long over rows this short."""
    lowered = np.empty_like(scores)
    for token in range(len(scores)):
        best = scores[token, 0]
        for k in range(1, scores.shape[1]):
            best = max(best, scores[token, k])
        for k in range(scores.shape[1]):
            lowered[token, k] = max(scores[token, k] - best, np.float32(LOWEST_SCORE))
    return lowered


@vector_kernel
def _candidates(weights: Floats, moves: Floats, offsets: Ints, least: float) -> Floats:
    """(spans, 4): the start, stop, type and probability of every span of probability `least` or more, by start.

    A backward pass turns the chain into a Markov chain, in which tag k follows tag j at token t with probability
    moves[j, k] * weights[t, k] / totals[t, j]. `weights` is overwritten to that end. A span's probability is then that
    of its first tag, times that of each step which goes on, times that of not going on at its end.
    """
    size = weights.shape[1]
    totals = np.empty((np.diff(offsets).max() + 1 if len(offsets) > 1 else 1, size + 1), np.float32)
    before, now, arrivals = np.empty(size + 1, np.float32), np.empty(size + 1, np.float32), moves.T.copy()
    found: Floats = np.empty((1024, 4))
    count, negligible, tiny = 0, np.float32(NEGLIGIBLE), np.float32(1e-20)
    for sentence in range(len(offsets) - 1):
        first, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for j in range(size):
            totals[length, j] = moves[j, size]
        for t in range(length - 1, -1, -1):
            token, here, after, total = np.uint64(first + t), np.uint64(t), np.uint64(t + 1), np.float32(0)
            for k in range(size):
                weights[token, k] *= totals[after, k]
                total += weights[token, k]
            scale = np.float32(1) / total
            outside = weights[token, 0] = max(weights[token, 0] * scale, tiny)
            for j in range(size + 1):
                totals[here, j] = arrivals[0, j] * outside
            for k in range(1, size):
                weight = weights[token, k] * scale
                if weight > negligible * outside:  # O may follow any tag, so some path is always left.
                    weights[token, k] = weight
                    for j in range(size + 1):
                        totals[here, j] += arrivals[np.uint64(k), j] * weight
                else:
                    weights[token, k] = 0

        for j in range(size + 1):
            before[j] = j == size
        for t in range(length):
            token, here, followed = np.uint64(first + t), np.uint64(t), np.float32(0)
            for k in range(size):
                now[k] = 0
            for j in range(size + 1):
                if before[j] > negligible:
                    followed += before[j]
                    share = before[j] / totals[here, j]
                    for k in range(size):
                        now[k] += share * moves[j, k]
            scale, before[size] = np.float32(1) / followed, 0
            for k in range(size):
                before[k] = now[k] = now[k] * weights[token, k] * scale
            for begin in range(1, size, 2):
                reached, tag, stop = np.float64(now[begin]), begin, t + 1
                while reached >= least:
                    goes_on = 0.0
                    if stop < length:
                        goes_on = moves[tag, begin + 1] * weights[first + stop, begin + 1] / totals[stop, tag]
                    if reached * (1 - goes_on) >= least:
                        if count == len(found):
                            found = _doubled(found)
                        found[count, 0], found[count, 1], found[count, 2] = first + t, first + stop, begin // 2
                        found[count, 3] = min(reached * (1 - goes_on), 1.0)
                        count += 1
                    reached, tag, stop = reached * goes_on, begin + 1, stop + 1
    return found[:count]


@vector_kernel
def _doubled(rows: Floats) -> Floats:
    longer = np.empty((2 * len(rows), rows.shape[1]))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            longer[row, column] = rows[row, column]
    return longer
