"""Joining a second model to a finished one, by stacking their scores for rows that neither has learned from."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.auto.links import Softmax
from softcount.methods.classification.auto.stacking import stacking_weights
from softcount.methods.classification.auto.trial import cross_fitted, worth_of
from softcount.methods.classification.class_mix import MixEstimate, MixSource
from softcount.methods.classification.cross_validation import TRIAL_ROWS, HeldOut
from softcount.methods.classification.problem import FEWEST_ROWS, Problem
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer


@dataclass(frozen=True)
class Joined:
    model: ProductOfExperts
    shares: Floats  # (2,) each model's share of the weight
    held_out: HeldOut  # No row is scored with weights that it helped to choose.

    def with_second(self, first: HeldOut, second: Floats) -> HeldOut:
        """Other held-out rows as the joined model scores them, from the `first` model's scores and the `second`'s."""
        return HeldOut(first.targets, np.tensordot(self.model.weights, [first.scores, second], 1) + self.model.bias)


def without_labelled(problem: Problem) -> Problem:
    """Its sample loses the labelled rows. If those are most of it, the rest is not like the corpus, and goes too."""
    rest = problem.sample.without(problem.labelled.rows)
    return replace(problem, sample=rest if len(rest) > len(problem.sample) / 2 else rest.take(np.arange(0)))


def join(
    models: tuple[RowScorer, RowScorer], scores: Floats, targets: Floats, problem: Problem, on_dev: bool
) -> Joined:
    """`scores` (2, rows, classes) are for held-out rows with these `targets`: those of the folds, or the dev rows.

    The problem's sample should have no labelled row either: see `without_labelled`.
    """
    if problem.mix is not None and len(problem.sample) >= FEWEST_ROWS:
        sample = problem.sample.thinned(TRIAL_ROWS)
        link, corpus = Softmax(problem.mix_estimate), np.array([model.scores(sample) for model in models])
    else:  # The held-out rows stand in for a corpus.
        counts = targets.sum(axis=0) + 0.5
        link, corpus = Softmax(MixEstimate(counts / counts.sum(), MixSource.STATED)), scores
    centres, units = map(np.array, zip(*map(link.standard, corpus), strict=True))
    held, unseen = ((one - centres[:, None]) / units[:, None, None] for one in (scores, corpus))

    worth = worth_of(targets, foreign=problem.mix_source is MixSource.ANOTHER_DOMAIN and not on_dev)
    weights = stacking_weights(held, worth, np.ones(2), link)
    bias = link.bias(np.tensordot(weights, unseen, 1)) - (weights / units) @ centres
    return Joined(
        model=ProductOfExperts(models, tuple((weights / units).tolist()), bias),
        shares=weights / weights.sum(),
        held_out=HeldOut(targets, cross_fitted(held, unseen, worth, np.ones(2), link)),
    )
