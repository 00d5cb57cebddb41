"""Choosing the number of clusters, by trying each on a small sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Matrix
from softcount.engine.shards import Shards
from softcount.methods.rounds import Loop
from softcount.methods.unsupervised.clustering import Clustering, Points
from softcount.models.clustering.distances import silhouette, squared_distances
from softcount.models.clustering.gaussians import Gaussians

TRIAL_ROWS = 3000  # The silhouette compares every pair of them.
TRIAL_LOOP = Loop(rounds=10, tolerance=1e-4)


@dataclass(frozen=True)
class ScoredCount:
    clusters: int
    silhouette: float
    bic: float | None  # for a mixture of Gaussians, whose clusters need not be round

    @property
    def merit(self) -> float:
        return self.silhouette if self.bic is None else -self.bic


def compare_counts(method: Clustering, points: Points, counts: Sequence[int], seed: int) -> list[ScoredCount]:
    """Cluster a sample with each number of clusters, one task for each, and score the results."""
    sample = points.sample[np.random.default_rng(seed).permutation(points.sample.shape[0])[:TRIAL_ROWS]]
    if sparse.issparse(sample):
        sample = sample[:, np.unique(sample.indices)]
    return Shards.spread(points.corpus.cluster, "counts", counts).gather("compare", _candidate, method, sample)


def _candidate(clusters: int, method: Clustering, sample: Matrix) -> ScoredCount:
    model = method(Points.here(sample), clusters, TRIAL_LOOP).model
    score = silhouette(np.sqrt(squared_distances(sample, sample)), model.assign(sample))
    return ScoredCount(clusters, score, model.bic(sample) if isinstance(model, Gaussians) else None)
