"""A linear probe of an encoder's vectors, whose scores are added to a CRF's.

A CRF that is trained under dropout on a few hundred sentences is noisy, and ridge regression, solved exactly, errs in
other places. On the training files of benchmarks/entities.py their sum gains about a point of F1.
"""

from dataclasses import replace

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.tagging.crf import Crf

PENALTY = 1000.0  # for vectors of variance 1. Four times as much does as well.
WEIGHT = 4.0  # Much more would drown the CRF's transitions, and the rare tags, which ridge regression scores low.


def with_probe(crf: Crf, vectors: Floats, tags: Ints) -> Crf:
    """`vectors` is (tokens, dimensions), and a tag of -1 is left out.

    The probe becomes K more dimensions of a word's embedding, which pass straight to its own tags' scores.
    """
    hidden, size = crf.output.shape
    inputs, targets = vectors[tags >= 0], np.eye(size, dtype=np.float32)[tags[tags >= 0]]
    centre = inputs.mean(axis=0)
    inputs -= centre
    weights = np.linalg.solve(inputs.T @ inputs + PENALTY * np.eye(len(centre)), inputs.T @ targets)
    intercepts = targets.mean(axis=0) - centre @ weights

    window = np.pad(crf.window.reshape(3, len(crf.edge), hidden + size), ((0, 0), (0, size), (0, 0)))
    window[1, -size:, hidden:] = WEIGHT * np.eye(size)
    return replace(
        crf,
        attributes=np.pad(crf.attributes, ((0, 0), (0, size))),
        projection=np.hstack([crf.projection, weights], dtype=np.float32),
        edge=np.pad(crf.edge, (0, size)),
        window=window.reshape(-1, hidden + size),
        bias=crf.bias + np.pad(WEIGHT * intercepts, (hidden, 0)).astype(np.float32),
    )
