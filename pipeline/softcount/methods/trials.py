"""Judging a method without test rows: cross-validation over the labelled rows, on the corpus's sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.methods.problem import Method, Problem
from softcount.methods.rounds import Loop
from softcount.models.probability import answered
from softcount.models.rows import Examples

ENOUGH_ROWS = 2000  # once so many are held out, further folds tell little more


@dataclass(frozen=True)
class Trial:
    """Labelled rows, scored by models that never saw their labels."""

    targets: Floats  # (rows, classes)
    scores: tuple[Floats, ...]  # the same shape, for each method

    def right(self, method: int) -> Bools:
        scores = self.scores[method]
        return np.asarray(answered(scores) & (scores.argmax(axis=1) == self.targets.argmax(axis=1)))


def cross_validate(methods: Sequence[Method], problem: Problem, loop: Loop, folds: int) -> Trial | None:
    """Each fold is a task. None if no row can be spared."""
    assigned = deal(problem.labelled, folds, problem.seed)
    held = [assigned == fold for fold in range(folds) if np.sum(assigned == fold) > 0]
    held = [rows for at, rows in enumerate(held) if sum(map(np.sum, held[:at])) < ENOUGH_ROWS]
    if not held:
        return None
    small, quiet = problem.on_sample(problem.labelled), Loop(loop.rounds, loop.tolerance)
    results = Shards.spread(problem.corpus.cluster, "folds", held).gather(
        "cross-validate", _fold, methods, small, quiet
    )
    targets = np.concatenate([problem.labelled.targets[rows] for rows in held])
    return Trial(targets, tuple(map(np.concatenate, zip(*results, strict=True))))


def deal(labelled: Examples, folds: int, seed: int) -> Ints:
    """Each row's fold, class by class, or -1 for a row that is never held out.

    Those are a class's only row, and rows with a negative number, which stand for knowledge such as seed words.
    """
    labels, real = labelled.labels, labelled.rows.numbers >= 0
    spare = np.flatnonzero(real & (np.bincount(labels)[labels] > 1))
    assigned = np.full(len(labels), -1)
    if folds > 1:
        order = np.lexsort((np.random.default_rng(seed).random(len(spare)), labels[spare]))
        assigned[spare[order]] = np.arange(len(spare)) % folds
    return assigned


def _fold(held: Bools, methods: Sequence[Method], problem: Problem, loop: Loop) -> list[Floats]:
    masked, rows = replace(problem, labelled=problem.labelled.take(~held)), problem.labelled.rows.take(held)
    return [method(masked, loop).model.scores(rows) for method in methods]
