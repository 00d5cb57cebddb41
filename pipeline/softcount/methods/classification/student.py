"""A fast model of the words that learns from a teacher's soft labels, and then from the whole corpus.

The teacher's rows take the place of labelled ones, and `auto`'s blend does the rest. It holds some of them out, and
weighs its candidates by how well they repeat the teacher's probabilities. So it is as well calibrated as its teacher.
"""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.auto.candidates import Candidates, FromCorpus, FromLabels
from softcount.methods.classification.auto.links import Softmax
from softcount.methods.classification.cross_validation import ENOUGH_ROWS, folds_of
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop, Outcome
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import Linear, Logistic
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer, ViewScorer
from softcount.models.probability import softmax
from softcount.models.rows import Examples, View

LOWEST_LOGIT = -25.0  # below a row's best class. A teacher's differences beyond this are not worth fitting
TEMPERATURE = 2.0  # It shows more of what the teacher thinks of the other classes (Hinton et al. 2015).
LOGISTIC = Logistic(cost=30, steps=30)  # A teacher's labels are consistent, so they bear a weak penalty.
LOGISTIC_WEIGHTS = 1_000_000  # With more terms times classes, logistic regression is slow and adds little to ridge.
TAUGHT_PRIOR = 1.5  # for each candidate that the teacher teaches, beside about 1 for all of the self-trained ones


@dataclass(frozen=True)
class LogitRidge:
    """Ridge regression on the teacher's logits (Ba and Caruana 2014).

    Least squares on the probabilities themselves is about seven points worse with as many classes as Banking77 has.
    """

    ridge: KernelRidge

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        logits = _logits(targets)
        logits -= logits.mean(axis=1, keepdims=True)
        # The ridge takes shares of a row and subtracts an even share, which leaves the logits in proportion.
        shares = (1 + logits / (np.abs(logits).max() + 1e-9)) / targets.shape[1]
        return replace(self.ridge, names=None).fit(matrix, shares)


@dataclass(frozen=True)
class SoftenedLogistic:
    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return LOGISTIC.fit(matrix, softmax(_logits(targets) / TEMPERATURE))


@dataclass(frozen=True, kw_only=True)
class Taught(Outcome[RowScorer]):
    """Both figures are from rows of the teacher's that were held out from the student, if there were enough."""

    agreement: float | None = None  # the share of them to which both give the same class
    expected_loss: float | None = None  # by the teacher's probabilities, the accuracy that the other answers cost


@dataclass(frozen=True)
class Student:
    taught: Examples  # with the teacher's posteriors as targets
    view: View
    ridge: KernelRidge
    self_trained: tuple[FromCorpus, ...]  # none, if the corpus is too small to learn more from

    def __call__(self, problem: Problem, loop: Loop) -> Taught:
        matrix, classes = self.view.of(self.taught.rows), self.taught.classes
        if not self.self_trained:
            scorer = ViewScorer(self.view, SoftenedLogistic().fit(matrix, self.taught.targets))
            return Taught(ProductOfExperts((scorer,), (TEMPERATURE,)), (), "the teacher's rows only")
        supervised = [FromLabels("ridge on the teacher's logits", self.view, LogitRidge(self.ridge), TAUGHT_PRIOR)]
        if matrix.shape[1] * classes <= LOGISTIC_WEIGHTS:
            supervised.append(
                FromLabels("logistic on the teacher's labels", self.view, SoftenedLogistic(), TAUGHT_PRIOR)
            )
        link = Softmax(problem.mix_estimate)
        blend = Blend(Candidates(tuple(supervised), self.self_trained), link)
        problem = replace(problem, labelled=self.taught)
        folds = max(3, len(self.taught) // ENOUGH_ROWS)  # so that one fold is enough, where rows are many
        splits = folds_of(self.taught, folds, problem.seed)
        trial = blend.trial(problem, splits, loop) if splits else None
        outcome = blend.train(problem, trial.weights if trial else blend.untested_weights, loop)
        taught = Taught(outcome.model, outcome.history, outcome.stop_reason)
        if not trial:
            return taught
        targets, likeliest = trial.blend.targets, (trial.blend.scores - link.favour).argmax(axis=1)
        loss = float(np.mean(targets.max(axis=1) - targets[np.arange(len(targets)), likeliest]))
        return replace(taught, agreement=float(np.mean(likeliest == trial.blend.labels)), expected_loss=loss)


def _logits(posteriors: Floats) -> Floats:
    logs = np.log(posteriors + 1e-30)
    return np.asarray(np.maximum(logs - logs.max(axis=1, keepdims=True), LOWEST_LOGIT))
