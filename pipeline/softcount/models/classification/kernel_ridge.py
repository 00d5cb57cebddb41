"""Ridge regression for many terms and few rows, with a prior that says which terms are likely to behave alike.

Each class's weights have a Gaussian prior of covariance `S = diag(variances) + sum of F F'`. That is the same as
giving every row `x` the further features `x F`, such as the character n-grams of its words, but the fitted model has
only a weight for each term, and so those features are never made for the corpus.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.dual_solvers import by_coordinates, by_factorising, conjugate_gradients
from softcount.models.classification.linear import MARGIN_NATS, Linear
from softcount.models.sparse_rows import product, transposed_product

BALANCE = 0.5
"""Rows are weighted by this power of their class's rarity. More trades accuracy for macro-F1 on the wide suite."""
NAME_LENGTH = 0.6
"""Of a class's name, beside 1 for a row. Every word of a name is telling, so a shorter vector gives larger weights."""
NAME_WEIGHT = 2.0  # how many labelled rows a class's name counts for
FACTORISED_CLASSES, FACTORISED_ROWS, ROWS_A_CLASS = 30, 12_000, 40
"""With at least so many classes, and at most so many rows in all and to a class, factorising is the fastest solver."""
MANY_CELLS = 4_000_000
"""Labelled rows times classes. Beyond this the factors add little, and without them a far faster solver will do."""


@dataclass(frozen=True)
class KernelRidge:
    """Least squares on the classes' indicators, solved in the dual with a penalty of 1."""

    variances: Floats  # (terms,), or (terms, classes) if each class has its own
    factors: tuple[Matrix, ...] = ()  # each is (leading terms, further features)
    names: Matrix | None = None  # (classes, terms): each class's name, as a row of text
    balance: float = BALANCE

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        weights, classes = targets.sum(axis=1), targets.shape[1]
        if not weights.all():
            matrix, targets, weights = matrix[weights > 0], targets[weights > 0], weights[weights > 0]
        totals = targets.sum(axis=0)
        wanted = np.multiply(targets, MARGIN_NATS / weights[:, None], out=np.empty(targets.shape, np.float32))
        wanted -= MARGIN_NATS / classes
        weights = targets @ (totals.mean() / np.maximum(totals, 1e-30)) ** self.balance
        named = MARGIN_NATS * (np.eye(classes) - 1 / classes)
        return self.regress(matrix, wanted, weights, named)

    def regress(self, matrix: Matrix, wanted: Floats, weights: Floats, named: Floats) -> Linear:
        """Fit the `wanted` (rows, classes) scores of the rows, and the `named` (classes, classes) ones of the names."""
        intercept, classes = np.ones(len(weights), np.float32), len(named)
        if self.names is not None:  # a name says nothing of how common its class is, so it has no intercept
            matrix = sparse.vstack([matrix, self.names * np.float32(NAME_LENGTH)], "csr")
            wanted = np.vstack([wanted, named])
            weights = np.append(weights, np.full(classes, NAME_WEIGHT))
            intercept = np.append(intercept, np.zeros(classes, np.float32))

        noise, wanted = (1 / weights).astype(np.float32), wanted.astype(np.float32, copy=False)
        shared, rows = self.variances.ndim == 1, len(noise)
        if shared and classes >= FACTORISED_CLASSES and rows <= min(FACTORISED_ROWS, ROWS_A_CLASS * classes):
            scaled = _scaled(matrix, np.sqrt(self.variances))
            features = [matrix[:, : factor.shape[0]] @ factor for factor in self.factors]
            duals = by_factorising([scaled, intercept[:, None], *features], noise, wanted)
        elif shared and rows * classes > MANY_CELLS and rows > FACTORISED_ROWS:
            slopes, bias = by_coordinates(matrix, self.variances.astype(np.float32), intercept, noise, wanted)
            return Linear(slopes, bias.astype(np.float64))
        else:
            duals = self._by_gradients(matrix, intercept, noise[:, None], wanted)
        return Linear(self._times_covariance(transposed_product(matrix, duals)), (intercept @ duals).astype(np.float64))

    def covariance_times(self, columns: Floats) -> Floats:
        """`S @ columns`, for (terms, any)."""
        return self._times_covariance(columns.astype(np.result_type(columns, self.variances)))

    def _times_covariance(self, columns: Floats) -> Floats:
        """The same in place, since with many classes the columns fill much of the memory."""
        furthers = [transposed_product(factor, columns[: factor.shape[0]]) for factor in self.factors]
        columns *= self.variances[:, None] if self.variances.ndim == 1 else self.variances
        for factor, further in zip(self.factors, furthers, strict=True):
            columns[: factor.shape[0]] += product(factor, further)
        return columns

    def _by_gradients(self, matrix: Matrix, intercept: Floats, noise: Floats, wanted: Floats) -> Floats:
        used = np.flatnonzero(np.bincount(matrix.indices))
        compact, prior = matrix[:, used], self._among(used)

        def system(duals: Floats) -> Floats:
            products = product(compact, prior._times_covariance(transposed_product(compact, duals)))
            return np.asarray(products + np.outer(intercept, intercept @ duals) + noise * duals)

        return conjugate_gradients(system, wanted, 1 + noise)

    def _among(self, terms: Ints) -> "KernelRidge":
        """The prior of these terms alone, which are in ascending order."""
        factors = tuple(factor[terms[terms < factor.shape[0]]] for factor in self.factors)
        return KernelRidge(self.variances[terms], factors)


def _scaled(matrix: Matrix, by_column: Floats) -> Matrix:
    return sparse.csr_array((matrix.data * by_column[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
