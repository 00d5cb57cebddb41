"""Dawid and Skene's model where there is one source, so that classifiers are the only other witnesses.

The source gives a row its true class, except in some share of the rows, where it names any other class (Sukhbaatar et
al. 2015). That share and the sharpness of the scores are fitted together, so a weak classifier, which contradicts good
labels too, casts no doubt on them. Each can stand in for the other, and so EM would crawl: the likelihood is searched.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.probability import softmax

FITTED_CELLS = 100_000  # labelled rows times classes, which are enough to fit a few numbers
CLEAN_ROWS = 10  # imagined good labels, so that a few real ones are not taken to be mostly noise
LEAST_WRONG = 1e-3


@dataclass(frozen=True)
class LoneSource:
    """`opinions` (classifiers, rows, classes) are scores with a spread of 1, by models that never saw those labels."""

    wrong_share: float
    sharpness: Floats  # (classifiers,)

    @staticmethod
    def fitted(opinions: Floats, labels: Ints, least: float, most: float) -> "LoneSource":
        """The likeliest, with a share of wrong labels between these bounds."""
        stride = opinions[0].size // FITTED_CELLS + 1
        opinions, labels = opinions[:, ::stride], labels[::stride]

        def loss(point: Floats) -> float:
            prior = CLEAN_ROWS * np.log(1 - point[0]) - np.sum((point[1:] - 1) ** 2) / 8
            return -float(LoneSource(point[0], point[1:]).log_likelihood(opinions, labels) + prior)

        low, high = np.array([least, *[0.1] * len(opinions)]), np.array([most, *[10] * len(opinions)])
        point = _compass_search(loss, np.clip([0.05, *np.ones(len(opinions))], low, high), low, high)
        return LoneSource(float(point[0]), point[1:])

    def expected(self, opinions: Floats) -> Floats:
        """(rows, classes): the chance of each class before the row's label is known."""
        return softmax(np.tensordot(self.sharpness, opinions, 1))

    def chances_wrong(self, opinions: Floats, labels: Ints) -> Floats:
        if_right, if_wrong = self._likelihoods(opinions, labels)
        return np.asarray(if_wrong / (if_right + if_wrong))

    def log_likelihood(self, opinions: Floats, labels: Ints) -> float:
        return float(np.log(np.add(*self._likelihoods(opinions, labels))).sum())

    def _likelihoods(self, opinions: Floats, labels: Ints) -> tuple[Floats, Floats]:
        """Each row's chance of having its label and being of that class, and of having it and being of another."""
        own = self.expected(opinions)[np.arange(len(labels)), labels]
        return own * (1 - self.wrong_share), (1 - own) * self.wrong_share / (opinions.shape[2] - 1)


def _compass_search(loss: Callable[[Floats], float], point: Floats, least: Floats, most: Floats) -> Floats:
    """Minimise over a few positive numbers. SciPy's optimisers take longer to import than the whole audit to run."""
    lowest = loss(point)
    for factor in np.exp(0.5 ** np.arange(7)):
        before = np.inf
        while lowest < before:
            before = lowest
            for move in np.vstack([factor ** np.eye(len(point)), factor ** -np.eye(len(point))]):
                moved = np.clip(point * move, least, most)
                if (moved != point).any() and (found := loss(moved)) < lowest:
                    point, lowest = moved, found
    return point
