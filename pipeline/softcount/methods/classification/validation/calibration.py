"""Making confidence a probability, by one temperature (Guo et al. 2017). No prediction changes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.methods.classification.cross_validation import HeldOut
from softcount.methods.classification.problem import Problem, share_changed
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.probability import answered, softmax

COARSE, FINE = np.arange(-12.0, 6.5), np.arange(-0.9, 1, 0.1)  # steps in the log of the factor
MEASURED_ROWS = 2000  # of the corpus, which are enough to measure a mean confidence
MOST_UNTESTED_CONFIDENCE = 0.9  # Two models may also agree because one has learned nothing.


def calibrated(scorer: RowScorer, held_out: HeldOut | None, problem: Problem) -> ProductOfExperts:
    """With nothing held out, the scorer's mean confidence is put halfway between chance and certainty."""
    if not held_out:
        return _with_mean_confidence(scorer, problem, (1 + 1 / problem.labelled.classes) / 2)
    kept = answered(held_out.scores)
    factor = fit_sharpness(held_out.scores[kept], held_out.right[kept], held_out.weights(problem.mix)[kept])
    return ProductOfExperts((scorer,), (factor,))


def calibrated_by_agreement(scorer: RowScorer, names_alone: RowScorer, problem: Problem) -> ProductOfExperts:
    """For a model of embedded class names. Its mean confidence is how often the corpus left their answer as it was.

    Where the corpus's clusters are the classes, both are mostly right, and so they agree.
    """
    agreement = 1 - share_changed(problem.answers(names_alone), problem.answers(scorer))
    return _with_mean_confidence(scorer, problem, min(agreement, MOST_UNTESTED_CONFIDENCE))


def _with_mean_confidence(scorer: RowScorer, problem: Problem, wanted: float) -> ProductOfExperts:
    scores = scorer.scores(problem.sample.thinned(MEASURED_ROWS))
    factor = _best_factor(scores[answered(scores)], lambda confidence: abs(confidence.mean() - wanted))
    return ProductOfExperts((scorer,), (factor,))


def fit_sharpness(scores: Floats, right: Bools, weights: Floats) -> float:
    """The factor on held-out scores under which confidence best predicts which rows are right.

    By squared error, since under the log loss a few sure mistakes, or wrong labels, make every row timid. As in Platt's
    scaling, the answers are smoothed by their number: ten right ones do not prove certainty.
    """
    smoothed = (len(right) * right + 0.5) / (len(right) + 1)
    return _best_factor(scores, lambda confidence: weights @ (confidence - smoothed) ** 2)


def _best_factor(scores: Floats, loss: Callable[[Floats], Any]) -> float:
    if not len(scores):
        return 1.0
    best = 0.0
    for steps in (COARSE, FINE):
        best += steps[np.argmin([loss(softmax(np.exp(best + step) * scores).max(axis=1)) for step in steps])]
    return float(np.exp(best))
