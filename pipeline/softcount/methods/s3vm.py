"""The semi-supervised SVM, by gradient passes (Chapelle and Zien 2005), one class against the rest.

Unlabelled rows pay for lying inside the margin. Each class's mean output on the corpus is fixed by its share, through
the bias, or they would all be pushed to one side.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.methods.class_mix import labelled_mix
from softcount.methods.problem import Problem
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.models.counts import Additive
from softcount.models.judges import Judge, Voter
from softcount.models.linear import MARGIN_NATS, Linear, Svm, descend, hinge, hinge_loss
from softcount.models.rows import View

ANNEALING_ROUNDS = 8  # the unlabelled rows' weight doubles until this round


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
    steps: int = 6  # of L-BFGS in a round, each about one pass

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[Judge]:
        matrix, targets = self.view.of(problem.labelled.rows), problem.labelled.targets
        if not problem.size:
            return Outcome(Voter(self.view, Svm(self.cost).fit(matrix, targets)), (), "no unlabelled rows")
        corpus = problem.corpus.map(self.view.of)
        centre = corpus.sum("centre", _column_sums) / problem.size
        level = 2 * (labelled_mix(problem.labelled) if problem.mix is None else problem.mix) - 1

        def machine(weights: Floats) -> Linear:
            return Linear(weights, level - centre @ weights)

        def judge(weights: Floats) -> Judge:
            return problem.voter(self.view, machine(weights).scaled(MARGIN_NATS / 2))

        def solve(start: Floats, share: float, steps: int) -> tuple[Floats, float]:
            def objective(weights: Floats) -> tuple[float, Floats]:
                loss, slope = hinge_loss(machine(weights).scores(matrix), targets)
                total = Gradient(loss, matrix.T @ slope, slope.sum(axis=0))
                if share:
                    total += corpus.sum("gradient", margin_gradient, machine(weights), share)
                gradient = total.weights - np.outer(centre, total.bias)
                return self.cost * total.loss + float(np.vdot(weights, weights)) / 2, self.cost * gradient + weights

            return descend(objective, start, steps)

        def step(weights: Floats, round: int) -> tuple[Floats, Record]:
            annealed = self.weight * 2.0 ** min(0, round - ANNEALING_ROUNDS)
            improved, loss = solve(weights, annealed * targets.sum() / problem.size, self.steps)
            record = problem.record(judge(weights), judge(improved)) | {"loss": loss, "unlabelled_weight": annealed}
            if round < ANNEALING_ROUNDS:
                del record["change"]  # a light weight changes little, and that is no convergence
            return improved, record

        outcome = iterate(lambda: solve(np.zeros((len(centre), len(level))), 0, 30)[0], step, loop)
        return Outcome(judge(outcome.model), outcome.history, outcome.stop_reason)


def margin_gradient(matrix: Matrix, machine: Linear, weight: float) -> Gradient:
    """Of the sum of hinge(|f(x)|)."""
    outputs = machine.scores(matrix)
    losses, slope = hinge(np.abs(outputs))
    slope *= weight * np.sign(outputs)
    return Gradient(weight * float(losses.sum()), matrix.T @ slope, slope.sum(axis=0))


def _column_sums(matrix: Matrix) -> Floats:
    return np.asarray(matrix.T @ np.ones(matrix.shape[0]))
