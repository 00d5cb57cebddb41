"""Scoring a method without test rows: cross-validation over the labelled rows, on a sample of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.methods.classification.class_mix import places_in_class
from softcount.methods.classification.problem import Method, Problem
from softcount.methods.rounds import Loop
from softcount.models.probability import answered
from softcount.models.rows import Examples, Rows

ENOUGH_ROWS = 2000  # once so many are held out, further folds tell little more, unless some are check rows
TRIAL_ROWS = 12_000  # of the corpus, from which a fold learns


@dataclass(frozen=True)
class Split:
    training: Examples
    held_out: Examples


@dataclass(frozen=True)
class HeldOut:
    """Labelled rows, scored by models that never saw their labels."""

    targets: Floats  # (rows, classes)
    scores: Floats  # (rows, classes)

    @property
    def labels(self) -> Ints:
        return np.asarray(self.targets.argmax(axis=1))

    @property
    def predicted(self) -> Ints:
        """-1 for a row that has no answer."""
        return np.where(answered(self.scores), self.scores.argmax(axis=1), -1)

    @property
    def right(self) -> Bools:
        return np.asarray(self.predicted == self.labels)

    def weighed(self, evidence: Floats) -> "HeldOut":
        """The rows that count for something, each by that much."""
        return HeldOut((self.targets * evidence[:, None])[evidence > 0], self.scores[evidence > 0])

    def weights(self, mix: Floats | None) -> Floats:
        """(rows,) under which the classes have these shares. With none, the rows count as they come."""
        targets = self.targets
        return np.asarray(targets.sum(axis=1) if mix is None else targets @ (mix / (targets.sum(axis=0) + 1e-30)))


def deal(labelled: Examples, folds: int, seed: int) -> Ints:
    """Each row's fold, class by class, or -1 for a row that is never held out. Repeats of a row share its fold.

    Every class starts at the first fold, so that classes of equal size stay equal in each fold's training rows.
    Otherwise a class with more rows held out has fewer to learn from, and a weak model scores below chance.

    Seed words are never held out, and nor is a class's only row, however often it is repeated.
    """
    labels, groups = labelled.labels, labelled.group_numbers
    distinct = np.bincount(labels[labelled.is_first], minlength=labelled.classes)
    needed = np.isin(groups, groups[labelled.is_seed | (distinct[labels] < 2)])
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    spare = np.flatnonzero(~needed[first_rows])
    assigned = np.full(len(first_rows), -1)
    if folds > 1:
        shuffled = spare[np.argsort(np.random.default_rng(seed).random(len(spare)), kind="stable")]
        assigned[shuffled] = places_in_class(labels[first_rows[shuffled]]) % folds
    return np.asarray(assigned[group_of])


def folds_of(labelled: Examples, folds: int, seed: int) -> list[Split]:
    """Empty if no row can be spared. Of a held-out row and its repeats, only the first is scored."""
    assigned, first = deal(labelled, folds, seed), labelled.is_first
    splits: list[Split] = []
    for fold in np.unique(assigned[assigned >= 0]):
        if labelled.evidence is not None or sum(len(split.held_out) for split in splits) < ENOUGH_ROWS:
            splits.append(Split(labelled.take(assigned != fold), labelled.take((assigned == fold) & first).unaided()))
    return splits


def scored_rows(labelled: Examples, folds: int, seed: int) -> Ints:
    """The places among the labelled rows of those that `folds_of` holds out, in its order."""
    numbered = replace(labelled, rows=Rows(np.arange(len(labelled)), {}))
    parts = [split.held_out.rows.numbers for split in folds_of(numbered, folds, seed)]
    return np.concatenate([np.zeros(0, np.int64), *parts])


def stand_ins(labelled: Examples, scored: Ints) -> Ints:
    """For each labelled row, the place among the `scored` ones of itself or a repeat, or -1 if none was held out."""
    _, group_of = np.unique(labelled.group_numbers, return_inverse=True)
    places = np.full(len(labelled), -1)
    places[group_of[scored]] = np.arange(len(scored))
    places = places[group_of]
    places[scored] = np.arange(len(scored))
    return places


def trial_sample(problem: Problem) -> Rows:
    """Rows of the corpus for folds to learn from, without the labelled ones, since a row learned from looks surer."""
    sample = problem.sample.thinned(TRIAL_ROWS)
    rest = sample.without(problem.labelled.rows)
    return rest if len(rest) > len(sample) / 2 else sample  # or else the corpus is little but the labelled rows


def cross_validate(method: Method, problem: Problem, loop: Loop, splits: Sequence[Split]) -> HeldOut:
    """Run the method once for each split, as a task on a worker, and pool the held-out rows' scores."""
    small = replace(problem, sample=trial_sample(problem)).on_sample(splits[0].training)
    folds, quiet = Shards.spread(problem.corpus.cluster, "folds", splits), Loop(loop.rounds, loop.tolerance)
    scores = folds.gather("cross-validate", _held_out_scores, method, small, quiet)
    return HeldOut(np.concatenate([split.held_out.targets for split in splits]), np.concatenate(scores))


def _held_out_scores(split: Split, method: Method, problem: Problem, loop: Loop) -> Floats:
    return method(replace(problem, labelled=split.training), loop).model.scores(split.held_out.rows)
