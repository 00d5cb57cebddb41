"""Dimensions along which a teacher's classes differ.

Most of the distance between two rows has nothing to do with their classes, and a few prototypes cannot make up for
that. These dimensions are a linear imitation of the teacher, so the teacher itself is not needed to predict.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from softcount.arrays import Matrix
from softcount.models.classification.linear import Linear, Ridge
from softcount.models.rows import Examples, Rows, View

STEPS = 30  # of the ridge regression's solver. The imitation need not be exact


@dataclass(frozen=True)
class Guide:
    """Projects rows onto the class scores of a linear model that was fitted to the teacher's labels."""

    sources: tuple[str, ...]
    imitation: Linear

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        return self.project(Rows(np.arange(table.num_rows), matrices))

    def project(self, rows: Rows) -> Matrix:
        scores = self.imitation.scores(View(self.sources).of(rows))
        return (scores * rows.only(self.sources).filled[:, None]).astype(np.float32)


def learn_guide(taught: Examples, sources: tuple[str, ...], length: float) -> Guide:
    """Fit ridge regression to the teacher's labels. Projected rows are centred, with a norm of about `length`."""
    matrix = View(sources).of(taught.rows)
    fitted = Ridge(steps=STEPS).fit(matrix, taught.targets)
    scores = fitted.scores(matrix)
    centred = Linear(fitted.weights, fitted.bias - scores.mean(axis=0))
    return Guide(sources, centred.scaled(length / max(np.sqrt(scores.var(axis=0).sum()), 1e-3)))
