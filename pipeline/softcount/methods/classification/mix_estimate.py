"""Estimating the corpus's class mix from the labelled rows and a sample.

People label equally many rows of each class while corpora are skewed, so the labelled rows' mix cannot be trusted.
Nor can the mix that a weak classifier predicts. Here a classifier for each fold improves by self-training, while the
labelled rows that it never saw show how far its counts are out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.methods.classification.class_mix import bias_towards, labelled_mix, spread
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.validation.cross_validation import deal
from softcount.models.classification.centroids import Centroids
from softcount.models.classification.learner import CountingLearner, Scorer
from softcount.models.classification.linear import Logistic
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.classification.quantification import Count, adjusted_count, foreign
from softcount.models.probability import softmax
from softcount.models.rows import View, is_counts

FOLDS, ROUNDS = 5, 6
SAMPLE_ROWS, LABELLED_ROWS, BIAS_ROWS = 6000, 1500, 1000
FEWEST_ROWS, MOST_CLASSES = 50, 200
TEACHING_SPREAD, COUNTING_SPREAD = 1.5, 2.0
PATIENCE = 0.01  # the separation that a round may lose and still be preferred to the one before


@dataclass(frozen=True)
class MixEstimate:
    shares: Floats
    source: str  # stated, labelled, estimated; or why the labelled mix was kept: too little data, another domain
    other_domain: bool = False  # whether the labelled rows are unlike the corpus


def estimate_mix(problem: Problem, view: View) -> MixEstimate:
    """With under four labels a class, held-out rows would miss even a strong skew, so plain votes have a say too."""
    found = _adjusted(problem, view)
    rows = np.sum(~problem.labelled.is_seed) / problem.labelled.classes
    if not 1 <= rows < 4 or len(problem.sample) < FEWEST_ROWS or found.other_domain:
        return found
    baseline, say = replace(problem, mix=None).train(ViewLearner(Logistic(), view)), (4 - rows) / 3.5
    votes = np.bincount(baseline.scores(problem.sample).argmax(axis=1), minlength=len(found.shares))
    return MixEstimate(say * votes / votes.sum() + (1 - say) * found.shares, "estimated")


def _adjusted(problem: Problem, view: View) -> MixEstimate:
    chosen = np.random.default_rng(problem.seed).permutation(len(problem.labelled))
    labelled = problem.labelled.take(np.sort(chosen[:LABELLED_ROWS]))
    folds, prior = deal(labelled, FOLDS, problem.seed), labelled_mix(problem.labelled)
    sample = problem.sample.only(view.names).thinned(SAMPLE_ROWS).without(labelled.rows)
    if not (folds >= 0).any() or len(sample) < FEWEST_ROWS or labelled.classes > MOST_CLASSES:
        return MixEstimate(prior, "too little data")
    known, corpus = view.of(labelled.rows), view.of(sample)
    if foreign(known[folds >= 0], labelled.labels[folds >= 0], corpus):
        return MixEstimate(prior, "another domain", other_domain=True)
    if sparse.issparse(corpus):
        used = np.unique(corpus.indices)
        known, corpus = known[:, used], corpus[:, used]
    counts = _counts(known, labelled.targets, folds, corpus, prior * len(problem.labelled))
    # Self-training can also wander off, from sentiment to topics, say. Then an early round is the better witness.
    merits = [count.separation + PATIENCE * number for number, count in enumerate(counts)]
    return MixEstimate(counts[np.argmax(merits)].mix, "estimated")


def _counts(known: Matrix, targets: Floats, folds: Ints, corpus: Matrix, rows: Floats) -> list[Count]:
    """The adjusted count after each round of self-training."""
    centroids = Centroids(np.asarray(corpus.mean(axis=0), np.float64), is_counts(corpus))
    learner: CountingLearner = NaiveBayes(0.1) if is_counts(corpus) else centroids
    held = [folds == fold for fold in range(folds.max() + 1)]
    labels = np.concatenate([targets[out].argmax(axis=1) for out in held])
    own_counts = [learner.count(known[~out], targets[~out]) for out in held]
    scorers: list[Scorer] = [centroids.fit(known[~out], targets[~out]) for out in held]
    mix, counts = rows / rows.sum(), []
    for _ in range(ROUNDS):
        held_out, corpus_rows = [], []
        for fold, out in enumerate(held):
            scores, unseen = scorers[fold].scores(corpus), scorers[fold].scores(known[out])
            factor = TEACHING_SPREAD / spread(scores)
            bias = bias_towards(mix, factor * scores[:: -(-len(scores) // BIAS_ROWS)])
            scores, unseen = factor * scores + bias, factor * unseen + bias
            held_out.append(softmax(unseen * COUNTING_SPREAD / TEACHING_SPREAD))
            corpus_rows.append(softmax(scores[fold::FOLDS] * COUNTING_SPREAD / TEACHING_SPREAD))
            posteriors = softmax(scores)
            posteriors[fold::FOLDS] = 0  # a row that has been learned from looks surer than a held-out one
            scorers[fold] = learner.estimate(own_counts[fold] + learner.count(corpus, posteriors), corpus.shape[1])
        counts.append(adjusted_count(np.concatenate(held_out), labels, np.concatenate(corpus_rows), rows))
        mix = counts[-1].wide_prior_mix
    return counts
