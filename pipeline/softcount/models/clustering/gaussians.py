"""A mixture of Gaussians over dense rows, with diagonal or full covariances."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from softcount.arrays import Floats, Ints
from softcount.models.counts import Additive
from softcount.models.probability import softmax

FLOOR = 1e-4  # the least variance of a component, as a share of the feature's variance over all rows
TINY = 1e-12  # added to each component's size, so that an empty one does not divide by zero


@dataclass(frozen=True)
class ClusterMoments(Additive):
    """Weighted by posterior, about the mixture's `origin`."""

    sizes: Floats  # (clusters,)
    sums: Floats  # (clusters, features)
    squares: Floats  # (clusters, features), or (clusters, features, features) if full
    log_likelihood: float = 0.0

    @staticmethod
    def of(rows: Floats, shares: Floats, full: bool, log_likelihood: float = 0.0) -> "ClusterMoments":
        squares = np.stack([rows.T * share @ rows for share in shares.T]) if full else shares.T @ rows**2
        return ClusterMoments(shares.sum(axis=0), shares.T @ rows, squares, log_likelihood)


@dataclass(frozen=True)
class Gaussians:
    origin: Floats  # (features,): near the rows' mean, so that squares do not cancel
    log_weights: Floats  # (clusters,)
    means: Floats  # (clusters, features), from the origin
    whiteners: Floats  # shaped as `ClusterMoments.squares`: (row - mean) times this is standard normal
    floor: Floats  # (features,): added to the variances, lest a component collapse on to duplicates
    log_prior = 0.0

    @staticmethod
    def around(matrix: Floats, assigned: Ints, clusters: int, full: bool) -> "Gaussians":
        """A component for each cluster of a partition."""
        origin, variances = matrix.mean(axis=0, dtype=np.float64), matrix.var(axis=0, dtype=np.float64)
        floor = FLOOR * np.where(variances > 1e-20, variances, variances.max() or 1)
        return Gaussians.estimate(ClusterMoments.of(matrix - origin, np.eye(clusters)[assigned], full), origin, floor)

    @staticmethod
    def estimate(moments: ClusterMoments, origin: Floats, floor: Floats) -> "Gaussians":
        sizes = moments.sizes + TINY
        means, identity = moments.sums / sizes[:, None], np.eye(len(origin))
        if moments.squares.ndim == 2:
            whiteners = (np.maximum(moments.squares / sizes[:, None] - means**2, 0) + floor) ** -0.5
        else:
            covariances = moments.squares / sizes[:, None, None] - means[:, :, None] * means[:, None, :]
            roots = np.linalg.cholesky(covariances + floor * identity)
            whiteners = np.stack([solve_triangular(root, identity, lower=True).T for root in roots])
        return Gaussians(origin, np.log(sizes / sizes.sum()), means, whiteners, floor)

    @property
    def full(self) -> bool:
        return self.whiteners.ndim == 3

    def bic(self, matrix: Floats) -> float:
        """The Bayesian information criterion: less is better."""
        clusters, width = self.means.shape
        parameters = clusters * (1 + width + (width * (width + 1) // 2 if self.full else width)) - 1
        return float(parameters * np.log(len(matrix)) - 2 * self.expect(matrix).log_likelihood)

    def scores(self, matrix: Floats) -> Floats:
        """(rows, clusters): log P(row, cluster)."""
        rows = matrix - self.origin
        if self.full:
            whitened = ((rows - mean) @ whitener for mean, whitener in zip(self.means, self.whiteners, strict=True))
            distances = np.column_stack([np.einsum("ij,ij->i", one, one) for one in whitened])
        else:
            precisions = self.whiteners**2
            pulls = self.means * precisions
            distances = rows**2 @ precisions.T - rows @ (2 * pulls.T) + (self.means * pulls).sum(axis=1)
        scales = self.whiteners.diagonal(axis1=1, axis2=2) if self.full else self.whiteners
        return np.asarray(self.log_weights + np.log(scales / np.sqrt(2 * np.pi)).sum(axis=1) - distances / 2)

    def assign(self, matrix: Floats) -> Ints:
        return np.asarray(self.scores(matrix).argmax(axis=1))

    def expect(self, matrix: Floats) -> ClusterMoments:
        scores = self.scores(matrix)
        shares = softmax(scores)
        log_likelihood = (scores.max(axis=1) - np.log(shares.max(axis=1))).sum()
        return ClusterMoments.of(matrix - self.origin, shares, self.full, float(log_likelihood))

    def maximise(self, moments: ClusterMoments) -> "Gaussians":
        return Gaussians.estimate(moments, self.origin, self.floor)
