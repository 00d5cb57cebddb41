"""A round of soft self-training for the whole blend: one pass that labels the corpus, and a refit of the candidates."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import Candidates, Supervised
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource
from softcount.models.classification.centroids import Totals
from softcount.models.classification.linear import Linear
from softcount.models.classification.row_scorers import ProductOfExperts, ViewScorer, linear_parts
from softcount.models.classification.soft_totals import soft_totals
from softcount.models.counts import Additive
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows, View, block_rows
from softcount.models.sparse_rows import add_transposed_product, product, transposed_product

LABELLED_WEIGHT, NAME_WEIGHT = 2.0, 4.0  # in the totals, beside 1 for an unlabelled row
SOFT_CONFIDENCE = 0.8
"""How far from chance to certainty the mean soft label is. Softer ones drift to topics; harder ones keep mistakes."""
BIAS_SHARPNESS = 1.6
"""The final bias is set as if scores were this much sharper, so that rare classes are predicted too.

More trades accuracy for macro-F1."""
SCALING_ROWS = 1000  # enough to measure how sharp scores are
FUSED_CLASSES = 8  # from which one kernel that scores and counts each row is faster than three that do all the rows


@dataclass(frozen=True)
class Models:
    """A fitted model for each candidate. Before the first round, there are only those of the supervised ones."""

    candidates: Candidates
    labelled: Examples
    fitted: tuple[Linear, ...]

    @staticmethod
    def supervised(candidates: Candidates, labelled: Examples, threads: int = 1) -> "Models":
        def fit(candidate: Supervised) -> Linear:
            model = candidate.learner.fit(candidate.view.of(labelled.rows), labelled.targets)
            assert isinstance(model, Linear)
            return model

        fitted = Shards.here(*candidates.supervised, threads=threads).gather("fit", fit)
        return Models(candidates, labelled, tuple(fitted))

    @property
    def scorers(self) -> list[ViewScorer]:
        return [ViewScorer(one.view, model) for one, model in zip(self.candidates.all, self.fitted, strict=False)]

    def without_self_trained(self) -> "Models":
        return replace(self, fitted=self.fitted[: len(self.candidates.supervised)])

    def refitted(self, labeller: ProductOfExperts, corpus: Shards[Rows]) -> "Models":
        """With the self-trained candidates fitted to the `labeller`'s soft labels for the corpus."""
        views = tuple(dict.fromkeys(candidate.view for candidate in self.candidates.self_trained))
        statistics = corpus.sum("soft-label", _soft_totals, labeller, views, self.labelled.classes)
        fitted, targets = list(self.without_self_trained().fitted), self.labelled.targets
        totals: dict[View, Totals] = {}
        for candidate in self.candidates.self_trained:
            view, matrix = candidate.view, candidate.view.of(self.labelled.rows)
            if view not in totals:
                totals[view] = _with_rows(statistics.by_view[views.index(view)], matrix, targets, LABELLED_WEIGHT)
                if candidate.names is not None:
                    totals[view] = _with_rows(totals[view], candidate.names, np.eye(targets.shape[1]), NAME_WEIGHT)
            fitted.append(candidate.fit(totals[view], matrix, targets))
        return Models(self.candidates, self.labelled, tuple(fitted))

    def blend(self, weights: Floats, sample: Rows) -> ProductOfExperts:
        """The sum of the models' scores, each scaled to a spread of its weight, as one linear model for each view."""
        rows, sums = sample.thinned(SCALING_ROWS), dict[View, Floats]()
        for scorer, model, weight in zip(self.scorers, self.fitted, weights, strict=False):
            factor = np.float32(weight / spread(scorer.scores(rows)))
            if scorer.view in sums:
                _add_scaled(model.weights, factor, sums[scorer.view])
            else:
                sums[scorer.view] = model.weights * factor
        parts = tuple(ViewScorer(view, Linear(total, np.zeros(total.shape[1]))) for view, total in sums.items())
        return ProductOfExperts(parts, (1.0,) * len(parts))


def as_labeller(blend: ProductOfExperts, sample: Rows, mix: MixEstimate) -> ProductOfExperts:
    """The blend, sharpened to give soft labels of the usual confidence, with a bias for the class mix."""
    scores = _unbiased_scores(blend, sample)
    centred = scores[:: -(-len(scores) // SCALING_ROWS)] - scores.mean(axis=0, dtype=np.float64)
    wanted = SOFT_CONFIDENCE + (1 - SOFT_CONFIDENCE) / scores.shape[1]
    unit, log_factor = spread(centred), 1.0
    for step in 1.5 / 2 ** np.arange(7):  # bisection
        too_soft = softmax(centred * (np.exp(log_factor) / unit)).max(axis=1).mean() < wanted
        log_factor += step if too_soft else -step
    factor = float(np.exp(log_factor) / unit)
    weights = tuple(factor * weight for weight in blend.weights)
    scores *= factor
    return replace(blend, weights=weights, bias=mix.bias(scores))


def _unbiased_scores(blend: ProductOfExperts, rows: Rows) -> Floats:
    """A blend's scores without its bias. They keep its weights' single precision, which halves their cost."""
    parts = []
    for scorer, weight in zip(blend.scorers, blend.weights, strict=True):
        assert isinstance(scorer, ViewScorer)
        parts.append(product(scorer.view.of(rows), linear_parts(scorer)[0]))
        parts[-1] *= weight
    return np.asarray(reduce(np.add, parts))


def deciding_bias(scores: Floats, mix: MixEstimate) -> Floats:
    """(classes,) for the final model, given its calibrated scores on the corpus."""
    if mix.source is MixSource.STATED:
        return mix.bias(scores)
    return mix.bias(BIAS_SHARPNESS * scores) / BIAS_SHARPNESS


@dataclass(frozen=True)
class Statistics:
    """What a shard gives in a round: the totals of each view that a self-trained candidate reads."""

    by_view: tuple[Additive, ...]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(tuple(ours + theirs for ours, theirs in zip(self.by_view, other.by_view, strict=True)))


def _soft_totals(rows: Rows, labeller: ProductOfExperts, views: tuple[View, ...], classes: int) -> Statistics:
    matrices, first = [view.of(rows) for view in views], labeller.scorers[0]
    one_view = len(labeller.scorers) == 1 and isinstance(first, ViewScorer) and views == (first.view,)
    if one_view and classes >= FUSED_CLASSES and sparse.issparse(matrices[0]):
        return Statistics((soft_totals(matrices[0], *linear_parts(labeller))[0],))
    blocks = rows.only(labeller.names).blocks(block_rows(classes))
    posteriors = np.concatenate([softmax(labeller.scores(block)).astype(np.float32) for block in blocks])
    sizes = posteriors.sum(axis=0, dtype=np.float64)
    return Statistics(tuple(Totals(_sums(matrix, posteriors), sizes) for matrix in matrices))


def _sums(matrix: Matrix, posteriors: Floats) -> Floats:
    """Dense features are centred later, which needs double precision."""
    sums = transposed_product(matrix, posteriors)
    return sums if sparse.issparse(matrix) else sums.astype(np.float64)


def _with_rows(totals: Additive, matrix: Matrix, targets: Floats, weight: float) -> Totals:
    """The totals with these rows too. Their table of sums is changed in place."""
    assert isinstance(totals, Totals)
    add_transposed_product(matrix, np.multiply(targets, weight, dtype=np.float32), totals.sums)
    return Totals(totals.sums, totals.rows + weight * targets.sum(axis=0))


def _add_scaled(table: Floats, factor: np.float32, total: Floats) -> None:
    """`total += factor * table`, a few rows at a time so that the product stays in the cache."""
    size = block_rows(8 * table.shape[1])
    for start in range(0, len(table), size):
        total[start : start + size] += factor * table[start : start + size]
