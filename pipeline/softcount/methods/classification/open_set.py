"""Fitting the chance that a row has a class, from the corpus, the labelled rows and any examples of no class.

If every row has a known class, a class's labelled rows are scattered as its rows in the corpus are. A class that
nobody labelled shows as clusters that ought to hold some labelled rows and hold none. This is learning from positive
and unlabelled examples (Elkan and Noto 2008), with clusters as the estimate of density.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.methods.classification.class_mix import some_of_each
from softcount.methods.classification.space import learn_space, mean_directions, nearest, spherical_k_means
from softcount.models.classification.class_means import MOST_ROWS, ClassMeans
from softcount.models.classification.linear import descend
from softcount.models.classification.membership import Membership, cluster_shares, nearness
from softcount.models.probability import sigmoid
from softcount.models.rows import Rows

CORPUS_ROWS, DIMENSIONS = 8000, 100  # that are clustered. More find smaller classes, and take longer
FINENESS = (1, 1, 1.5, 1.5, 2, 2, 3, 3)  # clusters for each class, in each clustering. A single one is too noisy
MOST_GROUPS = 150  # that FINENESS multiplies. More cost time in every prediction
ROWS_A_GROUP = 12  # A small corpus gets fewer clusters, and many labelled rows allow more, by so many rows to each.
SMOOTHING = 0.5  # labelled rows, added to those found in a cluster and to those expected
CUT, STEEPNESS = -0.8, 3.0
"""The log coverage that has even odds, about halfway from a covered cluster to an empty one, and the slope there."""
STRAY_CHANCE = 0.05  # the chance that a labelled row lies in an uncovered part all the same
SOME_EVIDENCE, CLEAR_EVIDENCE = 2.0, 5.0
"""In nats, that part of the corpus is uncovered. Less finds smaller unknown classes, and raises more false alarms."""
MOST_EXAMPLES = 1500  # of each kind. The model keeps them, and compares every row with them all
SAME_ROW = 0.995  # the cosine above which two rows are taken for copies
USUAL_WEIGHTS, WEIGHT_DEVIATIONS = np.array([2.0, 0.4, -0.4]), np.array([1.0, 0.3, 0.3])
"""The prior on the signs' weights, which decides them when few rows are labelled as having no class."""


@dataclass(frozen=True)
class OpenSet:
    model: Membership
    share: float  # of the corpus that has no class
    held_out: Floats  # (examples,): each one's chance of having a class, by a model that did not know its label
    is_clear: bool  # whether rows with no class are beyond doubt, or only likely


def fit_open_set(
    sample: Rows, examples: Rows, labels: Ints, names: Sequence[str], share: float | None, seed: int
) -> OpenSet | None:
    """None if nothing shows that any row lacks a class.

    `examples` are distinct labelled rows, with a label of -1 for no class. `share` is that of such rows in the
    corpus, if a random sample has shown it. Rows are compared by the features with these `names`.
    """
    random, has_class = np.random.default_rng(seed), labels >= 0
    # Rows that the clusters were not fitted to fall between them, which would look like a gap in the coverage.
    unlabelled, examples = sample.only(names).thinned(CORPUS_ROWS).without(examples), examples.only(names)
    rows = Rows.joined([unlabelled, examples.thinned(CORPUS_ROWS)])
    space = learn_space(rows, names, DIMENSIONS, seed)
    corpus, points = space.of(rows).astype(np.float32), space.of(examples).astype(np.float32)
    members, classes = points[has_class], np.unique(labels[has_class], return_inverse=True)[1]
    centres, logs, of_members = _coverage(corpus, members, classes, random)
    covered = sigmoid(STEEPNESS * (cluster_shares(corpus, centres) @ logs - CUT))
    members_covered = sigmoid(STEEPNESS * (of_members - CUT))
    evidence = _evidence(members_covered, covered, classes, class_means(members, classes, corpus, seed).nearest_mix())
    uncovered = 1 - float(covered.mean()) if evidence >= SOME_EVIDENCE else 0.0

    no_rows, weights = np.zeros((0, points.shape[1])), np.array([STEEPNESS, 0, 0])
    model = Membership(space, centres.astype(np.float64), logs, no_rows, no_rows, weights, bias=-STEEPNESS * CUT)
    if has_class.all():
        return OpenSet(model, uncovered, members_covered, evidence >= CLEAR_EVIDENCE) if uncovered else None

    signs = model.signs(points)
    signs[has_class, 0] = of_members
    anchors = []
    for column, kind in enumerate((has_class, ~has_class), 1):
        anchors.append(points[random.permutation(np.flatnonzero(kind))[:MOST_EXAMPLES]].astype(np.float64))
        cosines = points @ anchors[-1].T
        signs[:, column] = nearness(np.where(cosines > SAME_ROW, -np.inf, cosines))
    share = share or max(uncovered, float(np.mean(~has_class)))
    weights, bias = _logistic(signs, has_class, share)
    model = replace(model, members=anchors[0], outsiders=anchors[1], weights=weights, bias=bias)
    return OpenSet(model, share, sigmoid(signs @ weights + bias), is_clear=True)


def class_means(labelled: Matrix, labels: Ints, corpus: Matrix, seed: int) -> ClassMeans:
    kept = some_of_each(labels, MOST_ROWS, seed)
    return ClassMeans.of(labelled[kept], labels[kept], labels.max() + 1, corpus)


def _coverage(
    corpus: Floats, labelled: Floats, labels: Ints, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The centres of some clusters, and the log of the labelled rows in each over the number to be expected.

    The last is the mean of those logs around each labelled row, as it would be if the row had no label.
    """
    counts = np.bincount(labels)
    # A class may have far more or fewer than its share of the labels, so each is reckoned by itself.
    guesses = nearest(corpus, mean_directions(labelled, labels, len(counts)))
    stands_for = counts[guesses] / np.bincount(guesses)[guesses]
    groups = min(max(len(counts), len(labels) / ROWS_A_GROUP), MOST_GROUPS)
    sizes = [min(int(fineness * groups) + 2, len(corpus) // ROWS_A_GROUP + 1) for fineness in FINENESS]
    clusterings = [spherical_k_means(corpus, size, random) for size in sizes]

    centres, starts = np.concatenate(clusterings), np.cumsum([0, *map(len, clusterings[:-1])])

    def clusters_of(points: Floats) -> Ints:
        """(rows, clusterings) places among all the centres."""
        return np.asarray(starts + np.column_stack([nearest(points, clustering) for clustering in clusterings]))

    own = clusters_of(labelled)
    found = np.bincount(own.ravel(), minlength=len(centres)) + SMOOTHING
    expected = np.bincount(clusters_of(corpus).ravel(), stands_for.repeat(len(starts)), len(centres)) + SMOOTHING
    logs, shares = np.log(found / expected), cluster_shares(labelled, centres)
    own_part = np.take_along_axis(shares, own, axis=1) * np.log(found[own] / (found[own] - 1))
    return centres, logs, shares @ logs - own_part.sum(axis=1)


def _evidence(labelled: Floats, corpus: Floats, labels: Ints, mix: Floats) -> float:
    """In nats, that the labelled rows were drawn only from the covered part, given each row's chance of being in it.

    Where one class is most of the corpus and has no more labels than the others, its outlying parts look uncovered.
    So the labelled rows are weighted to the `mix` of their classes that best explains the corpus.
    """
    weights = (mix / np.bincount(labels))[labels]
    worth = weights * weights.sum() / (weights @ weights)  # They sum to Kish's effective size.
    return float(worth @ np.log((STRAY_CHANCE + labelled) / (STRAY_CHANCE + corpus.mean())))


def _logistic(signs: Floats, has_class: Bools, share: float) -> tuple[Floats, float]:
    """The weights and the bias, for a corpus of which this `share` has no class."""
    centre = signs.mean(axis=0)

    def objective(point: Floats) -> tuple[float, Floats]:
        log_odds, surprise = (signs - centre) @ point[:-1] + point[-1], (point[:-1] - USUAL_WEIGHTS) / WEIGHT_DEVIATIONS
        loss = np.logaddexp(0, np.where(has_class, -log_odds, log_odds)).sum() + surprise @ surprise / 2
        slope = sigmoid(log_odds) - has_class
        return float(loss), np.append(slope @ (signs - centre) + surprise / WEIGHT_DEVIATIONS, slope.sum())

    point = descend(objective, np.append(USUAL_WEIGHTS, 0.0), steps=50)[0]
    change_of_prior = np.log((1 - share) / share) - np.log(has_class.sum() / (~has_class).sum())
    return point[:-1], float(point[-1] - centre @ point[:-1] + change_of_prior)
