"""Judging a method without test rows: cross-validation over the labelled rows, on the corpus's sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.methods.classification.class_mix import bias_towards, spread
from softcount.methods.classification.problem import Method, Problem
from softcount.methods.rounds import Loop
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.probability import answered
from softcount.models.rows import Examples, Rows

ENOUGH_ROWS = 2000  # once so many are held out, further folds tell little more
TRIAL_ROWS = 12_000
CORPUS_ROWS = 1500  # of the sample, which show how a model spreads its answers over the corpus
CORPUS_STRIDE = 5  # or one row in so many, if that is fewer


@dataclass(frozen=True)
class Fold:
    """Labelled rows, scored by models that never saw their labels."""

    targets: Floats  # (rows, classes)
    scores: Floats  # (methods, rows, classes)
    corpus: Floats  # (methods, witnesses, classes)

    @staticmethod
    def of(scorers: Sequence[RowScorer], held_out: Examples, corpus_rows: Rows) -> "Fold":
        both = held_out.rows, corpus_rows
        return Fold(held_out.targets, *(np.stack([scorer.scores(rows) for scorer in scorers]) for rows in both))

    def blended(self, weights: Floats, mix: Floats, wanted: float) -> "Fold":
        """One method: these together, each counting by its weight however sharp it is, and held to the mix."""
        weights = weights / np.array([spread(scores) for scores in self.corpus], np.float64)
        weights *= wanted / spread(np.tensordot(weights, self.corpus, 1))
        scores, corpus = (np.tensordot(weights, one, 1) for one in (self.scores, self.corpus))
        bias = bias_towards(mix, corpus)
        return Fold(self.targets, scores[None] + bias, corpus[None] + bias)


@dataclass(frozen=True)
class Validation:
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

    def blended(self, weights: Floats, mix: Floats, spread: float = 1.0) -> "Validation":
        return Validation(tuple(fold.blended(weights, mix, spread) for fold in self.folds))

    def only(self, method: int) -> "Validation":
        return Validation(
            tuple(Fold(fold.targets, fold.scores[[method]], fold.corpus[[method]]) for fold in self.folds)
        )

    def beside(self, other: "Validation") -> "Validation":
        """These methods and then the other's, on the same rows."""
        pairs = zip(self.folds, other.folds, strict=True)
        return Validation(
            tuple(Fold(a.targets, np.vstack([a.scores, b.scores]), np.vstack([a.corpus, b.corpus])) for a, b in pairs)
        )


def cross_validate(methods: Sequence[Method], problem: Problem, loop: Loop, folds: int) -> Validation | None:
    """Each fold is a task. None if no row can be spared."""
    labelled, assigned = problem.labelled, deal(problem.labelled, folds, problem.seed)
    held = [assigned == fold for fold in range(folds) if np.sum(assigned == fold) > 0]
    held = [rows for at, rows in enumerate(held) if sum(map(np.sum, held[:at])) < ENOUGH_ROWS]
    splits = [(labelled.take(~rows), labelled.take(rows)) for rows in held]
    return _trial(methods, problem, loop, splits) if splits else None


def validate(methods: Sequence[Method], problem: Problem, loop: Loop, dev: Examples) -> Validation:
    return _trial(methods, problem, loop, [(problem.labelled, dev)])


def deal(labelled: Examples, folds: int, seed: int) -> Ints:
    """Each row's fold, class by class, or -1 for a row that is never held out.

    Those are a class's only row, and seed words.
    """
    labels, real = labelled.labels, ~labelled.is_seed
    spare = np.flatnonzero(real & (np.bincount(labels)[labels] > 1))
    assigned = np.full(len(labels), -1)
    if folds > 1:
        order = np.lexsort((np.random.default_rng(seed).random(len(spare)), labels[spare]))
        assigned[spare[order]] = np.arange(len(spare)) % folds
    return assigned


def _trial(
    methods: Sequence[Method], problem: Problem, loop: Loop, splits: list[tuple[Examples, Examples]]
) -> Validation:
    """Held-out rows and witnesses are both kept out of the sample, since a row that was learned from looks surer."""
    sample = problem.sample.thinned(TRIAL_ROWS)
    if len(rest := sample.without(problem.labelled.rows)) > len(sample) / 2:  # else the corpus is little but those
        sample = rest
    unseen = np.arange(len(sample)) % max(CORPUS_STRIDE, len(sample) // CORPUS_ROWS) == 1
    small = replace(problem, sample=sample.take(~unseen)).on_sample(splits[0][0])
    folds, quiet = Shards.spread(problem.corpus.cluster, "folds", splits), Loop(loop.rounds, loop.tolerance)
    return Validation(tuple(folds.gather("cross-validate", _fold, methods, small, sample.take(unseen), quiet)))


def _fold(
    split: tuple[Examples, Examples], methods: Sequence[Method], problem: Problem, corpus_rows: Rows, loop: Loop
) -> Fold:
    masked = replace(problem, labelled=split[0])
    return Fold.of([method(masked, loop).model for method in methods], split[1], corpus_rows)
