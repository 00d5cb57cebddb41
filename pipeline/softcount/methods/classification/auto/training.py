"""A round of soft self-training for the whole blend: one pass that labels the corpus, and a refit of the candidates."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource
from softcount.models.classification.centroids import Centroids, Totals
from softcount.models.classification.linear import Linear
from softcount.models.classification.naive_bayes import Mixture, NaiveBayes, SoftCounts
from softcount.models.classification.row_scorers import ProductOfExperts, ViewScorer
from softcount.models.counts import Additive
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows, View

LABELLED_WEIGHT, NAME_WEIGHT = 2.0, 4.0  # in the totals, beside 1 for an unlabelled row
SOFT_CONFIDENCE = 0.8
"""How far from chance to certainty the mean soft label is. Softer ones drift to topics; harder ones keep mistakes."""
BOLDNESS = 1.6
"""The final bias is set as if scores were this much sharper, so rare classes are predicted: accuracy for macro-F1."""
SCALING_ROWS = 1000  # enough to measure how sharp scores are
BLOCK_CELLS = 1 << 22  # rows times classes that a worker scores at once


@dataclass(frozen=True)
class Models:
    """A fitted model for each candidate. Before the first round, there are only those of the supervised ones."""

    candidates: Candidates
    labelled: Examples
    fitted: tuple[Linear, ...]

    @staticmethod
    def supervised(candidates: Candidates, labelled: Examples) -> "Models":
        fitted = []
        for candidate in candidates.supervised:
            model = candidate.learner.fit(candidate.view.of(labelled.rows), labelled.targets)
            assert isinstance(model, Linear)
            fitted.append(model)
        return Models(candidates, labelled, tuple(fitted))

    @property
    def scorers(self) -> list[ViewScorer]:
        return [ViewScorer(one.view, model) for one, model in zip(self.candidates.all, self.fitted, strict=False)]

    def refitted(self, labeller: ProductOfExperts, corpus: Shards[Rows]) -> "Models":
        """With the self-trained candidates fitted to the `labeller`'s soft labels for the corpus."""
        views = tuple(dict.fromkeys(candidate.view for candidate in self.candidates.self_trained))
        statistics = corpus.sum("soft-label", _soft_totals, labeller, views, self.labelled.classes)
        fitted, targets = list(self.fitted[: len(self.candidates.supervised)]), self.labelled.targets
        totals: dict[View, Totals] = {}
        for candidate in self.candidates.self_trained:
            view, matrix = candidate.view, candidate.view.of(self.labelled.rows)
            if view not in totals:
                counts = statistics.by_view[views.index(view)] + count_features(matrix, LABELLED_WEIGHT * targets)
                if candidate.names is not None:
                    counts += count_features(candidate.names, NAME_WEIGHT * np.eye(self.labelled.classes))
                totals[view] = dense_totals(counts, matrix.shape[1])
            fitted.append(candidate.fit(totals[view], matrix, targets))
        return Models(self.candidates, self.labelled, tuple(fitted))

    def blend(self, weights: Floats, sample: Rows) -> ProductOfExperts:
        """The sum of the models' scores, each scaled to a spread of its weight, as one linear model for each view."""
        rows, sums = sample.thinned(SCALING_ROWS), dict[View, Floats]()
        for scorer, model, weight in zip(self.scorers, self.fitted, weights, strict=False):
            scaled = model.weights * np.float32(weight / spread(scorer.scores(rows)))
            sums[scorer.view] = sums[scorer.view] + scaled if scorer.view in sums else scaled
        parts = tuple(ViewScorer(view, Linear(total, np.zeros(total.shape[1]))) for view, total in sums.items())
        return ProductOfExperts(parts, (1.0,) * len(parts))


def as_labeller(blend: ProductOfExperts, sample: Rows, mix: MixEstimate) -> ProductOfExperts:
    """The blend, sharpened to give soft labels of the usual confidence, with a bias for the class mix."""
    scores = blend.scores(sample)
    centred = scores[:: -(-len(scores) // SCALING_ROWS)] - scores.mean(axis=0)
    wanted = SOFT_CONFIDENCE + (1 - SOFT_CONFIDENCE) / scores.shape[1]
    unit, log_factor = spread(centred), 1.0
    for step in 1.5 / 2 ** np.arange(7):  # bisection
        too_soft = softmax(centred * (np.exp(log_factor) / unit)).max(axis=1).mean() < wanted
        log_factor += step if too_soft else -step
    factor = float(np.exp(log_factor) / unit)
    weights = tuple(factor * weight for weight in blend.weights)
    return replace(blend, weights=weights, bias=factor * blend.bias + mix.bias(factor * scores))


def deciding_bias(scores: Floats, mix: MixEstimate) -> Floats:
    """(classes,) for the final model, given its calibrated scores on the corpus."""
    if mix.source is MixSource.STATED:
        return mix.bias(scores)
    return mix.bias(BOLDNESS * scores) / BOLDNESS


@dataclass(frozen=True)
class Statistics:
    by_view: tuple[Additive, ...]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(tuple(ours + theirs for ours, theirs in zip(self.by_view, other.by_view, strict=True)))


def _soft_totals(rows: Rows, labeller: ProductOfExperts, views: tuple[View, ...], classes: int) -> Statistics:
    first = labeller.scorers[0]
    assert isinstance(first, ViewScorer)
    assert isinstance(first.scorer, Linear)
    if views == (first.view,) and len(labeller.scorers) == 1 and sparse.issparse(matrix := first.view.of(rows)):
        # On terms alone this is the E-step of Naive Bayes with other weights, and that kernel is several times faster.
        weights = np.multiply(first.scorer.weights, labeller.weights[0], dtype=np.float64)
        return Statistics((Mixture(weights, labeller.bias + np.zeros(classes)).expect(matrix),))

    def totals(block: Rows) -> Statistics:
        posteriors = softmax(labeller.scores(block)).astype(np.float32)
        return Statistics(tuple(count_features(view.of(block), posteriors) for view in views))

    return reduce(Statistics.__add__, map(totals, rows.blocks(BLOCK_CELLS // classes)))


def count_features(matrix: Matrix, targets: Floats) -> Additive:
    """A shard sends counts only for the terms that it has."""
    return NaiveBayes.count(matrix, targets) if sparse.issparse(matrix) else Centroids.count(matrix, targets)


def dense_totals(counts: Additive, width: int) -> Totals:
    if isinstance(counts, SoftCounts):
        sums = np.zeros((width, len(counts.rows)), np.float32)
        sums[counts.terms.rows] = counts.terms.values
        return Totals(sums, counts.rows)
    assert isinstance(counts, Totals)
    return counts
