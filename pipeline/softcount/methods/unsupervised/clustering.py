"""Clustering a sharded corpus: mixtures and k-means through the EM loop, and linkages over rows or micro-clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Protocol, Self

import numpy as np

from softcount.arrays import Matrix
from softcount.engine.shards import Shards
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop, Outcome, once
from softcount.models.clustering.centres import Centres
from softcount.models.clustering.clusterer import ClusterAssigner
from softcount.models.clustering.gaussians import Gaussians
from softcount.models.clustering.linkage import Dendrogram, Leaves
from softcount.models.clustering.starts import Start, at_random
from softcount.models.rows import stacked

TRIAL_LOOP = Loop(rounds=10, tolerance=1e-6)  # for each start, on the sample
EXACT_ROWS = 10_000  # whose table of distances takes 800 MB
MICRO_CLUSTERS = 1000  # More are nearer to the exact linkage, and every row is compared with them all.
MOST_CELLS = 50_000_000  # clusters times features


class Refinable(ClusterAssigner, Protocol):
    @property
    def log_prior(self) -> float: ...

    def expect(self, matrix: Matrix, /) -> Any: ...

    def maximise(self, counts: Any, /) -> Self: ...


@dataclass(frozen=True)
class Points:
    """The rows to cluster, none of them empty."""

    corpus: Shards[Matrix]
    size: int
    sample: Matrix  # a bounded random part of the corpus, here; all of it, up to `EXACT_ROWS`

    @staticmethod
    def here(matrix: Matrix) -> "Points":
        return Points(Shards.here(matrix), matrix.shape[0], matrix)


class Clustering(Protocol):
    def __call__(self, points: Points, clusters: int, loop: Loop, /) -> Outcome[ClusterAssigner]: ...


@dataclass(frozen=True)
class Restarted:
    """EM from the best of several starts, which are tried side by side for a few rounds on the sample."""

    first: Callable[[Matrix, int, np.random.Generator], Refinable]
    restarts: int = 1
    seed: int = 0

    def __call__(self, points: Points, clusters: int, loop: Loop, more: Matrix | None = None) -> Outcome[Any]:
        """Cluster the corpus, together with any `more` rows that are held on the client."""

        def start() -> Refinable:
            sample = points.sample if more is None else stacked([more, points.sample])
            starts = Shards.spread(points.corpus.cluster, "seeds", range(self.restarts))
            trials = starts.gather("start", self._trial, sample, clusters)
            return max(trials, key=lambda trial: trial.history[-1]["objective"]).model

        return refine(points.corpus, start, loop, more)

    def _trial(self, number: int, sample: Matrix, clusters: int) -> Outcome[Refinable]:
        first = self.first(sample, clusters, np.random.default_rng([self.seed, number]))
        return refine(Shards.here(sample), lambda: first, TRIAL_LOOP)


def refine(
    corpus: Shards[Matrix], start: Callable[[], Refinable], loop: Loop, more: Matrix | None = None
) -> Outcome[Refinable]:
    """Run EM on the corpus, together with any `more` rows that are held on the client."""
    if more is None:
        return expectation_maximisation(
            corpus, start, lambda model, counts: model.maximise(counts), loop, attrgetter("log_prior")
        )
    return expectation_maximisation(
        corpus,
        start,
        lambda model, counts: model.maximise(counts + model.expect(more)),
        loop,
        lambda model: model.log_prior + model.expect(more).log_likelihood,
    )


def gaussians_from(start: Start, full: bool, sample: Matrix, clusters: int, random: np.random.Generator) -> Gaussians:
    """A component for each cluster that k-means finds."""
    centres = refine(Shards.here(sample), lambda: start(sample, clusters, random), TRIAL_LOOP).model
    return Gaussians.around(sample, centres.assign(sample), clusters, full)


@dataclass(frozen=True)
class Agglomerative:
    """Exact up to `EXACT_ROWS`. Beyond, the leaves are the clusters of a fine k-means, weighted by their rows."""

    linkage: str
    seed: int = 0

    def __call__(self, points: Points, clusters: int, loop: Loop) -> Outcome[ClusterAssigner]:
        return Outcome(once(lambda: self._leaves(points, clusters), loop), (), "every leaf merged")

    def _leaves(self, points: Points, clusters: int) -> Leaves:
        leaves, weights = points.sample, np.ones(points.sample.shape[0])
        if points.size > EXACT_ROWS:
            count = max(clusters, min(MICRO_CLUSTERS, MOST_CELLS // leaves.shape[1]))
            centres: Centres = Restarted(at_random, seed=self.seed)(points, count, Loop(0)).model
            sums = points.corpus.sum("micro-clusters", centres.expect)
            means, weights = centres.maximise(sums).points.T[sums.sizes > 0], sums.sizes[sums.sizes > 0]
            leaves = np.ascontiguousarray(means) if isinstance(leaves, np.ndarray) else type(leaves)(means)
        return Leaves.cut(leaves, Dendrogram.of(leaves, weights, self.linkage), clusters)
