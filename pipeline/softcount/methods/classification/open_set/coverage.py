"""Finding the parts of a corpus that the labelled rows do not cover, with no example of such a part.

If every row has a known class, a class's labelled rows are scattered as its rows in the corpus are. A class that
nobody labelled shows as clusters that ought to hold some labelled rows and hold none. This is learning from positive
and unlabelled examples (Elkan and Noto 2008), with clusters as the estimate of density.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.methods.classification.open_set.space import mean_directions, nearest, spherical_k_means
from softcount.models.classification.membership import cluster_shares, sigmoid, unit_rows

FINENESS = (1, 1, 1.5, 1.5, 2, 2, 3, 3)  # clusters for each class, in each clustering. A single one is too noisy
MOST_GROUPS = 150  # that FINENESS multiplies. More cost time in every prediction
LABELS_A_GROUP = 12  # With many labels for each class, finer clusters can still be told to be empty.
ROWS_A_CLUSTER = 10  # of the corpus, on average. A small corpus gets fewer clusters
SMOOTHING = 0.5  # labelled rows, added to those found in a cluster and to those expected
STEEPNESS = 3.0  # log-odds of having a class, for each unit of log coverage
STRAY_CHANCE = 0.05  # the chance that a labelled row lies in an uncovered part all the same
GOOD_SEPARATION = 0.5
"""Below it the evidence is discounted: where classes are not clusters, a skewed corpus looks like an uncovered one."""
CUTS = np.arange(-2.5, 0, 0.05)  # log coverages, of which one is to have even odds
USUAL_CUT, CUT_DEVIATION = -0.9, 0.25
"""Its prior: about halfway between a covered cluster and an empty one. With few labels the likeliest cut is wild."""


@dataclass(frozen=True)
class Coverage:
    centres: Floats  # (clusters, dimensions)
    logs: Floats  # (clusters,): the log of the labelled rows in each, over the number to be expected
    of_corpus: Floats  # (corpus rows,): the mean of those logs around each row
    of_labelled: Floats  # (labelled rows,): the same, as it would be if the row had no label
    expected: Floats  # (corpus rows,): how many labelled rows each stands for
    separation: float  # from 0 to 1: how far beyond chance a labelled row's nearest class is its own

    @staticmethod
    def of(corpus: Floats, labelled: Floats, labels: Ints, seed: int) -> "Coverage":
        """Rows are points of a `Space`."""
        random, counts = np.random.default_rng(seed), np.bincount(labels)
        # A class may have far more or fewer than its share of the labels, so each is reckoned by itself.
        guesses = nearest(corpus, mean_directions(labelled, labels, len(counts)))
        expected = counts[guesses] / np.bincount(guesses)[guesses]
        groups = min(max(int(np.count_nonzero(counts)), len(labels) / LABELS_A_GROUP), MOST_GROUPS)

        centres: list[Floats] = []
        found_in, expected_in, own_clusters = [], [], []
        for fineness in FINENESS:
            size = min(int(fineness * groups) + 2, len(corpus) // ROWS_A_CLUSTER + 1)
            clustering = spherical_k_means(corpus, size, random)
            own_cluster = nearest(labelled, clustering)
            own_clusters.append(own_cluster + sum(len(earlier) for earlier in centres))
            centres.append(clustering)
            found_in.append(np.bincount(own_cluster, minlength=len(clustering)))
            expected_in.append(np.bincount(nearest(corpus, clustering), expected, len(clustering)))

        all_centres, smoothed = np.concatenate(centres), np.concatenate(found_in) + SMOOTHING
        logs = np.log(smoothed / (np.concatenate(expected_in) + SMOOTHING))
        shares, own = cluster_shares(labelled, all_centres), np.column_stack(own_clusters)
        own_part = np.take_along_axis(shares, own, axis=1) * np.log(smoothed[own] / (smoothed[own] - 1))
        return Coverage(
            centres=all_centres,
            logs=logs,
            of_corpus=cluster_shares(corpus, all_centres) @ logs,
            of_labelled=shares @ logs - own_part.sum(axis=1),
            expected=expected,
            separation=_separation(labelled, labels),
        )

    def cut(self, weights: Floats) -> tuple[float, float]:
        """The log coverage below which rows mostly have no class, and the log-likelihood that it gains over none.

        A cut is good if the labelled rows are likely as a sample of the rows that lie above it. But where one class is
        most of the corpus and has no more labels than the others, its outlying parts are guessed to be theirs, and look
        uncovered. So the gain must also hold when the rows have `weights` that make their class mix the corpus's.
        """
        gains = np.array([self._gains(cut, self.expected).sum() for cut in CUTS])
        posterior = np.exp(gains - gains.max() - ((CUTS - USUAL_CUT) / CUT_DEVIATION) ** 2 / 2)
        cut = float(np.average(CUTS, weights=posterior))
        worth = weights * weights.sum() / (weights @ weights)  # They sum to Kish's effective size.
        trust = min(1, self.separation / GOOD_SEPARATION) ** 2
        return cut, trust * float(min(gains.max(), worth @ self._gains(cut, None)))

    def _gains(self, cut: float, corpus_weights: Floats | None) -> Floats:
        """(labelled rows,): how much likelier the cut makes each, in nats."""
        labelled = STRAY_CHANCE + sigmoid(STEEPNESS * (self.of_labelled - cut))
        corpus = STRAY_CHANCE + sigmoid(STEEPNESS * (self.of_corpus - cut))
        return np.asarray(np.log(labelled / np.average(corpus, weights=corpus_weights)))


def _separation(points: Floats, labels: Ints) -> float:
    """Of the nearest class mean, each row being left out of its own."""
    every_row, members = np.arange(len(labels)), np.eye(labels.max() + 1, dtype=points.dtype)[labels]
    sums = members.T @ points
    cosines = points @ unit_rows(sums).T
    cosines[every_row, labels] = np.sum(points * unit_rows(sums[labels] - points), axis=1)
    chance = float(np.sum(members.mean(axis=0) ** 2))
    return max(0.0, float(np.mean(cosines.argmax(axis=1) == labels)) - chance) / max(1 - chance, 1e-9)
