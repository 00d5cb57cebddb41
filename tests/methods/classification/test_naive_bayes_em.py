from dataclasses import replace

import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.special import softmax
from sklearn.naive_bayes import MultinomialNB

from softcount.methods.classification.naive_bayes_em import NaiveBayesEm
from softcount.methods.rounds import Loop
from softcount.models.classification.naive_bayes import Mixture, NaiveBayes


def posteriors(outcome, problem):
    return softmax(outcome.model.scores(problem.sample), axis=1)


def plain_em(known, labels, unknown, rounds, weight, hard):
    known, unknown, targets = known.toarray(), unknown.toarray(), np.eye(3)[labels]
    guesses = np.zeros((len(unknown), 3))
    for _ in range(rounds + 1):
        terms = 1 + known.T @ targets + weight * unknown.T @ guesses
        prior = targets.sum(axis=0) + weight * guesses.sum(axis=0)
        soft = softmax(unknown @ np.log(terms / terms.sum(axis=0)) + np.log(prior), axis=1)
        guesses = np.eye(3)[soft.argmax(axis=1)] if hard else soft
    return soft


@pytest.mark.parametrize(("rounds", "unlabelled"), [(0, 150), (5, 0)])
def test_with_no_rounds_or_no_unlabelled_rows_it_is_multinomial_naive_bayes(rounds, unlabelled):
    problem, known, labels, _ = toy.problem(10, unlabelled)
    scorer = NaiveBayesEm(toy.WORDS, NaiveBayes(0.7))(problem, Loop(rounds)).model
    theirs = MultinomialNB(alpha=0.7).fit(known, labels).predict_proba(known)
    np.testing.assert_allclose(softmax(scorer.scores(problem.labelled.rows), axis=1), theirs, atol=1e-9)


@pytest.mark.parametrize(("weight", "hard"), [(1, False), (0.1, False), (1, True)])
def test_sharded_em_is_plain_em(weight, hard):
    problem, *data = toy.problem(10)
    outcome = NaiveBayesEm(toy.WORDS, NaiveBayes(1), weight=weight, hard=hard)(problem, Loop(4))
    np.testing.assert_allclose(posteriors(outcome, problem), plain_em(*data, 4, weight, hard), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"weight": 0.2}, {"components": 3}, {"hard": True}, {"start": "random"}])
def test_the_objective_never_falls(seed, options):
    outcome = NaiveBayesEm(toy.WORDS, NaiveBayes(0.5), **options)(toy.problem(seed=seed)[0], Loop(15))
    objectives = [record["objective"] for record in outcome.history]
    assert np.diff(objectives).min() > -1e-7
    assert objectives[-1] > objectives[0]


def test_a_fall_is_not_reported_as_convergence():
    loop = Loop(10, 1e-4)
    assert loop.stop_reason(({"objective": -100.0}, {"objective": -100.001})) == "objective fell"
    assert loop.stop_reason(({"objective": -100.0}, {"objective": -99.999})) == "converged"


def test_soft_counts_give_the_lectures_prior():
    first = np.array([0.8, 0.5, 0.7, 0.6])
    model = Mixture(np.log(np.column_stack([first, 1 - first])), np.log([0.5, 0.5]))
    counts = model.expect(sparse.eye_array(4, format="csr", dtype=np.float32))
    assert np.exp(NaiveBayes().estimate(counts, 4).log_prior[0]) == pytest.approx(0.65)


def test_predictions_are_held_to_a_stated_mix():
    problem = replace(toy.problem()[0], mix=np.array([0.6, 0.3, 0.1]))
    outcome = NaiveBayesEm(toy.WORDS, NaiveBayes(1))(problem, Loop(3))
    np.testing.assert_allclose(posteriors(outcome, problem).mean(axis=0), problem.mix, atol=0.01)


def test_restarts_keep_the_likeliest():
    method, problem = NaiveBayesEm(toy.WORDS, NaiveBayes(1), "random"), toy.problem()[0]
    best = [replace(method, restarts=n)(problem, Loop(3)).history[-1]["objective"] for n in range(1, 7)]
    assert best == sorted(best)
    assert best[-1] > best[0]
