"""How many of one source's labels are wrong, and which, by `LoneSource`, with classifiers as its witnesses."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.methods.classification.class_mix import spread
from softcount.methods.classification.cross_validation import HeldOut, deal
from softcount.methods.classification.problem import Supervised, ViewLearner, for_each
from softcount.models.classification.centroids import Centroids
from softcount.models.classification.lone_source import FITTED_CELLS, LEAST_WRONG, LoneSource
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.probability import answered
from softcount.models.rows import Examples, Rows, block_rows, is_counts, stacked
from softcount.models.sparse_rows import product, transposed_product

FOLDS = 4
CORPUS_ROWS = 12_000  # More hardly sharpen the second opinion.
SMOOTHING = 0.5  # of Naive Bayes. Less lets one row's words vouch for a wrong label
LEAST_CHANCE = 0.2  # of being wrong, for a label to be listed. Less sends people to check good labels
MOST_WRONG = 0.45  # of the labels. Beyond that, the label of one of two classes would mean the other

FEWEST_HELD_OUT = 500  # With fewer rows, noise cannot be told from doubt.
NOTABLE_NOISE = 0.1  # Labels made by people show some noise too, and their model is judged by labels like them.
LEAST_EVIDENCE = 20.0  # in nats, over the best fit with no noise. Less would notice more noise, and imagine some
LEAST_WEIGHT = 0.01  # of the heaviest row's. The user has already said that a lighter one is not to be trusted
MOST_RANDOM = 0.8  # of the labels, which may have been given with no regard to their rows


@dataclass(frozen=True)
class LabelNoise:
    wrong_share: float  # of the labels
    factor: float  # on the scores, under which their softmax is the probability of the true class


@dataclass(frozen=True)
class Audit:
    chances: Floats  # (labelled rows,) that the label is wrong; 0 for a row that could not be held out
    likeliest: Ints  # (labelled rows,): the class that the row looks like, if its label is ignored
    contradicted: Ints  # the rows that look like another class than their label's, the most doubtful first
    doubtful: Ints  # the first of those: as many as are thought to be wrong


def is_trusted(weights: Floats) -> Bools:
    """Which labelled rows weigh enough to count as evidence about the labels themselves."""
    return np.asarray(weights >= LEAST_WEIGHT * weights.max(initial=0))


def label_noise(held_out: HeldOut) -> LabelNoise | None:
    """The noise in these rows' labels, or None unless it is both plain and large.

    Calibrated on labels of which a quarter are wrong, a model that is always right would claim 75%. But random errors
    are as common among the rows of which it is surest, and so they can be told from honest doubt.
    """
    classes = held_out.targets.shape[1]
    trusted = is_trusted(held_out.targets.sum(axis=1))
    rows = np.flatnonzero(answered(held_out.scores) & trusted)[: max(FEWEST_HELD_OUT, FITTED_CELLS // classes)]
    if len(rows) < FEWEST_HELD_OUT:
        return None
    unit = spread(held_out.scores[rows])
    opinions, labels = held_out.scores[None, rows] / unit, held_out.labels[rows]
    noisy = LoneSource.fitted(opinions, labels, LEAST_WRONG, MOST_RANDOM * (1 - 1 / classes))
    if noisy.wrong_share < NOTABLE_NOISE:
        return None
    clean = LoneSource.fitted(opinions, labels, LEAST_WRONG, LEAST_WRONG)
    if noisy.log_likelihood(opinions, labels) - clean.log_likelihood(opinions, labels) < LEAST_EVIDENCE:
        return None
    return LabelNoise(noisy.wrong_share, float(noisy.sharpness[0] / unit))


def audit(labelled: Examples, baseline: ViewLearner, scorer: RowScorer, sample: Rows, seed: int) -> Audit:
    """`scorer` is the finished model, and `sample` is a random part of the corpus."""
    folds, labels = deal(labelled, FOLDS, seed), labelled.labels
    chances, likeliest = np.zeros(len(labelled)), labels.copy()
    held = np.flatnonzero((folds >= 0) & labelled.rows.only(baseline.view.names).filled)
    if not len(held):
        return Audit(chances, likeliest, held, held)

    opinions = _opinions(labelled, folds, baseline, scorer, sample)[:, held]
    opinions -= opinions.mean(axis=2, keepdims=True)
    opinions /= np.array([spread(scores) for scores in opinions])[:, None, None]
    # The finished model has seen every label, and hides some wrong ones. So the baseline alone says how many there are.
    noise = LoneSource.fitted(opinions[:1], labels[held], LEAST_WRONG, MOST_WRONG).wrong_share
    source = LoneSource.fitted(opinions, labels[held], noise, noise)
    chances[held] = source.chances_wrong(opinions, labels[held])
    likeliest[held] = source.expected(opinions).argmax(axis=1)

    ranked = np.argsort(-chances, kind="stable")
    contradicted = ranked[likeliest[ranked] != labels[ranked]]
    count = max(round(noise * len(held)), np.count_nonzero(chances > 0.5))
    return Audit(chances, likeliest, contradicted, contradicted[: min(count, np.sum(chances >= LEAST_CHANCE))])


def _opinions(labelled: Examples, folds: Ints, baseline: ViewLearner, scorer: RowScorer, sample: Rows) -> Floats:
    """(2, rows, classes): the baseline's scores, and those of a model that also has the corpus's predictions."""
    sample = sample.thinned(CORPUS_ROWS).without(labelled.rows) if len(sample) else sample
    guessed = np.concatenate([_guesses(scorer, block) for block in sample.blocks(block_rows(labelled.classes))])
    corpus, matrix = baseline.view.of(sample)[guessed >= 0], baseline.view.of(labelled.rows)
    rows, guesses = stacked([corpus, matrix]), np.eye(labelled.classes, dtype=np.float32)[guessed[guessed >= 0]]
    second_opinion = _by_naive_bayes if is_counts(rows) else _by_centroids
    opinions = np.zeros((2, len(labelled), labelled.classes), np.float32)

    def score(fold: int) -> None:
        held, training = np.flatnonzero(folds == fold), labelled.take(folds != fold)
        opinions[0, held] = Supervised(baseline).fit(training).scores(labelled.rows.take(held))
        targets = np.vstack([guesses, labelled.targets], dtype=np.float32)
        targets[len(guesses) + held] = 0
        opinions[1, held] = second_opinion(rows, targets, matrix[held])

    for_each(np.unique(folds[folds >= 0]), score, labelled.targets)
    return opinions


def _guesses(scorer: RowScorer, rows: Rows) -> Ints:
    scores = scorer.scores(rows)
    return np.where(answered(scores), scores.argmax(axis=1), -1)


def _by_centroids(rows: Matrix, targets: Floats, held_out: Matrix) -> Floats:
    totals = Centroids.count(rows, targets)
    centre = totals.sums.sum(axis=1) / totals.rows.sum()
    return Centroids(centre).estimate(totals, len(centre)).scores(held_out)


def _by_naive_bayes(rows: Matrix, targets: Floats, held_out: Matrix) -> Floats:
    """Only the terms of the held-out rows need be counted."""
    used, sizes = np.unique(held_out.indices), rows.sum(axis=1) @ targets + 1e-6
    probabilities = transposed_product(rows[:, used], targets)
    probabilities /= sizes
    probabilities += SMOOTHING / sizes.mean()
    return product(held_out[:, used], np.log(probabilities, out=probabilities))
