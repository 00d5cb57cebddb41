"""The semi-supervised SVM, by gradient passes (Chapelle and Zien 2005).

A row's margin is its class's score less the best rival's; an unlabelled row's class is its best one. With two classes
that is the usual max(0, 1 - |f(x)|). The bias fixes each class's mean score on the corpus, so that the rows cannot all
be pushed to one side, and each round sets those means to keep the class mix.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints, Matrix
from softcount.methods.classification.class_mix import bias_towards
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.setup import Setup
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.classification.linear import MARGIN_NATS, Linear, Svm, descend, hinge
from softcount.models.classification.row_scorers import RowScorer, ViewScorer
from softcount.models.counts import Additive
from softcount.models.rows import View

ANNEALING_ROUNDS = 6  # the unlabelled rows' weight doubles until this round
SHARP = 20.0  # on margins, so that holding the posteriors to a mix also holds the predictions to it


@dataclass(frozen=True)
class Gradient(Additive):
    loss: float
    weights: Floats  # (features, classes)
    bias: Floats


@dataclass(frozen=True)
class S3vm:
    view: View
    cost: float = 10.0
    weight: float = 1.0  # of the corpus as a whole, against the labelled rows as a whole
    steps: int = 5  # of L-BFGS in a round, each about one pass

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        labelled, matrix = problem.labelled, self.view.of(problem.labelled.rows)
        if not (loop.rounds and problem.size):
            plain = ViewScorer(self.view, Svm(self.cost).fit(matrix, labelled.targets))
            return Outcome(plain, (), "round limit" if problem.size else "no unlabelled rows")
        corpus, sample = problem.corpus.map(self.view.of), self.view.of(problem.sample)
        centre = corpus.sum("centre", _column_sums) / problem.size

        def balanced(weights: Floats) -> Linear:
            return Linear(weights, bias_towards(problem.shares, SHARP * (sample @ weights)) / SHARP)

        def scorer(machine: Linear) -> RowScorer:
            return ViewScorer(self.view, machine.scaled(MARGIN_NATS))

        def step(machine: Linear, round: int) -> tuple[Linear, Record]:
            annealed = self.weight * 2.0 ** min(0, round - ANNEALING_ROUNDS)
            share, means = annealed * labelled.weights.sum() / problem.size, centre @ machine.weights + machine.bias

            def objective(weights: Floats) -> tuple[float, Floats]:
                trial = Linear(weights, means - centre @ weights)
                total = corpus.sum("gradient", margin_gradient, trial, share)
                total += margin_gradient(matrix, trial, labelled.weights, labelled.labels)
                gradient = total.weights - np.outer(centre, total.bias)
                return self.cost * total.loss + float(np.vdot(weights, weights)) / 2, self.cost * gradient + weights

            weights, loss = descend(objective, machine.weights, self.steps)
            improved = balanced(weights)
            record = problem.record(scorer(machine), scorer(improved)) | {"loss": loss, "unlabelled_weight": annealed}
            if round < ANNEALING_ROUNDS:
                del record["change"]  # a light weight changes little, and that is no convergence
            return improved, record

        outcome = iterate(
            lambda: balanced(Svm(self.cost).fit(matrix, labelled.targets).weights / MARGIN_NATS), step, loop
        )
        return Outcome(scorer(outcome.model), outcome.history, outcome.stop_reason)


def margin_gradient(matrix: Matrix, machine: Linear, weights: Floats | float, labels: Ints | None = None) -> Gradient:
    """Of the rows' weighted hinge losses."""
    scores, rows = machine.scores(matrix), np.arange(matrix.shape[0])
    labels = scores.argmax(axis=1) if labels is None else labels
    own = scores[rows, labels]
    scores[rows, labels] = -np.inf
    rivals = scores.argmax(axis=1)
    losses, slopes = hinge(own - scores[rows, rivals])
    pull = np.zeros_like(scores)
    pull[rows, labels], pull[rows, rivals] = weights * slopes, -weights * slopes
    return Gradient(float(np.sum(weights * losses)), matrix.T @ pull, pull.sum(axis=0))


def _column_sums(matrix: Matrix) -> Floats:
    return np.asarray(matrix.T @ np.ones(matrix.shape[0]))


def build(setup: Setup) -> S3vm:
    return S3vm(setup.view, setup.options.cost or S3vm.cost, setup.weight)
