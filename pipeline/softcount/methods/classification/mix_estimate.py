"""Estimating the corpus's class mix from the labelled rows and a sample.

A random sample of labels is believed. But people often label equally many rows of each class, while corpora are
skewed. Then a small blend has a few rounds of `auto`'s trial, and counts the corpus. The held-out rows show how far its
counts are out. The estimate is made before any method runs, so no model is judged by a mix that it chose itself.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.auto.candidates import (
    Candidates,
    FromCorpus,
    FromLabels,
    from_totals,
    naive_bayes,
)
from softcount.methods.classification.auto.links import Softmax
from softcount.methods.classification.auto.trial import PARTS, self_train_folds
from softcount.methods.classification.class_mix import (
    MixEstimate,
    MixSource,
    has_most_classes,
    labelled_mix,
    some_of_each,
    spread,
)
from softcount.methods.classification.cross_validation import TRIAL_ROWS, folds_of
from softcount.methods.classification.options import MethodOptions
from softcount.methods.classification.problem import FEWEST_ROWS, Problem, ViewLearner
from softcount.methods.rounds import Loop
from softcount.models.classification.centroids import Centroids
from softcount.models.classification.class_means import MOST_ROWS, ClassMeans
from softcount.models.classification.quantification import adjusted_count, apparent_mix, decided, random_sample
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows, is_counts

MOST_CLASSES = 200  # With more, the labelled mix is kept.
ROUNDS = 3  # of the blend that counts. With fewer it finds less of a skew
COUNTING_SPREAD = 2.0  # of the scores whose posteriors are counted
EVEN_SHARE = 0.95  # of the largest class's count, at which another class is taken to have been labelled to match it


def estimate_mix(problem: Problem, baseline: ViewLearner, other: ViewLearner | None = None) -> MixEstimate:
    """`other` is a baseline of other features, which are then counted with too."""
    once = problem.labelled.counted_once()
    own_mix = labelled_mix(once)
    counts = own_mix * np.count_nonzero(once.is_first & ~once.is_seed)
    sample = problem.sample.thinned(TRIAL_ROWS).without(once.rows)
    if len(sample) < FEWEST_ROWS or once.classes > MOST_CLASSES or not has_most_classes(once):
        return MixEstimate(own_mix, MixSource.TOO_LITTLE_DATA)

    labelled = once.take(some_of_each(once.labels, MOST_ROWS, problem.seed))
    real = labelled.take(labelled.is_first & ~labelled.is_seed)
    means = ClassMeans.of(baseline.view.of(real.rows), real.labels, real.classes, baseline.view.of(sample))
    if means.are_foreign():
        return MixEstimate(own_mix, MixSource.ANOTHER_DOMAIN)
    if not (_is_even(own_mix) or _is_even(labelled_mix(problem.labelled))) and means.could_mix_as(own_mix):
        return MixEstimate(random_sample(counts), MixSource.RANDOM_SAMPLE)
    if not (splits := folds_of(labelled, PARTS, problem.seed)):
        return MixEstimate(own_mix, MixSource.TOO_LITTLE_DATA)

    guess = apparent_mix(counts, _votes(baseline, labelled, sample), means.nearness())
    counters = sum((_counters(one, sample) for one in (baseline, other) if one), Candidates())
    link = Softmax(MixEstimate(guess, MixSource.LABELLED))
    folds = self_train_folds(counters, link, replace(problem, labelled=labelled), splits, Loop(ROUNDS))
    held_out, corpus = (np.tensordot(folds.weights[-1], scores, 1) for scores in (folds.held_out, folds.corpus))
    factor = COUNTING_SPREAD / spread(corpus)
    held_out, corpus = (softmax(factor * scores + np.log(guess)) for scores in (held_out, corpus))
    mix, covariance = adjusted_count(held_out, folds.baseline.labels, corpus, guess)
    return MixEstimate(decided(mix, counts), MixSource.ESTIMATED, covariance)


def _votes(baseline: ViewLearner, labelled: Examples, sample: Rows) -> Floats:
    """The smoothed shares that the baseline predicts for the sample, when all classes weigh the same."""
    view, classes = baseline.view, labelled.classes
    balanced = labelled.targets * (labelled.targets.sum() / classes / labelled.targets.sum(axis=0))
    votes = baseline.learner.fit(view.of(labelled.rows), balanced).scores(view.of(sample)).argmax(axis=1)
    return np.asarray(np.bincount(votes, minlength=classes) / len(votes) + 0.01 / classes)


def _counters(baseline: ViewLearner, sample: Rows) -> Candidates:
    """The baseline, which keeps to the labels, and the quickest model of the corpus that suits its features."""
    view, points = baseline.view, baseline.view.of(sample)
    if is_counts(points):
        fit = partial(naive_bayes, MethodOptions.smoothing)
    else:
        fit = partial(from_totals, Centroids(points.mean(axis=0, dtype=np.float64)))
    return Candidates((FromLabels("labels", view, baseline.learner, 0.3),), (FromCorpus("corpus", view, fit, 0.7),))


def _is_even(mix: Floats) -> bool:
    """Whether most classes have as many labels as the largest, as when each was given a quota."""
    return bool(np.mean(mix >= EVEN_SHARE * mix.max()) > 0.5)
