"""What a method gives back: one trained learner on its view of the rows, or several together."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from softcount.arrays import Floats
from softcount.models.classification.learner import Scorer
from softcount.models.classification.linear import Linear
from softcount.models.probability import log_softmax
from softcount.models.rows import Rows, View


class RowScorer(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """The sets of features that it reads."""

    def scores(self, rows: Rows, /) -> Floats:
        """(rows, classes), whose softmax is the posterior."""


@dataclass(frozen=True)
class ViewScorer:
    view: View
    scorer: Scorer
    bias: Floats | float = 0.0  # (classes,), which holds it to a class mix

    @property
    def names(self) -> tuple[str, ...]:
        return self.view.names

    def scores(self, rows: Rows) -> Floats:
        scores = self.scorer.scores(self.view.of(rows))
        return scores + self.bias if np.any(self.bias) else scores


@dataclass(frozen=True)
class Ensemble:
    scorers: tuple[RowScorer, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for scorer in self.scorers for name in scorer.names))


@dataclass(frozen=True)
class ProductOfExperts(Ensemble):
    """The posteriors multiplied, each raised to its weight. With one scorer, that is a change of temperature."""

    weights: tuple[float, ...]
    bias: Floats | float = 0.0  # (classes,)

    def scores(self, rows: Rows) -> Floats:
        pairs = zip(self.scorers, self.weights, strict=True)
        total, *others = (np.multiply(scorer.scores(rows), weight, dtype=np.float64) for scorer, weight in pairs)
        for part in (*others, self.bias):
            total += part
        return np.asarray(total)


@dataclass(frozen=True)
class MajorityVote(Ensemble):
    """The class with most votes wins. The mean log-posterior breaks ties, and grades the confidence."""

    def scores(self, rows: Rows) -> Floats:
        each = np.stack([log_softmax(scorer.scores(rows)) for scorer in self.scorers])
        mean, every_row = each.mean(axis=0), np.arange(len(rows))
        votes = (each.argmax(axis=2)[..., None] == np.arange(each.shape[2])).sum(axis=0)
        winners = np.where(votes == votes.max(axis=1, keepdims=True), mean, -np.inf).argmax(axis=1)
        mean[every_row, winners] = mean.max(axis=1) + 1e-6
        return np.asarray(mean)


def linear_parts(scorer: RowScorer) -> tuple[Floats, Floats, float]:
    """Of one linear model, perhaps tempered: the parts of its scores `factor * matrix @ weights + bias`.

    They are returned as (weights, bias, factor).
    """
    if isinstance(scorer, ProductOfExperts):
        (inner,), (outer_factor,) = scorer.scorers, scorer.weights
        weights, bias, factor = linear_parts(inner)
        return weights, outer_factor * bias + scorer.bias, outer_factor * factor
    assert isinstance(scorer, ViewScorer)
    assert isinstance(scorer.scorer, Linear)
    return scorer.scorer.weights, scorer.scorer.bias + scorer.bias, 1.0
