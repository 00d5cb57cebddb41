"""Linear learners with a squared penalty: logistic regression, the SVM and ridge regression.

scikit-learn's take two seconds to import, and no soft labels.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # It loads a subpackage when that is first used, which predicting never does.
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.models.probability import log_softmax
from softcount.models.sparse_rows import product

FEW_ROWS = 1000  # up to here, the rows' own span is the cheaper space to search
MARGIN_NATS = 4.0  # turns a margin, or a regression's output, into something like log-odds
CORNER = 0.5  # the width over which the hinge's corner is rounded, so that it has a gradient

Loss = Callable[[Floats, Floats], tuple[float, Floats]]
"""(scores, targets) -> the loss, and its gradient in the scores."""


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (features, classes)
    bias: Floats  # (classes,)

    def scores(self, matrix: Matrix) -> Floats:
        # In double precision, or a row's score would depend on its place in BLAS's blocks enough to show.
        return product(matrix, self.weights) + self.bias

    def scaled(self, factor: float) -> "Linear":
        return Linear(self.weights * factor, self.bias * factor)


@dataclass(frozen=True)
class Logistic:
    """Multinomial logistic regression, also known as MaxEnt."""

    cost: float = 10.0  # scikit-learn's C
    steps: int = 100

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        # Two classes have two weight vectors here and one in scikit-learn. Half the cost gives the same model.
        return _minimise(cross_entropy, matrix, targets, self.cost / (2 if targets.shape[1] == 2 else 1), self.steps)


@dataclass(frozen=True)
class Svm:
    """One class against the rest."""

    cost: float = 1.0
    steps: int = 100

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return _minimise(hinge_loss, matrix, targets, self.cost, self.steps).scaled(MARGIN_NATS / 2)


@dataclass(frozen=True)
class Ridge:
    """Least squares on the classes' indicators."""

    cost: float = 1.0  # the inverse of scikit-learn's alpha
    steps: int = 100

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        if sparse.issparse(matrix):
            return _minimise(squared_error, matrix, targets, self.cost, self.steps).scaled(MARGIN_NATS)
        weights = targets.sum(axis=1)
        mean, shares = weights @ matrix / weights.sum(), targets.sum(axis=0) / weights.sum()
        centred = matrix - mean
        scatter = (centred.T * weights) @ centred + np.eye(len(mean)) / self.cost
        slopes = np.linalg.solve(scatter, centred.T @ targets)
        return Linear(slopes, shares - mean @ slopes).scaled(MARGIN_NATS)


def cross_entropy(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    logs = log_softmax(scores)
    return -float(np.vdot(targets, logs)), np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets


def squared_error(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    weighted = scores * targets.sum(axis=1, keepdims=True)
    return float(np.vdot(scores, weighted / 2 - targets)), weighted - targets


def hinge_loss(scores: Floats, targets: Floats) -> tuple[float, Floats]:
    others = targets.sum(axis=1, keepdims=True) - targets
    (below, rise), (above, fall) = hinge(scores), hinge(-scores)
    return float(np.vdot(targets, below) + np.vdot(others, above)), targets * rise - others * fall


def hinge(margins: Floats) -> tuple[Floats, Floats]:
    """max(0, 1 - margin) with its corner rounded, and its slope."""
    shortfall = np.maximum(1 - margins, 0)
    slope = np.minimum(shortfall / CORNER, 1)
    return slope * (shortfall - slope * CORNER / 2), -slope


def descend(objective: Callable[[Floats], tuple[float, Floats]], start: Floats, steps: int) -> tuple[Floats, float]:
    """L-BFGS over an array of any shape: where it ends, and the objective there."""

    def flat(point: Floats) -> tuple[float, Floats]:
        value, gradient = objective(point.reshape(start.shape))
        return value, gradient.ravel()

    options = {"maxiter": steps, "maxcor": 6, "ftol": 1e-7, "gtol": 1e-9}
    found = scipy.optimize.minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape), float(found.fun)


def _minimise(loss: Loss, matrix: Matrix, targets: Floats, cost: float, steps: int) -> Linear:
    small, expand = _reduced(matrix.astype(np.float64))
    reach = 1 / np.sqrt(max(targets.sum(), 1) * cost / 4 + 1)  # the bias's unit, or its curvature would dwarf the rest

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = point[:-1]
        value, slope = loss(small @ weights + reach * point[-1], targets)
        gradient = np.vstack([cost * (small.T @ slope) + weights, cost * reach * slope.sum(axis=0)])
        return cost * value + float(np.vdot(weights, weights)) / 2, gradient

    point, _ = descend(objective, np.zeros((small.shape[1] + 1, targets.shape[1])), steps)
    return Linear(expand(point[:-1]), reach * point[-1])


def _reduced(matrix: Matrix) -> tuple[Matrix, Callable[[Floats], Floats]]:
    """The same rows in fewer columns, with their inner products unchanged, and the way back for weights."""
    rows, width = matrix.shape
    if rows <= min(FEW_ROWS, width):
        gram = matrix @ matrix.T
        values, vectors = np.linalg.eigh(gram.toarray() if sparse.issparse(gram) else gram)
        kept = values > 1e-10 * values.max(initial=0)
        lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
        return vectors * lengths, lambda weights: matrix.T @ (vectors / lengths @ weights)
    if not sparse.issparse(matrix):
        return matrix, lambda weights: weights
    used = sparse.eye_array(width, format="csc")[:, np.unique(matrix.indices)]
    return (matrix @ used).tocsr(), lambda weights: used @ weights
