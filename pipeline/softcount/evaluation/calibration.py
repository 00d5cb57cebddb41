"""Making a model's scores probabilities. No prediction changes.

The probabilities are `softmax(factor * scores + offsets)`. The factor is a temperature (Guo et al. 2017), which makes
confidence the chance of being right. The offsets take away whatever favour the scores show to rare classes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.cross_validation import HeldOut
from softcount.methods.classification.problem import Problem
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.probability import answered, softmax

MEASURED_ROWS = 2000  # of the corpus, which are enough to measure a mean probability


@dataclass(frozen=True)
class Calibration:
    factor: float = 1.0
    offsets: Floats | float = 0.0  # (classes,)

    def sharpened(self, scorer: RowScorer) -> RowScorer:
        return scorer if self.factor == 1 else ProductOfExperts((scorer,), (self.factor,))

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(self.factor * scores + self.offsets)

    def confidence(self, scores: Floats) -> Floats:
        """The probability of each row's prediction, which is the class with the highest score."""
        return np.asarray(self.probabilities(scores)[np.arange(len(scores)), scores.argmax(axis=1)])


def calibrate(
    scorer: RowScorer,
    problem: Problem,
    held_out: HeldOut | None,
    factor: float | None = None,
    usual_confidence: float | None = None,
) -> Calibration:
    """Unless the `factor` is known, it is the one under which confidence best tells which held-out rows are right.

    With nothing held out, it gives the corpus the `usual_confidence`: by default, halfway from chance to certainty.
    """
    corpus = scorer.scores(problem.sample.thinned(MEASURED_ROWS))
    corpus = corpus[answered(corpus)]

    def factor_with(offsets: Floats | float) -> float:
        if factor is not None:
            return factor
        if held_out:
            return fit_factor(held_out, held_out.weights(problem.mix), offsets)
        wanted = usual_confidence or (1 + 1 / corpus.shape[1]) / 2
        return _best_factor(corpus, offsets, lambda confidence: abs(confidence.mean() - wanted))

    first = factor_with(0.0)
    if problem.mix is None or not np.ptp(problem.mix) or not len(corpus):
        return Calibration(first)
    second = factor_with(fit_offsets(first * corpus, problem.mix))  # Each depends a little on the other.
    return Calibration(second, fit_offsets(second * corpus, problem.mix))


def fit_factor(held_out: HeldOut, weights: Floats, offsets: Floats | float = 0.0) -> float:
    """By squared error, since under the log loss a few sure mistakes, or wrong labels, make every row timid.

    As in Platt's scaling, the answers are smoothed by their number: ten right ones do not prove certainty.
    """
    kept = answered(held_out.scores)
    smoothed = (kept.sum() * held_out.right[kept] + 0.5) / (kept.sum() + 1)
    return _best_factor(held_out.scores[kept], offsets, lambda confidence: weights[kept] @ (confidence - smoothed) ** 2)


def fit_offsets(corpus: Floats, mix: Floats) -> Floats:
    """The multiple of the log of the class mix that brings the corpus's mean probabilities nearest to that mix.

    So between classes that are equally common, the prediction is always the likelier one.
    """
    logs = np.log(mix / mix.max())
    tried = [power * logs for power in np.linspace(0, 1, 21)]
    return np.asarray(max(tried, key=lambda offsets: mix @ np.log(softmax(corpus + offsets).mean(axis=0) + 1e-30)))


def _best_factor(scores: Floats, offsets: Floats | float, loss: Callable[[Floats], Any]) -> float:
    """By a coarse search over its log, and then a fine one."""
    best = 1.0
    for steps in (np.arange(-12.0, 6.5), np.arange(-0.9, 1, 0.1)) if len(scores) else ():
        best = min(best * np.exp(steps), key=lambda factor: loss(Calibration(factor, offsets).confidence(scores)))
    return float(best)
