"""The candidates that `auto` adds for a pretrained encoder's vectors.

An encoder has already put texts of one meaning close together, so the directions in which the corpus varies little
are mostly noise. With few labels, a class's mean therefore beats a model that weighs those directions up, as logistic
and ridge regression do. A class's name, once embedded, is one more example of the class, and a very typical one.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.methods.classification.auto.candidates import Candidates, SelfTrained, Supervised, from_totals
from softcount.methods.classification.problem import ViewLearner
from softcount.models.classification.centroids import Centroids, Discriminant, Totals
from softcount.models.classification.linear import Linear, Logistic
from softcount.models.rows import Examples, Rows, View

NAME_ROWS = 1.5  # What a name counts for in a class's mean. More suits names of topics, and less suits fine intents.
SHRINKAGE = 1.0  # The penalty on the covariance, beside its mean variance. Less suits few classes that are not topics.
NAME_EVIDENCE = 1.0  # The standard errors by which labelled rows must lean towards their own class's name.
PRIORS = {"logistic": 0.15, "means": 0.6, "names": 0.2, "discriminant": 0.8, "centroids": 0.4}
"""Together they are about twice those of the words' candidates, which are the weaker on most tasks."""


def of_sentence_vectors(
    view: View, title: str, sample: Rows, baseline: ViewLearner, labelled: Examples, names: Floats
) -> Candidates:
    """`names` (classes, dimensions) are the vectors of the classes' names, with zeros for a name that is a code."""
    discriminant = Discriminant.of(view.of(sample), SHRINKAGE)
    centre, directions = discriminant.centre, _directions(names)
    helpful = _names_help(directions, view.of(labelled.rows) - centre, labelled)
    means = NamedMeans(centre, directions if helpful else np.zeros_like(directions))
    supervised = [Supervised(f"class means on {title}", view, means, PRIORS["means"])]
    if helpful:
        nearest = Fixed(Linear(_unit(directions.T), np.zeros(len(names))))
        supervised.append(Supervised(f"class names on {title}", view, nearest, PRIORS["names"]))
    if view != baseline.view:
        supervised.append(Supervised(f"logistic on {title}", view, Logistic(), PRIORS["logistic"]))
    self_trained = (
        SelfTrained(f"discriminant on {title}", view, partial(_whitened, discriminant), PRIORS["discriminant"]),
        SelfTrained(f"centroids on {title}", view, partial(from_totals, Centroids(centre)), PRIORS["centroids"]),
    )
    return Candidates(tuple(supervised), self_trained)


@dataclass(frozen=True)
class NamedMeans:
    """The nearest-centroid rule, with each class's name among its rows."""

    centre: Floats  # (dimensions,) of the corpus
    directions: Floats  # (classes, dimensions): the names, seen from their own mean

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        slopes = _unit((matrix - self.centre).T @ targets + NAME_ROWS * self.directions.T)
        return Linear(slopes, -self.centre @ slopes)


@dataclass(frozen=True)
class Fixed:
    """A learner that needs no rows."""

    model: Linear

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return self.model


def _directions(names: Floats) -> Floats:
    """All names are alike in being short, which says nothing of a class, so their mean is taken away."""
    meaningful = np.asarray(names.any(axis=1))
    if meaningful.sum() < 2:
        return np.zeros_like(names)
    return np.asarray((names - names[meaningful].mean(axis=0)) * meaningful[:, None])


def _names_help(directions: Floats, centred: Floats, labelled: Examples) -> bool:
    """Names such as `red team` say nothing of their rows, which then lean towards them no more than to any other."""
    leanings = np.einsum("ij,ij->i", centred, directions[labelled.labels])
    return bool(leanings.mean() > NAME_EVIDENCE * leanings.std() / np.sqrt(len(leanings)))


def _whitened(discriminant: Discriminant, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The cosine with each class's mean, in the space where the corpus's shrunken covariance is a sphere."""
    means = totals.sums - np.outer(discriminant.centre, totals.rows)
    slopes = discriminant.precision @ means
    slopes /= np.sqrt(np.sum(slopes * means, axis=0)) + 1e-30
    return Linear(slopes, -discriminant.centre @ slopes)


def _unit(columns: Floats) -> Floats:
    return np.asarray(columns / (np.linalg.norm(columns, axis=0) + 1e-30))
