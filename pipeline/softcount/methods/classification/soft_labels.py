"""One model's posteriors on the corpus as soft labels for another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from softcount.methods.classification.problem import Problem, ViewLearner, drawn
from softcount.methods.classification.pseudo_labels import BUDGET
from softcount.models.classification.learner import CountingLearner
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer, ViewScorer
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows, View

TYPICAL_LEAD = 4.0  # in nats, of the best class over the next. More brings soft labels nearer to hard ones


@dataclass(frozen=True)
class SoftLabelling:
    """A learner whose statistics add up is trained on every row. Any other gets a random `budget` of them."""

    weight: float = 1.0  # of an unlabelled row
    threshold: float = 0.0  # rows of lower confidence count for nothing
    budget: int = BUDGET
    sharpen: bool = True

    def __call__(self, problem: Problem, labeller: RowScorer, view_learner: ViewLearner, round: int) -> ViewScorer:
        learner, view = view_learner.learner, view_learner.view
        labeller = sharpened(labeller, problem.sample) if self.sharpen else labeller
        if not isinstance(learner, CountingLearner):
            pool = problem.corpus.map(drawn, self.budget / max(problem.size, 1), problem.seed, round)
            soft_labelled = pool.gather("soft-label", soft_labels, view, labeller, self.weight, self.threshold)
            return problem.train(view_learner, *soft_labelled)
        matrix = view.of(problem.labelled.rows)
        counts = problem.corpus.sum("soft-label", soft_counts, learner, view, labeller, self.weight, self.threshold)
        counts += learner.count(matrix, problem.labelled.targets)
        return problem.view_scorer(view, learner.estimate(counts, matrix.shape[1]))


def sharpened(labeller: RowScorer, sample: Rows) -> RowScorer:
    """The labeller, scaled up if the median row's best class leads by less than `TYPICAL_LEAD`.

    Timid soft labels make a still more timid model, so that over the rounds every posterior would become flat.
    """
    ranked = np.sort(labeller.scores(sample), axis=1)
    lead = float(np.median(ranked[:, -1] - ranked[:, -2])) if len(sample) else 0
    return ProductOfExperts((labeller,), (TYPICAL_LEAD / lead,)) if 1e-6 < lead < TYPICAL_LEAD else labeller


def soft_labels(rows: Rows, view: View, labeller: RowScorer, weight: float, threshold: float = 0.0) -> Examples:
    posteriors = softmax(labeller.scores(rows))
    soft = Examples(rows.only(view.names), weight * posteriors)
    return soft.take(posteriors.max(axis=1) >= threshold) if threshold else soft


def soft_counts(
    rows: Rows, learner: CountingLearner, view: View, labeller: RowScorer, weight: float, threshold: float = 0
) -> Any:
    soft = soft_labels(rows, view, labeller, weight, threshold)
    return learner.count(view.of(soft.rows), soft.targets)
