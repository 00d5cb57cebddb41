"""From a blend's scores to probabilities: a softmax if a row has one class, and a sigmoid if it has any number."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import sparse

from softcount.arrays import Bools, Floats
from softcount.methods.classification.class_mix import MixEstimate, MixSource, spread
from softcount.models.classification.centroids import Centroids, Totals
from softcount.models.classification.linear import cross_entropy
from softcount.models.classification.row_scorers import ProductOfExperts, linear_parts
from softcount.models.classification.soft_totals import soft_totals
from softcount.models.probability import sigmoid, softmax
from softcount.models.rows import Rows, View, block_rows
from softcount.models.sparse_rows import transposed_product

SOFT_CONFIDENCE = 0.8
"""How far from chance to certainty the mean soft label is. Softer ones drift to topics; harder ones keep mistakes."""
RARE_FAVOUR = 0.4
"""A row gets the class with the highest probability over this power of its share. More trades accuracy for macro-F1."""
SCALING_ROWS = 1000  # enough to measure how sharp scores are


class Link(Protocol):
    """Scores are (rows, classes), of rows of the corpus unless they come with targets."""

    @property
    def classes(self) -> int: ...

    def standard(self, scores: Floats) -> tuple[Floats, float]:
        """The centre and the unit in which candidates' scores are compared."""

    def loss(self, scores: Floats, targets: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood of the targets, and its gradient in the scores."""

    def chance(self, targets: Floats) -> Floats:
        """The scores of a model that ignores the features: one for each class, or one for all."""

    def bias(self, scores: Floats) -> Floats:
        """(classes,) for a finished model with these scores."""

    def labeller(self, blend: ProductOfExperts, sample: Rows) -> ProductOfExperts:
        """The blend as it gives soft labels to the corpus."""

    def totals(self, rows: Rows, view: View, labeller: ProductOfExperts) -> Totals:
        """The sums of the view's features under the labeller's soft labels."""


@dataclass(frozen=True)
class Softmax:
    """Each row has one class, and the corpus has about this mix of them."""

    mix: MixEstimate

    @property
    def classes(self) -> int:
        return len(self.mix.shares)

    @property
    def favour(self) -> Floats:
        """(classes,) added to the scores, since a rare class is seldom the likeliest (Menon et al. 2021)."""
        return np.asarray(-np.log(self.mix.shares) * (0 if self.mix.source is MixSource.STATED else RARE_FAVOUR))

    def standard(self, scores: Floats) -> tuple[Floats, float]:
        return scores.mean(axis=0), spread(scores)

    def loss(self, scores: Floats, targets: Floats) -> tuple[float, Floats]:
        return cross_entropy(scores, targets)

    def chance(self, targets: Floats) -> Floats:
        return np.asarray(np.log(targets.sum(axis=0) + 0.5))

    def bias(self, scores: Floats) -> Floats:
        return np.asarray(self.mix.bias(scores) + self.favour)

    def labeller(self, blend: ProductOfExperts, sample: Rows) -> ProductOfExperts:
        scores = blend.scores(sample)
        centred = scores[:: -(-len(scores) // SCALING_ROWS)] - scores.mean(axis=0)
        wanted = SOFT_CONFIDENCE + (1 - SOFT_CONFIDENCE) / self.classes
        unit, log_factor = spread(centred), 1.0
        for step in 1.5 / 2 ** np.arange(7):  # bisection
            too_soft = softmax(centred * (np.exp(log_factor) / unit)).max(axis=1).mean() < wanted
            log_factor += step if too_soft else -step
        factor = float(np.exp(log_factor) / unit)
        weights = tuple(factor * weight for weight in blend.weights)
        return replace(blend, weights=weights, bias=factor * blend.bias + self.mix.bias(factor * scores))

    def totals(self, rows: Rows, view: View, labeller: ProductOfExperts) -> Totals:
        if [part.names for part in labeller.scorers] == [view.names] and sparse.issparse(matrix := view.of(rows)):
            return soft_totals(matrix, *linear_parts(labeller))[0]
        blocks = rows.only(labeller.names).blocks(block_rows(self.classes))
        return _totals(rows, view, [softmax(labeller.scores(block)).astype(np.float32) for block in blocks])


@dataclass(frozen=True)
class Sigmoid:
    """Each row has any number of labels, which have about these rates in the corpus. Targets are `with_rest`."""

    rates: Floats  # (labels,)

    @property
    def classes(self) -> int:
        return len(self.rates)

    def standard(self, scores: Floats) -> tuple[Floats, float]:
        return scores.mean(), float(scores.std()) + 1e-6

    def loss(self, scores: Floats, targets: Floats) -> tuple[float, Floats]:
        weights, present = targets.sum(axis=1, keepdims=True), targets[:, :-1]
        if (unasked := present < 0).any():
            weights, present = weights * ~unasked, present * ~unasked
        loss = np.sum(weights * np.logaddexp(0, scores) - present * scores)
        return float(loss), weights * sigmoid(scores) - present

    def chance(self, targets: Floats) -> Floats:
        return np.asarray(np.log(self.rates.mean(keepdims=True) / (1 - self.rates.mean())))

    def bias(self, scores: Floats) -> Floats:
        """It only centres them. Held-out rows give a better one than the rates, which sharp scores cannot meet."""
        return np.full(self.classes, -scores.mean())

    def bias_at_rate(self, scores: Floats) -> float:
        """One for all labels, under which a row has as many as a labelled one. A rare label's own rate is unsure."""
        bias = -float(scores.mean())
        for step in 16 / 2 ** np.arange(12):  # bisection
            bias += step if sigmoid(scores + bias).mean() < self.rates.mean() else -step
        return float(bias)

    def labeller(self, blend: ProductOfExperts, sample: Rows) -> ProductOfExperts:
        return replace(blend, bias=blend.bias + self.bias_at_rate(blend.scores(sample)))

    def totals(self, rows: Rows, view: View, labeller: ProductOfExperts) -> Totals:
        blocks = rows.only(labeller.names).blocks(block_rows(self.classes))
        return _totals(rows, view, [with_rest(sigmoid(labeller.scores(block))) for block in blocks])


def with_rest(present: Floats | Bools) -> Floats:
    """(rows, labels) with a last column that makes each row's sum up to 1, though it may have to be negative.

    Learners take the sum of a row's targets for its weight. So in this form, those that fit each column by itself
    can learn from rows that have no label, or several.
    """
    return np.column_stack([present, 1 - present.sum(axis=1)]).astype(np.float32)


def _totals(rows: Rows, view: View, blocks: list[Floats]) -> Totals:
    matrix, soft_labels = view.of(rows), np.concatenate(blocks)
    if sparse.issparse(matrix):
        return Totals(transposed_product(matrix, soft_labels), soft_labels.sum(axis=0, dtype=np.float64))
    return Centroids.count(matrix, soft_labels)
