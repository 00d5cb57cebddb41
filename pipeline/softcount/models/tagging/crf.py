"""A conditional random field (Lafferty et al. 2001) that scores a token from a window of words.

A word's embedding is the sum of its attributes' vectors and a projection of its distributional vector. The window's
embeddings give the tags' scores both directly and through one hidden layer (Collobert et al. 2011). All before that
layer's ReLU depends on one word at a time, so tagging works it out once for each distinct word (Chen and Manning 2014).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.kernel import vector_kernel
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import each_token, forward_backward, viterbi

BLOCK_TOKENS = 1 << 18  # scored together, which bounds the memory
LOWEST_SCORE = -60.0  # below a token's best, so that no given tag has a weight of 0


@dataclass(frozen=True)
class Words:
    """What is known of each of some distinct words."""

    attributes: Ints  # (words, kinds) int32: rows of `Crf.attributes`
    vectors: Floats  # (words, dimensions) float32

    def take(self, words: Ints) -> "Words":
        return Words(self.attributes[words], self.vectors[words])


@dataclass(frozen=True)
class Crf:
    """With no hidden units it is log-linear; with transitions of 0 as well, a MaxEnt classifier of tokens."""

    attributes: Floats  # (attributes, E); row 0 stays 0, for those never seen in training
    projection: Floats  # (dimensions, E)
    edge: Floats  # (E,): stands for the words beyond either end of a sentence
    window: Floats  # (window * E, H + K): to the hidden units, and straight to the tags
    bias: Floats  # (H + K,)
    output: Floats  # (H, K)
    transitions: Floats  # (K + 1, K + 1) scores

    def decode(self, words: Words, sentences: Sequences) -> Ints:
        embeddings = self.embed(indicators(words.attributes, len(self.attributes)), words.vectors)
        return np.concatenate(
            [
                viterbi(self._scores(embeddings, block), self.transitions, each_token(block.offsets))
                for block in _blocks(sentences)
            ]
        )

    def posteriors(self, words: Words, sentences: Sequences) -> Floats:
        """(tokens, K)"""
        scores = self._scores(self.embed(indicators(words.attributes, len(self.attributes)), words.vectors), sentences)
        return forward_backward(weights(scores), np.exp(self.transitions), each_token(sentences.offsets)).emissions

    def embed(self, attributes: Matrix, vectors: Floats) -> Floats:
        return np.asarray(attributes @ self.attributes + vectors @ self.projection)

    def _scores(self, embeddings: Floats, sentences: Sequences) -> Floats:
        used = np.zeros(len(embeddings), bool)
        used[sentences.ids] = True
        by_place = self.window.reshape(-1, len(self.edge), len(self.bias))
        effects = np.vstack([embeddings[used], self.edge]) @ by_place  # (window, words + 1, H + K)
        effects[0] += self.bias
        ids = (np.cumsum(used, dtype=np.int32) - 1)[sentences.ids]
        return _window_scores(effects, np.ascontiguousarray(self.output.T), ids, sentences.offsets)


def indicators(attributes: Ints, width: int, strengths: Floats | None = None) -> Matrix:
    """(words, width), sparse."""
    values = np.ones(attributes.shape, np.float32) if strengths is None else strengths
    starts = np.arange(len(attributes) + 1, dtype=np.int32) * np.int32(attributes.shape[1])
    return sparse.csr_array((values.ravel(), attributes.ravel(), starts), (len(attributes), width))


def weights(scores: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), LOWEST_SCORE)))


def _blocks(sentences: Sequences) -> list[Sequences]:
    starts = np.searchsorted(sentences.offsets, np.arange(BLOCK_TOKENS, len(sentences.ids), BLOCK_TOKENS))
    bounds = pairwise([0, *starts, len(sentences)])
    offsets = [sentences.offsets[start : stop + 1] for start, stop in bounds]
    return [Sequences(sentences.ids[some[0] : some[-1]], some - some[0]) for some in offsets]


@vector_kernel
def _window_scores(effects: Floats, output: Floats, ids: Ints, offsets: Ints) -> Floats:
    """(tokens, K), from what each word adds at each place in the window. `output` is (K, H)."""
    window, edge, (size, hidden) = effects.shape[0], effects.shape[1] - 1, output.shape
    scores, units = np.empty((len(ids), size), np.float32), np.empty(hidden + size, np.float32)
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        for t in range(start, stop):
            for unit in range(len(units)):
                units[unit] = 0
            for place in range(window):
                at = t + place - window // 2
                word = np.uint32(ids[at] if start <= at < stop else edge)
                for unit in range(len(units)):
                    units[unit] += effects[place, word, unit]
            for unit in range(hidden):
                units[unit] = max(units[unit], np.float32(0))
            for k in range(size):
                score = units[hidden + k]
                for unit in range(hidden):
                    score += units[unit] * output[k, unit]
                scores[t, k] = score
    return scores
