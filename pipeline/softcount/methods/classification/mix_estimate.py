"""Estimating the corpus's class mix from the labelled rows and a sample.

A random sample of labels is believed. But people often label equally many rows of each class, while corpora are
skewed. Then the baseline's votes on the corpus suggest a mix, and an adjusted count checks it: a small classifier for
each fold improves by self-training, while the labelled rows that it never saw show how far its counts are out. The
estimate is made before any method runs, so no model is judged by a mix that it chose itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.methods.classification.class_mix import (
    MixEstimate,
    MixSource,
    bias_towards,
    has_most_classes,
    labelled_mix,
    spread,
)
from softcount.methods.classification.cross_validation import Split, folds_of
from softcount.methods.classification.problem import FEWEST_ROWS, Problem, ViewLearner, for_each
from softcount.models.classification.centroids import Centroids
from softcount.models.classification.class_means import ClassMeans
from softcount.models.classification.learner import CountingLearner
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.classification.quantification import (
    Count,
    Prior,
    adjusted_count,
    chosen_sample,
    decided,
    random_sample,
)
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows, View, is_counts, stacked

FOLDS, ROUNDS = 5, 4  # of the counting classifier's self-training. Time is in proportion to both
SAMPLE_ROWS, LABELLED_ROWS = 6000, 1500  # the most that are used. More would give a steadier estimate, more slowly
BIAS_ROWS = 1000  # of the sample, on which each round is held to the mix so far
MOST_CLASSES = 200  # With more, the labelled mix is kept.
LABELLING_SPREAD, COUNTING_SPREAD = 1.5, 2.0  # of the scores that give soft labels, and of those that are counted
BASELINE_SHARE = 0.3  # of the counting classifier's scores. It keeps self-training from drifting to the corpus's topics
EVEN_SHARE = 0.95  # of the largest class's count, at which another class is taken to have been labelled to match it


def estimate_mix(problem: Problem, baseline: ViewLearner, other: ViewLearner | None = None) -> MixEstimate:
    """`other` is a baseline of other features. Whichever features tell the classes apart better give the count.

    The worse ones count the corpus's topics instead, so an average of the two would hide a real skew.
    """
    once = problem.labelled.counted_once()
    own_mix = labelled_mix(once)
    counts = own_mix * np.count_nonzero(once.is_first & ~once.is_seed)
    sample = problem.sample.thinned(SAMPLE_ROWS).without(once.rows)
    if len(sample) < FEWEST_ROWS or once.classes > MOST_CLASSES or not has_most_classes(once):
        return MixEstimate(own_mix, MixSource.TOO_LITTLE_DATA)

    labelled = _bounded(once, problem.seed)
    means = _class_means(baseline.view, labelled, sample)
    if means.are_foreign():
        return MixEstimate(own_mix, MixSource.ANOTHER_DOMAIN)
    if not (_is_even(own_mix) or _is_even(labelled_mix(problem.labelled))) and means.could_mix_as(own_mix):
        return MixEstimate(random_sample(counts), MixSource.RANDOM_SAMPLE)
    if not (splits := folds_of(labelled, FOLDS, problem.seed)):
        return MixEstimate(own_mix, MixSource.TOO_LITTLE_DATA)

    found = []
    for one in [baseline, other] if other else [baseline]:
        nearness = (means if one is baseline else _class_means(one.view, labelled, sample)).nearness()
        prior = chosen_sample(counts, _votes(one, labelled, sample), nearness)
        found.append(_adjusted_count(splits, one, one.view.of(sample), prior))
    best = max(found, key=lambda count: count.separation)
    return MixEstimate(decided(best.mix, counts, best.separation), MixSource.ESTIMATED, best.covariance)


def _class_means(view: View, labelled: Examples, sample: Rows) -> ClassMeans:
    distinct = labelled.take(labelled.is_first & ~labelled.is_seed)
    return ClassMeans.of(view.of(distinct.rows), distinct.labels, labelled.classes, view.of(sample))


def _votes(baseline: ViewLearner, labelled: Examples, sample: Rows) -> Floats:
    """The smoothed shares that the baseline predicts for the sample, when all classes weigh the same."""
    view, classes = baseline.view, labelled.classes
    balanced = labelled.targets * (labelled.targets.sum() / classes / labelled.targets.sum(axis=0))
    votes = baseline.learner.fit(view.of(labelled.rows), balanced).scores(view.of(sample)).argmax(axis=1)
    return np.asarray((np.bincount(votes, minlength=classes) / len(votes) + 0.01 / classes) / 1.01)


def _is_even(mix: Floats) -> bool:
    """Whether most classes have as many labels as the largest, as when each was given a quota."""
    return bool(np.mean(mix >= EVEN_SHARE * mix.max()) > 0.5)


def _bounded(labelled: Examples, seed: int) -> Examples:
    """A random part of many labelled rows, which has some of every class."""
    order = np.random.default_rng(seed).permutation(len(labelled))
    one_of_each = order[np.unique(labelled.labels[order], return_index=True)[1]]
    return labelled.take(np.union1d(order[:LABELLED_ROWS], one_of_each))


def _adjusted_count(splits: Sequence[Split], baseline: ViewLearner, corpus: Matrix, prior: Prior) -> Count:
    """Each round's soft labels are held to the count of the round before."""
    size = corpus.shape[0]
    used = np.unique(corpus.indices) if sparse.issparse(corpus) else slice(None)
    learner: CountingLearner = (
        NaiveBayes(0.1) if is_counts(corpus) else Centroids(corpus.mean(axis=0, dtype=float)[used])
    )
    targets = splits[0].training.targets
    folds = for_each(splits, lambda split: _Fold.of(split, baseline, corpus, used), targets)

    def advance(number: int, mix: Floats, is_last: bool) -> tuple[Floats, Floats]:
        """The posteriors of a fold's held-out rows, and of rows that it has not seen. It is then fitted again."""
        fold = folds[number]
        scores = fold.scores * (LABELLING_SPREAD / spread(fold.scores[:size]))
        scores += bias_towards(mix, scores[: size : -(-size // BIAS_ROWS)])
        sharpness = COUNTING_SPREAD / LABELLING_SPREAD
        counted = softmax(sharpness * scores[size:]), softmax(sharpness * scores[number:size:FOLDS])
        if is_last:
            return counted
        posteriors = softmax(scores[:size])
        posteriors[number::FOLDS] = 0  # a row that has been learned from looks surer than a held-out one
        soft_labels = np.vstack([posteriors, splits[number].training.targets], dtype=np.float32)
        refitted = learner.fit(fold.taught, soft_labels).scores(fold.scored)
        refitted *= (1 - BASELINE_SHARE) / spread(refitted[:size])
        folds[number] = replace(fold, scores=BASELINE_SHARE * fold.baseline_scores + refitted)
        return counted

    labels = np.concatenate([split.held_out.labels for split in splits])
    mix = prior.mix
    for round in range(1, ROUNDS + 1):
        step = partial(advance, mix=mix, is_last=round == ROUNDS)
        held_out, unseen = zip(*for_each(range(len(folds)), step, targets), strict=True)
        count = adjusted_count(np.concatenate(held_out), labels, np.concatenate(unseen), prior)
        mix = count.mix
    return count


@dataclass(frozen=True)
class _Fold:
    taught: Matrix  # the corpus, and then the training rows
    scored: Matrix  # the corpus, and then the held-out rows
    baseline_scores: Floats  # for those
    scores: Floats  # the latest round's

    @staticmethod
    def of(split: Split, baseline: ViewLearner, corpus: Matrix, used: Ints | slice) -> "_Fold":
        """Only the `used` features are kept."""
        training = baseline.view.of(split.training.rows)
        scored = stacked([corpus, baseline.view.of(split.held_out.rows)])
        scores = baseline.learner.fit(training, split.training.targets).scores(scored)
        scores = scores / spread(scores[: corpus.shape[0]])
        return _Fold(stacked([corpus, training])[:, used], scored[:, used], scores, scores)
