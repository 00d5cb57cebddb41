"""The HMM alignment model (Vogel, Ney and Tillmann 1996): a word's origin is a jump from its neighbour's.

Origins are numbered from 1, between a start and an end position. A word from the null word stays where it is.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import kernel

REACH = 7  # jumps up to this long have weights of their own, so a word costs time linear in the origins
NEAR = 2 * REACH + 1
TAKEN, OFFERED = range(2)


@dataclass(frozen=True)
class Jumps:
    """p(k | i) is proportional to weights[k - i + REACH] if that is near, plus an even share of weights[NEAR]."""

    weights: Floats  # (NEAR + 1,)
    null: float = 0.1  # the null word's prior

    @classmethod
    def initial(cls) -> Self:
        """A mild preference for the next word."""
        return cls(np.append(np.exp(-0.5 * np.abs(np.arange(-REACH, REACH + 1) - 1)), 0.3))

    def expect(self, lift: Floats, null_lift: Floats, shapes: Ints, flipped: bool) -> tuple[float, Floats]:
        counts = np.zeros((2, NEAR + 1))
        return _forward_backward(lift, null_lift, shapes, flipped, self.weights, self.null, counts), counts

    def maximise(self, counts: Floats) -> Self:
        """The M-step, by Hunter's (2004) ascent step: a sentence's edges rule out jumps, so it has no closed form."""
        weights = (counts[TAKEN] + 1e-6) / (counts[OFFERED] + 1e-3)
        return replace(self, weights=weights / weights.sum())


@kernel
def _correlate(padded: Floats, near: Floats, out: Floats) -> None:
    for position in range(len(out)):
        total = 0.0
        for jump in range(NEAR):
            total += near[jump] * padded[position + jump]
        out[position] = total


@kernel
def _forward_backward(
    grids: Floats, null_lift: Floats, shapes: Ints, flipped: bool, weights: Floats, null: float, counts: Floats
) -> float:
    near, mirrored, far = weights[:NEAR], weights[:NEAR][::-1].copy(), weights[NEAR]
    log_lift = 0.0
    cell = token = 0
    for pair in range(len(shapes)):
        height, width = shapes[pair, 0], shapes[pair, 1]
        origins, words, stride, step = (width, height, 1, width) if flipped else (height, width, width, 1)
        size, anywhere = origins + 2, far / (origins + 1)
        padded = np.zeros(size + 2 * REACH)
        inner, moved, share = padded[REACH : REACH + size], np.empty(size), np.empty(size)
        inner[1:] = 1.0
        _correlate(padded, near, share)
        for i in range(size):
            share[i] = 1 / (share[i] + far)  # normalises the jumps from i

        # Forward. A last step, which emits nothing, jumps to the end position.
        emit, stay = np.zeros((words + 1, size)), np.zeros(words + 1)
        for t in range(words):
            stay[t] = null * null_lift[token + t]
            for k in range(origins):
                emit[t, k + 1] = (1 - null) * grids[cell + t * step + k * stride]
        emit[words, size - 1] = 1.0
        alpha, arrived, scale = np.zeros((words + 2, size)), np.empty((words + 1, size)), np.empty(words + 1)
        alpha[0, 0] = 1.0
        for t in range(words + 1):
            leaving = 0.0
            for i in range(size):
                inner[i] = alpha[t, i] * share[i]
                leaving += inner[i]
            _correlate(padded, mirrored, moved)
            total = stay[t]
            for k in range(size):
                arrived[t, k] = (moved[k] + anywhere * leaving) * emit[t, k]
                total += arrived[t, k]
            scale[t] = 1 / total
            for k in range(size):
                alpha[t + 1, k] = (arrived[t, k] + stay[t] * alpha[t, k]) * scale[t]
            log_lift += np.log(total)

        # Backward, with the posteriors and the counts of jumps.
        beta, offered, taken = np.ones(size), np.zeros(size), np.zeros(NEAR + 1)
        for t in range(words, -1, -1):
            for k in range(origins if t < words else 0):
                grids[cell + t * step + k * stride] = arrived[t, k + 1] * beta[k + 1] * scale[t]
            landing = 0.0
            for k in range(size):
                inner[k] = emit[t, k] * beta[k] * scale[t]
                landing += inner[k]
            _correlate(padded, near, moved)
            for i in range(size):
                leaving, onward = alpha[t, i] * share[i], (moved[i] + anywhere * landing) * share[i]
                offered[i] += leaving * onward
                beta[i] = onward + stay[t] * scale[t] * beta[i]
                for jump in range(NEAR):
                    taken[jump] += leaving * padded[i + jump]
                taken[NEAR] += leaving * landing / (origins + 1)
        for jump in range(NEAR + 1):
            counts[TAKEN, jump] += taken[jump] * weights[jump]
            for i in range(size):
                if jump == NEAR or 0 < i + jump - REACH < size:
                    counts[OFFERED, jump] += offered[i]
        cell += height * width
        token += words
    return log_lift
