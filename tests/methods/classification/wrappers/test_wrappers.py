"""Each wrapper, on three shards, against a plain version written with scikit-learn's Naive Bayes."""

from math import ceil, floor

import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.optimize import check_grad
from sklearn.naive_bayes import MultinomialNB

from softcount.engine.shards import Shards
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.pseudo_labels import Selection
from softcount.methods.classification.s3vm import S3vm, margin_gradient
from softcount.methods.classification.soft_labels import SoftLabelling
from softcount.methods.classification.wrappers.co_training import CoEm, CoTraining
from softcount.methods.classification.wrappers.self_training import SelfTraining
from softcount.methods.classification.wrappers.tri_training import TriTraining, bootstrap
from softcount.methods.rounds import Loop
from softcount.models.classification.learner import ScikitLearner
from softcount.models.classification.linear import Linear
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.probability import softmax

PROBLEM, KNOWN, LABELS, UNKNOWN = toy.problem(12)
EVERY = np.arange(90)
STUDENT = ViewLearner(NaiveBayes(1), toy.WORDS)
HALVES = toy.WORDS.halves(PROBLEM.sample, 0)
PAIR = tuple(ViewLearner(NaiveBayes(1), half) for half in HALVES)


def fit(taken, columns=EVERY, alpha=1):
    """On the labelled rows, and a mapping from unlabelled rows to labels."""
    matrix = sparse.vstack([KNOWN, UNKNOWN[np.array(list(taken), int)]], "csr").astype(float)
    return MultinomialNB(alpha=alpha).fit(matrix[:, columns], [*LABELS, *taken.values()])


def fit_soft(posteriors, columns=EVERY):
    matrix = sparse.vstack([KNOWN, UNKNOWN, UNKNOWN, UNKNOWN], "csr")[:, columns]
    labels = [*LABELS, *np.repeat(range(3), 150)]
    return MultinomialNB().fit(matrix, labels, [*np.ones(12), *posteriors.T.ravel()])


def surest(posteriors, taken, limit, threshold=0.0, balance=False):
    chosen = {}
    for row in sorted(range(150), key=lambda row: -posteriors[row].max()):
        label = posteriors[row].argmax()
        room = not balance or list(chosen.values()).count(label) < ceil(limit / 3)
        if row not in taken and posteriors[row].max() >= threshold and room and len(chosen) < limit:
            chosen[row] = label
    return chosen


def assert_same(scorer, posteriors):
    np.testing.assert_allclose(softmax(scorer.scores(PROBLEM.sample)), posteriors, atol=1e-7)


@pytest.mark.parametrize("variant", ["indelible", "delible"])
@pytest.mark.parametrize(("threshold", "balance"), [(0, True), (0.97, False)])
def test_self_training(variant, threshold, balance):
    taken = {}
    for round in (1, 2, 3):
        posteriors = fit(taken).predict_proba(UNKNOWN)
        if variant == "indelible":
            taken |= surest(posteriors, taken, 20, threshold, balance)
        else:
            taken = surest(posteriors, {}, 20 * round, threshold, balance)
    outcome = SelfTraining(STUDENT, variant, Selection(threshold, throttle=20, balance=balance))(PROBLEM, Loop(3))
    assert dict(zip(outcome.pseudo_labels.numbers, outcome.pseudo_labels.labels, strict=True)) == taken
    assert_same(outcome.model, fit(taken).predict_proba(UNKNOWN))


@pytest.mark.parametrize("learner", [NaiveBayes(1), ScikitLearner(MultinomialNB())])  # summed, and gathered
def test_soft_self_training(learner):
    model = fit({})
    for _ in range(3):
        model = fit_soft(model.predict_proba(UNKNOWN))
    outcome = SelfTraining(ViewLearner(learner, toy.WORDS), "soft", sharpen=False)(PROBLEM, Loop(3))
    np.testing.assert_allclose(softmax(outcome.model.scores(PROBLEM.sample)), model.predict_proba(UNKNOWN), atol=1e-4)


def test_the_pool_and_the_budget_bound_what_is_taken():
    pooled = SelfTraining(STUDENT, "indelible", Selection(pool=30, throttle=150, balance=False))(PROBLEM, Loop(1))
    assert 15 < len(pooled.pseudo_labels) < 45
    capped = SelfTraining(STUDENT, "indelible", Selection(throttle=30, budget=50))(PROBLEM, Loop(4))
    assert len(capped.pseudo_labels) == 50


def product(models):
    both = np.prod([m.predict_proba(UNKNOWN[:, h.columns]) for m, h in zip(models, HALVES, strict=True)], axis=0)
    return both / both.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("variant", ["shared", "cross"])
def test_co_training(variant):
    sets = [{}, {}]
    for _ in range(3):
        posteriors = [fit(s, h.columns).predict_proba(UNKNOWN[:, h.columns]) for s, h in zip(sets, HALVES, strict=True)]
        first, second = surest(posteriors[0], sets[1], 40), surest(posteriors[1], sets[0], 40)
        if variant == "shared":
            first = second = {row: label for row, label in (first | second).items() if first.get(row, label) == label}
        sets = [sets[0] | second, sets[1] | first]
    outcome = CoTraining(PAIR, variant, Selection(throttle=40, balance=False))(PROBLEM, Loop(3))
    assert_same(outcome.model, product([fit(s, h.columns) for s, h in zip(sets, HALVES, strict=True)]))


def test_co_em():
    left, right = (half.columns for half in HALVES)
    first = fit({}, left)
    for _ in range(3):
        second = fit_soft(first.predict_proba(UNKNOWN[:, left]), right)
        first = fit_soft(second.predict_proba(UNKNOWN[:, right]), left)
    assert_same(CoEm(PAIR, SoftLabelling(sharpen=False))(PROBLEM, Loop(3)).model, product([first, second]))


@pytest.mark.parametrize("disagreement", [False, True])
def test_generalised_tri_training(disagreement):
    alphas = (0.01, 1, 30)
    models = [fit({}, alpha=alpha) for alpha in alphas]
    for _ in range(3):
        votes = [model.predict(UNKNOWN) for model in models]
        for i, alpha in enumerate(alphas):
            own, one, other = np.roll(votes, -i, axis=0)
            rows = np.flatnonzero((one == other) & ((own != one) | (not disagreement)))
            models[i] = fit(dict(zip(rows, one[rows], strict=True)), alpha=alpha) if len(rows) else models[i]
    view_learners = tuple(ViewLearner(NaiveBayes(alpha), toy.WORDS) for alpha in alphas)
    outcome = TriTraining(view_learners, resample=False, error_test=False, disagreement=disagreement)(PROBLEM, Loop(3))
    for view_scorer, model in zip(outcome.model.scorers, models, strict=True):
        assert_same(view_scorer, model.predict_proba(UNKNOWN))


def test_bootstrap_tri_training_is_zhou_and_lis():
    random = np.random.default_rng(0)
    resamples = [bootstrap(PROBLEM.labelled, random) for _ in range(3)]
    models = [MultinomialNB().fit(toy.WORDS.of(one.rows), one.labels) for one in resamples]
    last_error, last_size, updates = [0.5] * 3, [0] * 3, 0
    for round in (1, 2, 3, 4):
        on_known, on_unknown = ([model.predict(rows) for model in models] for rows in (KNOWN, UNKNOWN))
        for i in range(3):
            (_, a, b), (_, one, other) = np.roll(on_known, -i, axis=0), np.roll(on_unknown, -i, axis=0)
            error, rows = np.mean((a != LABELS)[a == b]), np.flatnonzero(one == other)
            if error >= last_error[i]:
                continue
            size = last_size[i] or floor(error / (last_error[i] - error) + 1)
            if size >= len(rows):
                continue
            if error * len(rows) >= last_error[i] * size:
                if size <= error / (last_error[i] - error):
                    continue
                rows = rows[np.argsort(-PROBLEM.sample.draws(0, round, i + 1)[rows])][
                    : ceil(last_error[i] * size / error - 1)
                ]
            models[i], last_error[i], last_size[i] = fit(dict(zip(rows, one[rows], strict=True))), error, len(rows)
            updates += 1
    assert updates >= 3
    for view_scorer, model in zip(TriTraining((STUDENT,) * 3)(PROBLEM, Loop(4)).model.scorers, models, strict=True):
        assert_same(view_scorer, model.predict_proba(UNKNOWN))


def test_the_s3vms_gradient_is_that_of_the_plain_loss():
    def plain(flat):
        ranked = np.sort(UNKNOWN @ flat.reshape(90, 3), axis=1)
        shortfall = np.maximum(1 - (ranked[:, -1] - ranked[:, -2]), 0)
        return np.where(shortfall < 0.5, shortfall**2, shortfall - 0.25).sum()

    def ours(flat):
        return margin_gradient(UNKNOWN, Linear(flat.reshape(90, 3), np.zeros(3)), 1.0)

    point = np.random.default_rng(0).normal(0, 0.2, 270)
    assert ours(point).loss == pytest.approx(plain(point))
    assert check_grad(plain, lambda flat: ours(flat).weights.ravel(), point) < 1e-3


def test_the_s3vm_on_three_shards_is_the_one_on_one_and_beats_the_labels_alone():
    truth = np.arange(150) % 3
    sharded, whole, alone = (
        S3vm(toy.WORDS)(problem, Loop(rounds)).model.scores(PROBLEM.sample)
        for problem, rounds in (
            (PROBLEM, 8),
            (Problem.of(PROBLEM.labelled, Shards.here(PROBLEM.sample)), 8),
            (PROBLEM, 0),
        )
    )
    np.testing.assert_allclose(sharded, whole, atol=1e-4)
    assert np.mean(sharded.argmax(axis=1) == truth) > np.mean(alone.argmax(axis=1) == truth) + 0.05
