from dataclasses import fields, replace
from itertools import pairwise, product

import numpy as np
import pytest

from softcount.models.sequences import Sequences
from softcount.models.tagging import crf as module
from softcount.models.tagging.crf import Crf, Words
from softcount.models.tagging.training import CrfLearner

LEARNER = CrfLearner(hidden=5, width=4, dropout=(0, 0, 0))
OFFSETS = np.array([0, 3, 4, 6])
TOKENS = Sequences(np.arange(6, dtype=np.int32), OFFSETS)


@pytest.fixture
def case():
    random = np.random.default_rng(0)
    start = LEARNER.start(7, 2, 3, random)
    crf = Crf(*(random.normal(0, 0.5, getattr(start, field.name).shape).astype(np.float32) for field in fields(Crf)))
    return crf, Words(random.integers(1, 7, (6, 2), np.int32), random.standard_normal((6, 2), np.float32))


def scored_paths(crf, words):
    """For each sentence, every path's score, the plain way."""
    embeddings = crf.attributes[words.attributes].sum(axis=1, dtype=float) + words.vectors @ crf.projection
    for start, stop in pairwise(OFFSETS):
        line = np.vstack([crf.edge, embeddings[start:stop], crf.edge])
        units = np.stack([line[at : at + 3].ravel() for at in range(stop - start)]) @ crf.window + crf.bias
        scores = np.maximum(units[:, :5], 0) @ crf.output + units[:, 5:]
        yield {
            tags: scores[range(len(tags)), tags].sum() + sum(float(crf.transitions[m]) for m in pairwise([3, *tags, 3]))
            for tags in product(range(3), repeat=stop - start)
        }


def decoded(crf, words, sentences):
    return np.concatenate([lattice.best_path() for lattice in crf.lattices(words, sentences)])


def loss(crf, words, tags):
    total = 0
    for paths, given in zip(scored_paths(crf, words), np.split(tags, OFFSETS[1:-1]), strict=True):
        allowed = [score for path, score in paths.items() if ((given == path) | (given < 0)).all()]
        total += np.logaddexp.reduce(list(paths.values())) - np.logaddexp.reduce(allowed)
    return total


@pytest.mark.parametrize("block", [2, 1000])
def test_decoding_finds_the_best_path_whatever_the_block(case, block, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_TOKENS", block)
    best = [tag for paths in scored_paths(*case) for tag in max(paths, key=paths.get)]
    assert decoded(*case, TOKENS).tolist() == best


def test_a_posterior_is_the_likelihood_of_one_given_tag(case):
    assert case[0].posteriors(case[1], TOKENS)[1, 2] == pytest.approx(
        np.exp(-loss(*case, np.array([-1, 2, -1, -1, -1, -1]))), 1e-4
    )


def test_the_gradient_equals_finite_differences_with_some_tags_missing(case):
    (crf, words), tags, random = case, np.int32([0, -1, 2, 1, -1, 0]), np.random.default_rng(1)
    _, by_token, gradient = LEARNER.gradient(crf, words, OFFSETS, tags, random)
    gradient["attributes"] = np.zeros_like(crf.attributes)
    np.add.at(gradient["attributes"], words.attributes, by_token[:, None])
    for field in fields(Crf):
        step = 1e-5 * random.standard_normal(gradient[field.name].shape)
        up, down = (
            loss(replace(crf, **{field.name: getattr(crf, field.name) + s}), words, tags) for s in (step, -step)
        )
        assert np.vdot(gradient[field.name], step) == pytest.approx((up - down) / 2, rel=1e-3), field.name


@pytest.mark.parametrize("chained", [True, False])
def test_only_the_chain_can_learn_tags_that_alternate_over_one_word(chained):
    words, tags = Words(np.int32([[1]]), np.zeros((1, 0), np.float32)), np.tile(np.int32([0, 1]), 200)
    sentences = Sequences(np.zeros(400, np.int32), np.arange(0, 401, 8))
    crf = CrfLearner(hidden=0, width=4, chained=chained).fit(words, sentences, tags, 2, 50)
    assert (decoded(crf, words, sentences) == tags).all() == chained
