import numpy as np
import pytest
import toy
from scipy.special import softmax as plain_softmax
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.linear_model import Ridge as ScikitRidge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import LinearSVC

from softcount.models.classification import linear
from softcount.models.classification.learner import ScikitLearner
from softcount.models.classification.linear import MARGIN_NATS, Linear, Logistic, Ridge, Svm
from softcount.models.classification.naive_bayes import NaiveBayes
from softcount.models.classification.perceptron import Perceptron
from softcount.models.classification.row_scorers import MajorityVote, ViewScorer
from softcount.models.probability import softmax
from softcount.models.rows import Rows, View


def weighted(rows, classes=3):
    matrix, labels = toy.counts(rows, classes=classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    return matrix / np.float32(4), labels, weights, np.eye(classes)[labels] * weights[:, None]


def test_softmax_is_scipys_even_for_huge_scores():
    scores = np.random.default_rng(0).normal(0, 1000, (50, 4))
    np.testing.assert_allclose(softmax(scores), plain_softmax(scores, axis=1), atol=1e-12)


def test_naive_bayes_is_scikit_learns():
    matrix, labels, weights, targets = weighted(40)
    theirs = MultinomialNB(alpha=0.5).fit(matrix, labels, weights).predict_proba(matrix)
    np.testing.assert_allclose(softmax(NaiveBayes(0.5).fit(matrix, targets).scores(matrix)), theirs, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rows", [30, 200])  # fewer than the terms, and more
def test_logistic_regression_is_scikit_learns(rows, classes):
    matrix, labels, weights, targets = weighted(rows, classes)
    theirs = LogisticRegression(C=10, tol=1e-8, max_iter=999).fit(matrix.astype(float), labels, weights)
    ours = Logistic().fit(matrix, targets)
    np.testing.assert_allclose(softmax(ours.scores(matrix)), theirs.predict_proba(matrix), atol=3e-3)


@pytest.mark.parametrize("dense", [False, True])
def test_ridge_is_scikit_learns(dense):
    matrix, labels, weights, targets = weighted(120)
    theirs = ScikitRidge(alpha=2).fit(matrix.toarray().astype(float), np.eye(3)[labels], weights)
    ours = Ridge(0.5).fit(matrix.toarray() if dense else matrix, targets)
    np.testing.assert_allclose(ours.scores(matrix) / MARGIN_NATS, theirs.predict(matrix), atol=5e-3)


def test_the_svm_agrees_with_scikit_learns():
    matrix, labels, weights, targets = weighted(200)
    new = toy.counts(300, seed=1)[0] / 4
    theirs = LinearSVC(loss="hinge", max_iter=99999).fit(matrix, labels, weights).predict(new)
    assert np.mean(Svm().fit(matrix, targets).scores(new).argmax(axis=1) == theirs) > 0.95


@pytest.mark.parametrize("loss", [linear.cross_entropy, linear.squared_error, linear.hinge_loss])
def test_a_losss_gradient_is_its_slope(loss):
    scores, targets, direction = np.random.default_rng(0).random((3, 20, 4))
    scores = 4 * scores - 2
    rise = loss(scores + 1e-6 * direction, targets)[0] - loss(scores - 1e-6 * direction, targets)[0]
    assert rise / 2e-6 == pytest.approx(np.vdot(loss(scores, targets)[1], direction), rel=1e-5)


def test_the_perceptron_is_the_mean_of_a_plain_ones_weights():
    matrix, labels = toy.counts(30)
    random, weights, history = np.random.default_rng(0), np.zeros((90, 3)), []
    for row in np.concatenate([random.permutation(30) for _ in range(2)]):
        features, right = matrix.toarray()[row], labels[row]
        scores = features @ weights
        rival = max((label for label in range(3) if label != right), key=scores.__getitem__)
        if scores[rival] >= scores[right]:
            weights[:, right] += features
            weights[:, rival] -= features
        history.append(weights.copy())
    ours, plain = Perceptron(epochs=2).fit(matrix, np.eye(3)[labels]).weights, np.mean(history, axis=0)
    np.testing.assert_allclose(ours / ours.max(), plain / plain.max(), atol=1e-9)


@pytest.mark.parametrize("estimator", [MultinomialNB(), RidgeClassifier(), NearestCentroid()])
def test_a_scikit_learn_classifier_keeps_its_answers_when_a_class_is_missing(estimator):
    matrix, labels = toy.counts(40, classes=2)
    scorer = ScikitLearner(estimator).fit(matrix.toarray(), np.eye(3)[2 * labels])
    theirs = estimator.fit(matrix.toarray(), 2 * labels).predict(matrix.toarray())
    np.testing.assert_array_equal(scorer.scores(matrix.toarray()).argmax(axis=1), theirs)


def test_two_timid_voters_outvote_a_sure_one():
    view_scorers = [
        ViewScorer(View(("x",)), Linear(np.zeros((1, 2)), np.array([0.0, lead]))) for lead in (0.1, 0.1, -50)
    ]
    assert MajorityVote(tuple(view_scorers)).scores(Rows(np.arange(1), {"x": np.ones((1, 1))})).argmax() == 1


def test_a_rows_draw_is_uniform_and_does_not_depend_on_its_shard():
    rows = Rows(np.arange(20_000), {})
    draws = rows.draws(1, 2)
    np.testing.assert_array_equal(rows.take(np.arange(500, 900)).draws(1, 2), draws[500:900])
    assert np.abs(np.histogram(draws, 10, (0, 1))[0] - 2000).max() < 200
    assert abs(np.corrcoef(draws, rows.draws(1, 3))[0, 1]) < 0.03
