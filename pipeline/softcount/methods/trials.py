"""Judging a method without test rows: cross-validation over the labelled rows, on the corpus's sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.methods.class_mix import bias_towards, spread
from softcount.methods.problem import Method, Problem
from softcount.methods.rounds import Loop
from softcount.models.judges import Judge
from softcount.models.probability import answered
from softcount.models.rows import Examples, Rows

ENOUGH_ROWS = 2000  # once so many are held out, further folds tell little more
TRIAL_ROWS = 12_000
WITNESS_ROWS = 1500  # of the sample, which show how a model spreads its answers over the corpus
WITNESS_STRIDE = 5  # or one row in so many, if that is fewer


@dataclass(frozen=True)
class Fold:
    """Labelled rows, scored by models that never saw their labels."""

    targets: Floats  # (rows, classes)
    scores: Floats  # (methods, rows, classes)
    corpus: Floats  # (methods, witnesses, classes)

    @staticmethod
    def of(judges: Sequence[Judge], held_out: Examples, witnesses: Rows) -> "Fold":
        both = held_out.rows, witnesses
        return Fold(held_out.targets, *(np.stack([judge.scores(rows) for judge in judges]) for rows in both))

    def blended(self, weights: Floats, mix: Floats, wanted: float) -> "Fold":
        """One method: these together, each counting by its weight however sharp it is, and held to the mix."""
        weights = weights / np.array([spread(scores) for scores in self.corpus], np.float64)
        weights *= wanted / spread(np.tensordot(weights, self.corpus, 1))
        scores, corpus = (np.tensordot(weights, one, 1) for one in (self.scores, self.corpus))
        bias = bias_towards(mix, corpus)
        return Fold(self.targets, scores[None] + bias, corpus[None] + bias)


@dataclass(frozen=True)
class Trial:
    folds: tuple[Fold, ...]

    @property
    def targets(self) -> Floats:
        return np.concatenate([fold.targets for fold in self.folds])

    def scores(self, method: int) -> Floats:
        return np.concatenate([fold.scores[method] for fold in self.folds])

    def right(self, method: int) -> Bools:
        scores = self.scores(method)
        return np.asarray(answered(scores) & (scores.argmax(axis=1) == self.targets.argmax(axis=1)))

    def weights(self, mix: Floats | None) -> Floats:
        """(rows,) under which the classes have the corpus's shares."""
        targets = self.targets
        return np.asarray(targets.sum(axis=1) if mix is None else targets @ (mix / (targets.sum(axis=0) + 1e-30)))

    def blended(self, weights: Floats, mix: Floats, spread: float = 1.0) -> "Trial":
        return Trial(tuple(fold.blended(weights, mix, spread) for fold in self.folds))

    def only(self, method: int) -> "Trial":
        return Trial(tuple(Fold(fold.targets, fold.scores[[method]], fold.corpus[[method]]) for fold in self.folds))

    def beside(self, other: "Trial") -> "Trial":
        """These methods and then the other's, on the same rows."""
        pairs = zip(self.folds, other.folds, strict=True)
        return Trial(
            tuple(Fold(a.targets, np.vstack([a.scores, b.scores]), np.vstack([a.corpus, b.corpus])) for a, b in pairs)
        )


def cross_validate(methods: Sequence[Method], problem: Problem, loop: Loop, folds: int) -> Trial | None:
    """Each fold is a task. None if no row can be spared."""
    labelled, assigned = problem.labelled, deal(problem.labelled, folds, problem.seed)
    held = [assigned == fold for fold in range(folds) if np.sum(assigned == fold) > 0]
    held = [rows for at, rows in enumerate(held) if sum(map(np.sum, held[:at])) < ENOUGH_ROWS]
    splits = [(labelled.take(~rows), labelled.take(rows)) for rows in held]
    return _trial(methods, problem, loop, splits) if splits else None


def validate(methods: Sequence[Method], problem: Problem, loop: Loop, dev: Examples) -> Trial:
    return _trial(methods, problem, loop, [(problem.labelled, dev)])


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


def _trial(methods: Sequence[Method], problem: Problem, loop: Loop, splits: list[tuple[Examples, Examples]]) -> Trial:
    """Held-out rows and witnesses are both kept out of the sample, since a row that was learned from looks surer."""
    sample = problem.sample.thinned(TRIAL_ROWS)
    if len(rest := sample.without(problem.labelled.rows)) > len(sample) / 2:  # else the corpus is little but those
        sample = rest
    witness = np.arange(len(sample)) % max(WITNESS_STRIDE, len(sample) // WITNESS_ROWS) == 1
    small = replace(problem, sample=sample.take(~witness)).on_sample(splits[0][0])
    folds, quiet = Shards.spread(problem.corpus.cluster, "folds", splits), Loop(loop.rounds, loop.tolerance)
    return Trial(tuple(folds.gather("cross-validate", _fold, methods, small, sample.take(witness), quiet)))


def _fold(
    split: tuple[Examples, Examples], methods: Sequence[Method], problem: Problem, witnesses: Rows, loop: Loop
) -> Fold:
    masked = replace(problem, labelled=split[0])
    return Fold.of([method(masked, loop).model for method in methods], split[1], witnesses)
