"""Ways to choose the first centres of k-means from a sample of the rows."""

from collections.abc import Callable

import numpy as np

from softcount.arrays import Matrix
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.clustering.centres import Centres, Sums
from softcount.models.clustering.distances import squared_distances
from softcount.models.clustering.linkage import Dendrogram, Leaves

SEEDING_ROWS = 3000  # or three for each cluster, if that is more

Start = Callable[[Matrix, int, np.random.Generator], Centres]


def at_random(sample: Matrix, clusters: int, random: np.random.Generator) -> Centres:
    return Centres.of_rows(sample[np.resize(random.permutation(sample.shape[0]), clusters)])


def spread_out(sample: Matrix, clusters: int, random: np.random.Generator) -> Centres:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007): of a few rows drawn by squared distance, take the best."""
    rows, chosen = _some(sample, clusters, random), [0]
    gaps = squared_distances(rows[:1], rows)[0]
    while len(chosen) < clusters:
        draws = random.random(2 + int(np.log(clusters))) * gaps.sum()
        candidates = np.searchsorted(gaps.cumsum()[:-1], draws)
        narrowed = np.minimum(gaps, squared_distances(rows[candidates], rows))
        best = narrowed.sum(axis=1).argmin()
        chosen, gaps = [*chosen, candidates[best]], narrowed[best]
    return Centres.of_rows(rows[chosen])


def by_ward(sample: Matrix, clusters: int, random: np.random.Generator) -> Centres:
    """The means of the clusters that Ward's linkage finds."""
    rows = _some(sample, clusters, random)
    leaves = Leaves.cut(rows, Dendrogram.of(rows, np.ones(rows.shape[0]), "ward"), clusters)
    return at_random(rows, clusters, random).maximise(Sums.of(rows, leaves.clusters, clusters))


def by_contrast(sample: Matrix, clusters: int, random: np.random.Generator) -> Centres:
    """The means of random clusters whose differences have been amplified, for rows of terms.

    One text is nearly as far from any other, so rows make poor seeds.
    """
    counts = NaiveBayes().count_at_random(sample, clusters, random)
    return Centres.at(counts.terms.dense(sample.shape[1]) / np.maximum(counts.rows, 1e-12))


def _some(sample: Matrix, clusters: int, random: np.random.Generator) -> Matrix:
    return sample[random.permutation(sample.shape[0])[: max(SEEDING_ROWS, 3 * clusters)]]


STARTS: dict[str, Start] = {
    "random": at_random,
    "k-means++": spread_out,
    "ward": by_ward,
    "contrast": by_contrast,
}
