"""From the two directions' posteriors to one set of links."""

from collections.abc import Callable

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.links import Links
from softcount.models.alignment.bitext import Bitext
from softcount.models.kernel import kernel
from softcount.models.sequences import offsets_of

NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))

HEURISTICS: dict[str, Callable[[Bools, Bools, Ints], Bools]] = {
    "intersection": lambda forward, backward, shapes: forward & backward,
    "union": lambda forward, backward, shapes: forward | backward,
    "grow-diag-final-and": lambda forward, backward, shapes: _grow_diag_final_and(forward, backward, shapes),
    "forward": lambda forward, backward, shapes: forward,
    "backward": lambda forward, backward, shapes: backward,
}


def decode(bitext: Bitext, posteriors: Floats, symmetrise: str, threshold: float) -> Links:
    """Choose the links: by `HEURISTICS` or, for `posterior`, where the posteriors' product passes `threshold`."""
    shapes = bitext.shapes
    if symmetrise == "posterior":
        linked = posteriors[0] * posteriors[1] > threshold
    else:
        forward, backward = _best_origins(posteriors[0], shapes, False), _best_origins(posteriors[1], shapes, True)
        linked = HEURISTICS[symmetrise](forward, backward, shapes)
    cells, starts = np.flatnonzero(linked), offsets_of(shapes.prod(axis=1))
    pairs = np.searchsorted(starts, cells, side="right") - 1
    source, target = np.divmod(cells - starts[pairs], shapes[pairs, 1])
    return Links(np.flatnonzero(bitext.usable)[pairs], source, target, np.ones(len(cells), bool))


@kernel
def _best_origins(posteriors: Floats, shapes: Ints, flipped: bool) -> Bools:
    """Link each word to its likeliest origin, unless the null word is likelier."""
    linked = np.zeros(len(posteriors), np.bool_)
    cell = 0
    for pair in range(len(shapes)):
        height, width = shapes[pair, 0], shapes[pair, 1]
        origins, words, stride, step = (width, height, 1, width) if flipped else (height, width, width, 1)
        for word in range(words):
            best = start = cell + word * step
            null = 1.0
            for origin in range(origins):
                here = start + origin * stride
                null -= posteriors[here]
                if posteriors[here] > posteriors[best]:
                    best = here
            linked[best] = posteriors[best] > null
        cell += height * width
    return linked


@kernel
def _grow_diag_final_and(forward: Bools, backward: Bools, shapes: Ints) -> Bools:
    """Koehn, Och and Marcu (2003): grow the intersection into the union, then link the words that are still alone."""
    linked = np.zeros(len(forward), np.bool_)
    cell = 0
    for pair in range(len(shapes)):
        height, width = shapes[pair, 0], shapes[pair, 1]
        rows, columns = np.zeros(height, np.bool_), np.zeros(width, np.bool_)  # the words that have a link
        for i in range(height):
            for j in range(width):
                if forward[cell + i * width + j] and backward[cell + i * width + j]:
                    linked[cell + i * width + j] = rows[i] = columns[j] = True
        grown = True
        while grown:
            grown = False
            for place in range(height * width):
                if linked[cell + place]:
                    for down, across in NEIGHBOURS:
                        i, j = place // width + down, place % width + across
                        here = cell + i * width + j
                        within = 0 <= i < height and 0 <= j < width
                        if within and (forward[here] or backward[here]) and not (rows[i] and columns[j]):
                            linked[here] = rows[i] = columns[j] = grown = True
        for direction in (forward, backward):
            for i in range(height):
                for j in range(width):
                    if direction[cell + i * width + j] and not rows[i] and not columns[j]:
                        linked[cell + i * width + j] = rows[i] = columns[j] = True
        cell += height * width
    return linked
