from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import digamma, gammaln

from softcount.models.lda.gibbs import Gibbs, TopicCounts
from softcount.models.lda.topics import Topics, pooled
from softcount.models.lda.variational import Variational
from softcount.models.sequences import Sequences, offsets_of

ALPHA, BETA = np.array([0.3, 1.2]), 0.4


def documents_of(rows):
    return Sequences(np.concatenate(rows).astype(np.int32), offsets_of([len(row) for row in rows]))


def sampler(documents, assignments, vocabulary=3):
    return Gibbs(TopicCounts.of(documents, assignments), ALPHA, BETA, vocabulary)


def log_joint(rows, assignments):
    """Token by token, as the urn would deal them."""
    words, total, topics = np.zeros((3, 2)), 0, iter(assignments)
    for row in rows:
        used = ALPHA.copy()
        for word, topic in zip(row, topics, strict=False):
            total += np.log(used[topic] / used.sum() * (words[word, topic] + BETA) / (words[:, topic] + BETA).sum())
            used[topic] += 1
            words[word, topic] += 1
    return total


def test_the_sampler_visits_states_as_often_as_the_posterior_says():
    rows, random = [[0, 0, 1], [], [2]], np.random.default_rng(0)
    documents, states = documents_of(rows), np.array(list(product(range(2), repeat=4)), np.uint16)
    samplers = [sampler(documents, state) for state in states]
    joint = np.array([log_joint(rows, state) for state in states])
    np.testing.assert_allclose([one.log_likelihood for one in samplers], joint)
    visits, at = np.zeros(len(states)), 0
    for _ in range(8000):
        at = samplers[at].sweep(documents, states[at], 2, random) @ [8, 4, 2, 1]
        visits[at] += 1
    np.testing.assert_allclose(visits / visits.sum(), np.exp(joint) / np.exp(joint).sum(), atol=0.015)


def test_the_priors_that_made_the_counts_are_learned():
    random, alpha, beta = np.random.default_rng(0), np.array([0.2, 0.8]), 0.05
    assignments = (random.random((2000, 30)) < random.dirichlet(alpha, 2000)[:, 1:]).astype(np.uint16)
    words = [random.choice(3000, assignments.shape, p=topic) for topic in random.dirichlet(np.full(3000, beta), 2)]
    model = sampler(documents_of(np.choose(assignments, words)), assignments.ravel(), 3000)
    for _ in range(10):
        model = model.recounted(model.counts)
    assert [*model.alpha, model.beta] == pytest.approx([*alpha, beta], rel=0.15)


def test_new_tokens_are_dealt_as_their_words_were():
    known = documents_of([[0] * 40 + [1] * 40])
    model = replace(sampler(known, np.repeat(np.uint16([0, 1, 1]), [30, 10, 40])), beta=1e-4)
    dealt = model.topics().assignments_for(documents_of([[0] * 2000, [1] * 2000, [2] * 2000]), np.random.default_rng(0))
    assert dealt.reshape(3, -1).mean(axis=1) == pytest.approx([0.75, 0, 0.5], abs=0.03)  # the heavier is topic 0


@pytest.fixture
def topics():
    return Topics.from_counts(np.random.default_rng(0).gamma(0.5, 10, (12, 3)), np.array([0.5, 1, 2]), 0.1)


@pytest.fixture
def rows():
    random = np.random.default_rng(1)
    return [random.integers(12, size=size) for size in (20, 1, 7, 0, 30)]


def test_mixtures_are_the_fixed_point_of_the_expected_update(topics, rows):
    for row, mixture in zip(rows, topics.mixtures(documents_of(rows)), strict=True):
        shares = np.zeros((len(row), 3))
        for _ in range(200):
            shares = topics.word_probabilities[row] * (topics.alpha + shares.sum(axis=0) - shares)
            shares /= shares.sum(axis=1, keepdims=True)
        counts = topics.alpha + shares.sum(axis=0)
        np.testing.assert_allclose(mixture, counts / counts.sum() * bool(len(row)), atol=3e-3)


def test_the_variational_e_step_matches_a_plain_one(topics, rows):
    counts, bound, alpha = np.zeros((12, 3)), 0, topics.alpha
    for row in filter(len, rows):
        gamma, words = alpha + len(row) / 3, topics.word_probabilities[row]
        for _ in range(200):
            log_theta = digamma(gamma) - digamma(gamma.sum())
            phi = words * np.exp(log_theta)
            phi /= phi.sum(axis=1, keepdims=True)
            gamma = alpha + phi.sum(axis=0)
        np.add.at(counts, row, phi)
        bound += (phi * (np.log(words / phi) + log_theta)).sum() + (alpha - gamma) @ log_theta
        bound += gammaln(alpha.sum()) - gammaln(gamma.sum()) + (gammaln(gamma) - gammaln(alpha)).sum()
    expected = Variational(topics, 0.1).expect(documents_of(rows))
    np.testing.assert_allclose(expected.words.dense(12), counts, atol=0.03)
    assert expected.log_likelihood == pytest.approx(bound, abs=0.01)


def test_pooling_takes_each_subject_once_from_the_chain_that_has_it_best():
    def model(*topics):
        return Topics.from_counts(np.array(topics, float).T, np.ones(3), 0.01)

    first = model([90, 0, 0, 0], [0, 40, 40, 0], [0, 0, 0, 10])
    second = model([80, 5, 0, 0], [0, 70, 0, 0], [0, 0, 0, 20])
    chosen = pooled([first, second], np.array([0.5, 0.1, 0.2, 0.45, 0.4, 0.15]))
    expected = first.word_probabilities[:, 0], first.word_probabilities[:, 2], second.word_probabilities[:, 1]
    assert set(map(tuple, chosen.word_probabilities.T)) == set(map(tuple, expected))
    assert chosen.weights.tolist() == sorted(chosen.weights, reverse=True)
