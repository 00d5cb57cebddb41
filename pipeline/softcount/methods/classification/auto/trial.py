"""Trying the blend on a sample of the corpus with labels held out, to find its weights and how well it does.

All folds self-train in step. After each round, the held-out rows of them all set the weights with which the next
round labels the corpus. A candidate that begins to drift therefore loses weight before it misleads the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.links import SCALING_ROWS, Link
from softcount.methods.classification.auto.self_training import Models
from softcount.methods.classification.auto.stacking import stacking_weights
from softcount.methods.classification.class_mix import bias_rows
from softcount.methods.classification.cross_validation import HeldOut, Split, trial_sample
from softcount.methods.classification.problem import Problem, client_threads, for_each
from softcount.methods.rounds import Loop

PARTS = 4  # into which the held-out rows are dealt, and so is the sample of the corpus
FOREIGN_ROWS = 10  # what held-out rows from another domain count for in all: enough to rule a candidate out


@dataclass(frozen=True)
class Trial:
    weights: tuple[Floats, ...]  # the supervised candidates' before the first round, and then all's after each round
    blend: HeldOut  # No row is scored with weights that it helped to choose.
    baseline: HeldOut  # as it stands: neither standardised nor held to the class mix
    alone: tuple[Floats, ...]  # each candidate's scores for the same rows, as if it were the whole blend


@dataclass(frozen=True)
class FoldScores:
    """The candidates' standardised scores after the folds' last round, fold after fold."""

    weights: tuple[Floats, ...]  # as in `Trial`
    held_out: Floats  # (candidates, held-out rows, classes)
    corpus: Floats  # (candidates, rows, classes), each row by a fold that did not learn from it
    baseline: HeldOut


def run_trial(
    candidates: Candidates, link: Link, problem: Problem, splits: Sequence[Split], loop: Loop, foreign: bool = False
) -> Trial:
    """`foreign` says that the held-out rows are from another domain than the corpus."""
    folds = self_train_folds(candidates, link, problem, splits, loop, foreign)
    scores, corpus, targets = folds.held_out, folds.corpus, folds.baseline.targets
    worth = worth_of(targets, foreign)

    def alone(at: int) -> Floats:
        return _held(stacking_weights(scores[[at]], worth, np.ones(1), link), scores[[at]], corpus[[at]], link)

    return Trial(
        weights=folds.weights,
        blend=HeldOut(targets, cross_fitted(scores, corpus, worth, candidates.priors[: len(scores)], link)),
        baseline=folds.baseline,
        alone=tuple(for_each(range(len(scores)), alone, problem.labelled.targets)),
    )


def self_train_folds(
    candidates: Candidates, link: Link, problem: Problem, splits: Sequence[Split], loop: Loop, foreign: bool = False
) -> FoldScores:
    sample, labels, numbers = trial_sample(problem), problem.labelled.targets, range(len(splits))
    places = np.arange(len(sample)) % PARTS
    corpora = [sample.take(places != fold % PARTS) for fold in numbers]
    # A row that a model has learned from looks surer than a held-out one, so others set its scale and its bias.
    unseen = [sample.take(places == fold % PARTS).thinned(bias_rows(link.classes)) for fold in numbers]
    targets = np.concatenate([split.held_out.targets for split in splits])
    worth = worth_of(targets, foreign)

    threads = client_threads(labels) if len(splits) == 1 else 1  # Otherwise the folds run side by side.
    folds = for_each(splits, lambda split: Models.supervised(candidates, link, split.training, threads), labels)
    baseline = [models.scorers[0].scores(split.held_out.rows) for models, split in zip(folds, splits, strict=True)]
    weights: list[Floats] = []

    def advance(fold: int) -> tuple[Floats, Floats]:
        """A fold's next round. Gives each model's standardised scores for the held-out rows, and for the unseen."""
        if weights:
            corpus = corpora[fold]
            folds[fold] = folds[fold].after_round(folds[fold].blend(weights[-1], corpus), Shards.here(corpus), corpus)
        others = unseen[fold] if len(weights) == loop.rounds else unseen[fold].thinned(SCALING_ROWS)
        held_out, of_others = [], []
        for scorer in folds[fold].scorers:
            centre, unit = link.standard(scores := scorer.scores(others))
            held_out.append(np.subtract(scorer.scores(splits[fold].held_out.rows), centre, dtype=np.float32) / unit)
            of_others.append(np.subtract(scores, centre, dtype=np.float32) / unit)
        return np.array(held_out), np.array(of_others)

    for round in range(loop.rounds + 1):
        loop.watcher.rounds(loop.name, round, loop.rounds + 1)
        scores, corpus = (np.hstack(parts) for parts in zip(*for_each(numbers, advance, labels), strict=True))
        weights.append(stacking_weights(scores, worth, candidates.priors[: len(scores)], link))
    loop.watcher.rounds(loop.name, loop.rounds + 1, loop.rounds + 1)
    return FoldScores(tuple(weights), scores, corpus, HeldOut(targets, np.concatenate(baseline)))


def worth_of(targets: Floats, foreign: bool) -> Floats:
    """The held-out rows' targets, scaled to as many rows as they count for in choosing the weights."""
    return np.asarray(targets * (min(len(targets), FOREIGN_ROWS if foreign else np.inf) / targets.sum()))


def cross_fitted(scores: Floats, corpus: Floats, targets: Floats, priors: Floats, link: Link) -> Floats:
    """The blend's scores for each part of the held-out rows, with the weights that the other parts choose."""
    parts = np.argsort(np.argsort(targets.argmax(axis=1), kind="stable")) % PARTS
    blended = np.empty(scores.shape[1:])

    def score(part: int) -> None:
        weights = stacking_weights(scores[:, parts != part], targets[parts != part], priors, link)
        blended[parts == part] = _held(weights, scores[:, parts == part], corpus, link)

    for_each(np.unique(parts), score, targets)
    return blended


def _held(weights: Floats, scores: Floats, corpus: Floats, link: Link) -> Floats:
    """The weighted sum of the candidates' `scores`, with the bias that their scores on the `corpus` call for."""
    weights = weights.astype(np.float32)
    return np.asarray(np.tensordot(weights, scores, 1) + link.bias(np.tensordot(weights, corpus, 1)), np.float32)
