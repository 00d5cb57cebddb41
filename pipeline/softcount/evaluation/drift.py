"""Whether new rows are like those of an earlier corpus, of which only each feature's mean and variance are kept.

The test is Srivastava and Du's (2008) for the means of many features, with the unbiased statistic of Chen and Qin
(2010). Any difference is significant in enough rows, so it must also be large enough to matter.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix

FEWEST_ROWS = 30  # on either side
LEAST_SIGNIFICANCE = 3.0  # standard errors. The statistic is skewed, so this is about one false alarm in a few hundred
LEAST_SIZE = 0.12
"""In standard deviations of the new rows. If a share s of them are of a new kind, the size is at most the root of
s / (1 - s), so under one in 70 never count. Less would also flag the small differences between a corpus's splits."""


@dataclass(frozen=True)
class Moments:
    rows: int
    means: Floats  # (features,)
    variances: Floats  # (features,)

    @staticmethod
    def of(matrix: Matrix) -> "Moments":
        matrix, rows = sparse.csr_array(matrix, dtype=np.float64), max(matrix.shape[0], 1)
        means = matrix.sum(axis=0) / rows
        variances = np.maximum(matrix.power(2).sum(axis=0) / rows - means**2, 0)
        return Moments(matrix.shape[0], means.astype(np.float32), variances.astype(np.float32))


@dataclass(frozen=True)
class Drift:
    size: float  # how far the new rows' mean has moved, along the direction in which it has, in standard deviations
    significance: float  # in standard errors
    rises: Floats  # (features,): how far each one's mean has risen, in standard errors

    @property
    def is_real(self) -> bool:
        return self.size > LEAST_SIZE and self.significance > LEAST_SIGNIFICANCE


def drift(old: Moments, matrix: Matrix) -> Drift:
    """`matrix` (rows, features) is a random sample of the new rows."""
    new, matrix = Moments.of(matrix), sparse.csr_array(matrix, dtype=np.float64)
    if min(old.rows, new.rows) < FEWEST_ROWS:
        return Drift(0.0, 0.0, np.zeros(len(old.means)))
    change, part = new.means.astype(float) - old.means, new.rows / (new.rows + old.rows)
    pooled = part * new.variances + (1 - part) * old.variances + part * (1 - part) * change**2
    weights = 1 / (pooled + pooled.mean() + 1e-12)  # Unshrunk, the variances would let the rarest words drown the rest.
    distance = weights @ (change**2 - new.variances / (new.rows - 1) - old.variances / (old.rows - 1))

    # Each row's place along the change that the other rows show.
    own_squares = matrix.power(2) @ weights - 2 * (matrix @ (weights * new.means))
    places = matrix @ (weights * change) - own_squares / (new.rows - 1)
    size, sampling = float(distance / max(places.std(), 1e-9)), 1 / new.rows + 1 / old.rows
    return Drift(size, size / np.sqrt(2 * sampling), change / np.sqrt(pooled * sampling + 1e-12))
