from itertools import pairwise, product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from softcount.models.sequences import Sequences, offsets_of
from softcount.models.tagging.chain import BATCH_SENTENCES, forward_backward, viterbi


def sentences(random, lengths, symbols):
    return Sequences(random.integers(symbols, size=sum(lengths), dtype=np.int32), offsets_of(np.array(lengths)))


def paths(emissions, transitions, words):
    """Every path through a sentence, with its moves and its weight."""
    edge = emissions.shape[1]
    for tags in product(range(edge), repeat=len(words)):
        moves = tuple(np.array(list(pairwise([edge, *tags, edge]))).T)
        yield tags, moves, emissions[words, tags].prod() * transitions[moves].prod()


@pytest.mark.parametrize("seed", range(5))
def test_forward_backward_and_viterbi_equal_enumeration(seed):
    random = np.random.default_rng(seed)
    emissions, transitions = random.random((6, 3)) ** 2, random.random((4, 4)) ** 4
    emissions[0, 1] = 0
    text = sentences(random, [3, 0, 1, 5, 2, 5, 0], 6)
    emitted, moved, total, best = np.zeros((6, 3)), np.zeros((4, 4)), 0, []
    for words in filter(len, np.split(text.ids, text.offsets[1:-1])):
        every = list(paths(emissions, transitions, words))
        mass = sum(weight for *_, weight in every)
        total += np.log(mass)
        best += max(every, key=lambda path: path[2])[0]
        for tags, moves, weight in every:
            np.add.at(emitted, (words, tags), weight / mass)
            np.add.at(moved, moves, weight / mass)

    found = forward_backward(emissions, transitions, text)
    np.testing.assert_allclose(found.emissions, emitted)
    np.testing.assert_allclose(found.transitions, moved)
    assert found.log_likelihood == pytest.approx(total)
    with np.errstate(divide="ignore"):
        assert viterbi(np.log(emissions), np.log(transitions), text).tolist() == best


def test_they_equal_hmmlearn_also_on_a_sentence_of_5000_tokens():
    random, size, symbols = np.random.default_rng(0), 7, 40
    text = sentences(random, [5000, *random.integers(1, 9, BATCH_SENTENCES + 20)], symbols)
    peer = CategoricalHMM(size, n_iter=1, init_params="", n_features=symbols)
    peer.startprob_ = random.dirichlet(np.ones(size))
    peer.transmat_, peer.emissionprob_ = (random.dirichlet(np.ones(width), size) for width in (size, symbols))
    transitions = np.ones((size + 1, size + 1))  # hmmlearn's sentences end at no cost
    transitions[:size, :size], transitions[size, :size] = peer.transmat_, peer.startprob_

    found = forward_backward(peer.emissionprob_.T, transitions, text)
    assert found.log_likelihood == pytest.approx(peer.score(text.ids[:, None], text.lengths))
    tags = viterbi(np.log(peer.emissionprob_.T), np.log(transitions), text)
    np.testing.assert_array_equal(tags, peer.predict(text.ids[:, None], text.lengths))

    peer.fit(text.ids[:, None], text.lengths)
    moves = found.transitions[:size, :size]
    np.testing.assert_allclose(moves / moves.sum(axis=1, keepdims=True), peer.transmat_)
    np.testing.assert_allclose(found.emissions / found.emissions.sum(axis=0), peer.emissionprob_.T)
