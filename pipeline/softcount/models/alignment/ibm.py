"""IBM models 1 and 2 (Brown et al. 1993): each word picks its origin on its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import kernel


@dataclass(frozen=True)
class Diagonal:
    """A prior that falls as exp(-tension * distance from the grid's diagonal) (Dyer, Chahuneau and Smith 2013)."""

    tension: float
    null: float | None  # the null word's prior; with None it is one more position

    def expect(self, lift: Floats, null_lift: Floats, shapes: Ints, flipped: bool) -> tuple[float, Floats]:
        lengths = shapes[:, int(flipped)]
        null = 1 / (lengths + 1) if self.null is None else np.full(len(lengths), self.null)
        return _posteriors(lift, null_lift, shapes, flipped, self.tension, null), np.zeros(0)

    def maximise(self, counts: Floats) -> Self:
        return self


IBM1 = Diagonal(tension=0.0, null=None)
IBM2 = Diagonal(tension=4.0, null=0.1)


@kernel
def _posteriors(grids: Floats, null_lift: Floats, shapes: Ints, flipped: bool, tension: float, null: Floats) -> float:
    log_lift = 0.0
    cell = token = 0
    weights = np.empty(shapes.max() if len(shapes) else 0)
    for pair in range(len(shapes)):
        height, width = shapes[pair, 0], shapes[pair, 1]
        origins, words, stride, step = (width, height, 1, width) if flipped else (height, width, width, 1)
        growth = np.exp(tension / origins)
        for word in range(words):
            start = cell + word * step
            rising = np.exp(tension * (0.5 / origins - (word + 0.5) / words))  # one exp a word, not one a cell
            falling = 1 / rising
            priors = total = 0.0
            for origin in range(origins):
                prior = min(rising, falling)
                weights[origin] = prior * grids[start + origin * stride]
                priors += prior
                total += weights[origin]
                rising *= growth
                falling *= 1 / growth
            share = (1 - null[pair]) / priors
            total = share * total + null[pair] * null_lift[token + word]
            for origin in range(origins):
                grids[start + origin * stride] = weights[origin] * (share / total)
            log_lift += np.log(total)
        cell += height * width
        token += words
    return log_lift
