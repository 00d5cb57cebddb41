"""Ridge regression for many terms and few rows, with a prior that says which terms are likely to behave alike.

Each class's weights have a Gaussian prior of covariance `S = diag(variances) + sum of F F'`. That is the same as
giving every row `x` the further features `x F`, such as the character n-grams of its words, but the fitted model has
only a weight for each term, and so those features are never made for the corpus.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.linear import MARGIN_NATS, Linear

BALANCE = 0.5
"""Rows are weighted by this power of their class's rarity. More trades accuracy for macro-F1 on the wide suite."""
NAME_LENGTH = 0.6
"""Of a class's name, beside 1 for a row. Every word of a name is telling, so a shorter vector gives larger weights."""
NAME_WEIGHT = 2.0  # how many labelled rows a class's name counts for
TOLERANCE, MOST_STEPS = 1e-3, 100  # of conjugate gradients: the residual's length, as a share of where it began


@dataclass(frozen=True)
class KernelRidge:
    """Least squares on the classes' indicators, solved in the dual with a penalty of 1."""

    variances: Floats  # (terms,), or (terms, classes) if each class has its own
    factors: tuple[Matrix, ...] = ()  # each is (leading terms, further features)
    names: Matrix | None = None  # (classes, terms): each class's name, as a row of text

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        weights, classes = targets.sum(axis=1), targets.shape[1]
        matrix, targets, weights = matrix[weights > 0], targets[weights > 0], weights[weights > 0]
        wanted, totals = targets / weights[:, None], targets.sum(axis=0)
        weights = weights * (wanted @ (totals.mean() / np.maximum(totals, 1e-30)) ** BALANCE)
        named = MARGIN_NATS * (np.eye(classes) - 1 / classes)
        return self.regress(matrix, MARGIN_NATS * (wanted - 1 / classes), weights, named)

    def regress(self, matrix: Matrix, wanted: Floats, weights: Floats, named: Floats) -> Linear:
        """Fit the `wanted` (rows, classes) scores of the rows, and the `named` (classes, classes) ones of the names."""
        intercept, classes = np.ones(len(weights), np.float32), len(named)
        if self.names is not None:  # a name says nothing of how common its class is, so it has no intercept
            matrix = sparse.vstack([matrix, self.names * np.float32(NAME_LENGTH)], "csr")
            wanted = np.vstack([wanted, named])
            weights = np.append(weights, np.full(classes, NAME_WEIGHT))
            intercept = np.append(intercept, np.zeros(classes, np.float32))

        used = np.unique(matrix.indices)
        compact, prior = matrix[:, used], self._among(used)
        noise = (1 / weights[:, None]).astype(np.float32)

        def system(duals: Floats) -> Floats:
            products = compact @ prior.covariance_times(compact.T @ duals)
            return np.asarray(products + np.outer(intercept, intercept @ duals) + noise * duals)

        duals = conjugate_gradients(system, wanted.astype(np.float32), 1 + noise)
        return Linear(self.covariance_times(matrix.T @ duals), (intercept @ duals).astype(np.float64))

    def covariance_times(self, columns: Floats) -> Floats:
        """`S @ columns`, for (terms, any)."""
        product = (self.variances[:, None] if self.variances.ndim == 1 else self.variances) * columns
        for factor in self.factors:
            leading = factor.shape[0]
            product[:leading] += factor @ (factor.T @ columns[:leading])
        return np.asarray(product)

    def _among(self, terms: Ints) -> "KernelRidge":
        """The prior of these terms alone, which are in ascending order."""
        factors = tuple(factor[terms[terms < factor.shape[0]]] for factor in self.factors)
        return KernelRidge(self.variances[terms], factors)


def conjugate_gradients(system: Callable[[Floats], Floats], right: Floats, diagonal: Floats) -> Floats:
    """Solve `system(x) = right` for all columns at once. `diagonal` (rows, 1) is roughly the system's own."""
    solution, residual = np.zeros_like(right), right.copy()
    direction = residual / diagonal
    size = first_size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(MOST_STEPS):
        if np.all(size <= TOLERANCE**2 * first_size):
            break
        image = system(direction)
        step = size / np.maximum(np.einsum("ij,ij->j", direction, image), 1e-30)
        solution += step * direction
        residual -= step * image
        scaled = residual / diagonal
        size, last_size = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + size / np.maximum(last_size, 1e-30) * direction
    return solution
