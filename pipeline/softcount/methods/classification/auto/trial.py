"""Trying the blend on a sample of the corpus with labels held out, to find its weights and how well it does.

All folds self-train in step. After each round, the held-out rows of them all set the weights with which the next
round labels the corpus. A candidate that begins to drift therefore loses weight before it misleads the others.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.training import SCALING_ROWS, Models, as_labeller, deciding_bias
from softcount.methods.classification.auto.weighing import stacking_weights
from softcount.methods.classification.class_mix import bias_rows, spread
from softcount.methods.classification.cross_validation import HeldOut, Split, trial_sample
from softcount.methods.classification.mix_estimate import MixEstimate
from softcount.methods.classification.problem import Problem, client_threads, for_each
from softcount.methods.rounds import Loop

ROUNDS = 5  # The weights have settled by then.
PARTS = 4  # into which the held-out rows are dealt, and so is the sample of the corpus
FOREIGN_ROWS = 10  # what held-out rows from another domain count for in all: enough to rule a candidate out


@dataclass(frozen=True)
class Trial:
    """The candidates' standardised scores after the last round."""

    targets: Floats  # (held-out rows, classes)
    scores: Floats  # (candidates, held-out rows, classes)
    corpus: Floats  # (candidates, rows, classes), for rows of the corpus that the models did not learn from
    baseline: HeldOut  # as it stands: neither standardised nor held to the class mix
    mix: MixEstimate
    priors: Floats  # (candidates,)
    worth: Floats  # (held-out rows, classes): the targets, scaled to what the rows count for as evidence

    def weights(self) -> Floats:
        return stacking_weights(self.scores, self.worth, self.priors)

    def blend(self) -> HeldOut:
        """Each part of the rows is scored with weights that the other parts chose, so that no row flatters itself."""
        parts = np.empty(len(self.targets), np.int64)
        parts[np.argsort(self.targets.argmax(axis=1), kind="stable")] = np.arange(len(parts)) % PARTS
        scores = np.empty(self.targets.shape)

        def score(part: int) -> None:
            weights = stacking_weights(self.scores[:, parts != part], self.worth[parts != part], self.priors)
            scores[parts == part] = self._held_out_scores(weights)[parts == part]

        for_each(np.unique(parts), score, self.targets)
        return HeldOut(self.targets, scores)

    def sharpness(self, candidate: int) -> Floats:
        """(1,): the weight of a candidate that is used alone."""
        return stacking_weights(self.scores[[candidate]], self.worth, np.ones(1))

    def alone(self, candidate: int) -> HeldOut:
        weights = np.zeros(len(self.priors))
        weights[candidate] = self.sharpness(candidate)[0]
        return HeldOut(self.targets, self._held_out_scores(weights))

    def _held_out_scores(self, weights: Floats) -> Floats:
        """Of the blend with these weights, once it is held to the class mix."""
        weights = weights.astype(np.float32)
        bias = deciding_bias(np.tensordot(weights, self.corpus, 1), self.mix)
        return np.asarray(np.tensordot(weights, self.scores, 1) + bias)


@dataclass(frozen=True)
class Standardised:
    """Some models' scores, each model's shifted and scaled to a mean of 0 and a spread of 1 on the corpus."""

    held_out: Floats  # (models, held-out rows, classes)
    corpus: Floats  # (models, rows, classes)
    spreads: Floats  # (models,) by which they were divided


def standardised(scores: Iterable[tuple[Floats, Floats]]) -> Standardised:
    """From each model's scores for the held-out rows, and for rows of the corpus."""
    held_out, corpus, spreads = [], [], []
    for of_held_out, of_corpus in scores:
        centre, unit = of_corpus.mean(axis=0), spread(of_corpus)
        held_out.append(np.subtract(of_held_out, centre, dtype=np.float32) / unit)
        corpus.append(np.subtract(of_corpus, centre, dtype=np.float32) / unit)
        spreads.append(unit)
    return Standardised(np.array(held_out), np.array(corpus), np.array(spreads))


def run_trial(
    candidates: Candidates, problem: Problem, splits: Sequence[Split], mix: MixEstimate, loop: Loop, foreign: bool
) -> Trial:
    """`foreign` says that the held-out rows are from another domain than the corpus."""
    sample, enough = trial_sample(problem), bias_rows(problem.labelled.classes)
    parts = np.arange(len(sample)) % PARTS
    corpora = [sample.take(parts != fold % PARTS) for fold in range(len(splits))]
    # A row that a model has learned from looks surer than a held-out one, so others set its scale and its bias.
    unseen = [sample.take(parts == fold % PARTS).thinned(enough) for fold in range(len(splits))]

    targets = np.concatenate([split.held_out.targets for split in splits])
    worth = targets * (min(len(targets), FOREIGN_ROWS if foreign else np.inf) / targets.sum())
    labels = problem.labelled.targets
    threads = client_threads(labels) if len(splits) == 1 else 1  # Otherwise the folds run side by side.
    folds = for_each(splits, lambda one: Models.supervised(candidates, one.training.counted_once(), threads), labels)
    baseline = [models.scorers[0].scores(split.held_out.rows) for models, split in zip(folds, splits, strict=True)]

    def advance(fold: int, weights: Floats, last: bool) -> Standardised:
        labeller = as_labeller(folds[fold].blend(weights, corpora[fold]), corpora[fold].thinned(enough), mix)
        folds[fold] = folds[fold].without_self_trained()  # which frees their memory for the next ones
        folds[fold] = folds[fold].refitted(labeller, Shards.here(corpora[fold]))
        others = unseen[fold] if last else unseen[fold].thinned(SCALING_ROWS)
        held_out = splits[fold].held_out.rows
        return standardised((scorer.scores(held_out), scorer.scores(others)) for scorer in folds[fold].scorers)

    weights = first_weights(candidates)
    for number in range(1, ROUNDS + 1):
        loop.watcher.rounds(f"{loop.name}, trial", number - 1, ROUNDS)
        scored = for_each(range(len(splits)), partial(advance, weights=weights, last=number == ROUNDS), labels)
        scores = np.concatenate([one.held_out for one in scored], axis=1)
        if number < ROUNDS:
            weights = stacking_weights(scores, worth, candidates.priors)
    loop.watcher.rounds(f"{loop.name}, trial", ROUNDS, ROUNDS)
    return Trial(
        targets=targets,
        scores=scores,
        corpus=np.concatenate([one.corpus for one in scored], axis=1),
        baseline=HeldOut(targets, np.concatenate(baseline)),
        mix=mix,
        priors=candidates.priors,
        worth=worth,
    )


def first_weights(candidates: Candidates) -> Floats:
    """Those of the supervised candidates, which label the corpus in the first round."""
    return np.ones(len(candidates.supervised))
