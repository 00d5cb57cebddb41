"""Fitting the chance that a row has a class, from the corpus, the labelled rows and any examples of no class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.methods.classification.class_mix import places_in_class
from softcount.methods.classification.open_set.coverage import STEEPNESS, Coverage
from softcount.methods.classification.open_set.space import learn_space
from softcount.models.classification.class_means import ClassMeans
from softcount.models.classification.linear import descend
from softcount.models.classification.membership import Membership, nearness, sigmoid, unit_rows
from softcount.models.rows import Rows

CORPUS_ROWS = 8000  # that are clustered. More find smaller classes, and take longer
LSA_DIMENSIONS, DIMENSIONS_A_CLASS = 100, 8
"""With no example to go by, fewer dimensions keep the clusters to subjects that are as broad as the classes."""
SOME_EVIDENCE, CLEAR_EVIDENCE = 2.0, 5.0
"""In nats, that part of the corpus is uncovered. Less finds smaller unknown classes, and raises more false alarms."""
MEASURED_ROWS = 3000  # labelled ones, of which every pair is compared
MOST_EXAMPLES = 1500  # of each kind. The model keeps them, and compares every row with them all
NEIGHBOURS, OWN_SHARE = 20, 0.3
"""An example is moved to the mean of its neighbours in the corpus, plus this much of itself, to be more typical."""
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
    corpus_rows = sample.only(names).thinned(CORPUS_ROWS)
    # Rows that the clusters were not fitted to fall between them, which would look like a gap in the coverage.
    if has_class.all() or len(corpus_rows) < NEIGHBOURS:
        corpus_rows = Rows.joined([corpus_rows.without(examples), examples.only(names).thinned(CORPUS_ROWS)])
    dimensions = DIMENSIONS_A_CLASS * len(np.unique(labels)) if has_class.all() else LSA_DIMENSIONS
    space = learn_space(corpus_rows, names, min(dimensions, LSA_DIMENSIONS), seed)
    corpus, points = space.of(corpus_rows).astype(np.float32), space.of(examples).astype(np.float32)
    coverage = Coverage.of(corpus, points[has_class], labels[has_class], seed)
    cut, evidence = coverage.cut(_weights_like_corpus(points[has_class], labels[has_class], corpus))
    if evidence < SOME_EVIDENCE and has_class.all():
        return None

    no_examples, centres = np.zeros((0, points.shape[1])), coverage.centres.astype(np.float64)
    model = Membership(space, centres, coverage.logs, no_examples, no_examples, np.array([STEEPNESS, 0, 0]), 0.0)
    signs = model.signs(points)
    signs[has_class, 0] = coverage.of_labelled
    uncovered = float(sigmoid(STEEPNESS * (cut - coverage.of_corpus)).mean()) if evidence >= SOME_EVIDENCE else 0.0
    if has_class.all():
        model = replace(model, bias=-STEEPNESS * cut)
        return OpenSet(model, uncovered, sigmoid(signs @ model.weights + model.bias), evidence >= CLEAR_EVIDENCE)

    anchors = []
    for column, kind in enumerate((has_class, ~has_class), 1):
        kept = points[random.permutation(np.flatnonzero(kind))[:MOST_EXAMPLES]]
        anchors.append(_made_typical(kept, corpus))
        signs[:, column] = nearness(np.where(points @ kept.T > SAME_ROW, -np.inf, points @ anchors[-1].T))
    share = share or max(uncovered, float(np.mean(~has_class)))
    weights, bias = _logistic(signs, has_class, share)
    model = replace(model, members=anchors[0], outsiders=anchors[1], weights=weights, bias=bias)
    return OpenSet(model, share, sigmoid(signs @ weights + bias), is_clear=True)


def class_means(labelled: Matrix, labels: Ints, corpus: Matrix) -> ClassMeans:
    """From at most `MEASURED_ROWS` labelled rows, which are taken from each class in turn."""
    kept = np.lexsort((labels, places_in_class(labels)))[:MEASURED_ROWS]
    return ClassMeans.of(labelled[kept], labels[kept], labels.max() + 1, corpus)


def _weights_like_corpus(points: Floats, labels: Ints, corpus: Floats) -> Floats:
    """Weights under which the labelled rows have the class mix that best explains the corpus."""
    classes = np.unique(labels, return_inverse=True)[1]
    return np.asarray((class_means(points, classes, corpus).nearest_mix() / np.bincount(classes))[classes])


def _made_typical(points: Floats, corpus: Floats) -> Floats:
    cosines = points @ corpus.T
    count = min(NEIGHBOURS, len(corpus) // NEIGHBOURS + 1)
    neighbours = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
    return unit_rows(corpus[neighbours].mean(axis=1, dtype=np.float64) + OWN_SHARE * points)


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
