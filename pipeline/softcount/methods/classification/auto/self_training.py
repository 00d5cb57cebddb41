"""A round of soft self-training for the whole blend: one pass that labels the corpus, and a refit of the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import Candidates, FromLabels
from softcount.methods.classification.auto.links import SCALING_ROWS, Link
from softcount.methods.classification.class_mix import bias_rows
from softcount.models.classification.centroids import Totals
from softcount.models.classification.kernel_ridge import NAME_WEIGHT
from softcount.models.classification.linear import Linear
from softcount.models.classification.row_scorers import ProductOfExperts, ViewScorer
from softcount.models.rows import Examples, Rows, View
from softcount.models.sparse_rows import add_transposed_product

LABELLED_WEIGHT = 2.0  # in the totals, beside 1 for an unlabelled row


@dataclass(frozen=True)
class Models:
    """A fitted model for each candidate. Before the first round, there are only those of the supervised ones."""

    candidates: Candidates
    link: Link
    labelled: Examples
    fitted: tuple[Linear, ...]

    @staticmethod
    def supervised(candidates: Candidates, link: Link, labelled: Examples, threads: int = 1) -> "Models":
        labelled = labelled.counted_once()

        def fit(candidate: FromLabels) -> Linear:
            model = candidate.learner.fit(candidate.view.of(labelled.rows), labelled.targets)
            assert isinstance(model, Linear)
            return _without_rest(model, link)

        fitted = Shards.here(*candidates.supervised, threads=threads).gather("fit", fit)
        return Models(candidates, link, labelled, tuple(fitted))

    @property
    def scorers(self) -> list[ViewScorer]:
        return [ViewScorer(one.view, model) for one, model in zip(self.candidates.all, self.fitted, strict=False)]

    def blend(self, weights: Floats, sample: Rows) -> ProductOfExperts:
        """The sum of the models' scores, each scaled to a spread of its weight, as one linear model for each view."""
        rows, slopes, biases = sample.thinned(SCALING_ROWS), dict[View, Floats](), dict[View, Floats]()
        for scorer, model, weight in zip(self.scorers, self.fitted, weights, strict=False):
            factor = np.float32(weight / self.link.standard(scorer.scores(rows))[1])
            slopes[scorer.view] = factor * model.weights + slopes.get(scorer.view, 0)
            biases[scorer.view] = factor * model.bias + biases.get(scorer.view, 0)
        parts = tuple(ViewScorer(view, Linear(slopes[view], biases[view])) for view in slopes)
        return ProductOfExperts(parts, (1.0,) * len(parts))

    def after_round(self, blend: ProductOfExperts, corpus: Shards[Rows], sample: Rows) -> "Models":
        """With the self-trained candidates fitted to the `blend`'s soft labels. The `sample` is of the corpus."""
        sample, targets = sample.thinned(bias_rows(self.link.classes)), self.labelled.targets
        views = tuple(dict.fromkeys(candidate.view for candidate in self.candidates.self_trained))
        totals = corpus.sum("soft-label", _soft_totals, views, self.link.labeller(blend, sample), self.link).by_view
        for view, of_view in totals.items():
            _add_rows(of_view, view.of(self.labelled.rows), LABELLED_WEIGHT * targets)
        for candidate in self.candidates.self_trained:
            if candidate.names is not None:
                _add_rows(
                    totals[candidate.view], candidate.names, LABELLED_WEIGHT * NAME_WEIGHT * np.eye(targets.shape[1])
                )

        fitted = list(self.fitted[: len(self.candidates.supervised)])
        for candidate in self.candidates.self_trained:
            model = candidate.fit(totals[candidate.view], candidate.view.of(self.labelled.rows), targets)
            fitted.append(_without_rest(model, self.link))
        return replace(self, fitted=tuple(fitted))


@dataclass(frozen=True)
class Statistics:
    """What a shard gives in a round: the totals of each view that a self-trained candidate reads."""

    by_view: Mapping[View, Totals]

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics({view: totals + other.by_view[view] for view, totals in self.by_view.items()})


def _soft_totals(rows: Rows, views: tuple[View, ...], labeller: ProductOfExperts, link: Link) -> Statistics:
    return Statistics({view: link.totals(rows, view, labeller) for view in views})


def _add_rows(totals: Totals, matrix: Matrix, targets: Floats) -> None:
    add_transposed_product(matrix, targets, totals.sums)
    totals.rows[:] += targets.sum(axis=0)


def _without_rest(model: Linear, link: Link) -> Linear:
    return Linear(np.ascontiguousarray(model.weights[:, : link.classes]), model.bias[: link.classes])
