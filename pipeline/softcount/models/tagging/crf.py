"""A conditional random field (Lafferty et al. 2001) that scores a token from a window of three words.

A word's embedding is the sum of its attributes' vectors and a projection of its distributional vector. The window's
embeddings give the tags' scores both directly and through one hidden layer (Collobert et al. 2011). All before that
layer's ReLU depends on one word at a time, so tagging works it out once for each distinct word (Chen and Manning 2014).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.kernel import vector_kernel
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import Lattice, each_token, forward_backward, neighbours

BLOCK_TOKENS = 1 << 18  # scored together, which bounds the memory
CACHED_TOKENS = 256  # whose hidden units stay in the cache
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
    window: Floats  # (3 E, H + K): to the hidden units, and straight to the tags
    bias: Floats  # (H + K,)
    output: Floats  # (H, K)
    transitions: Floats  # (K + 1, K + 1) scores

    def lattices(self, words: Words, sentences: Sequences) -> Iterator[Lattice]:
        """One for each block of sentences."""
        embeddings = self.embed(indicators(words.attributes, len(self.attributes)), words.vectors)
        for block in _blocks(sentences):
            yield Lattice(self._scores(embeddings, block), self.transitions, block.offsets)

    def posteriors(self, words: Words, sentences: Sequences) -> Floats:
        """(tokens, K)"""
        scores = self._scores(self.embed(indicators(words.attributes, len(self.attributes)), words.vectors), sentences)
        return forward_backward(weights(scores), np.exp(self.transitions), each_token(sentences.offsets)).emissions

    def embed(self, attributes: Matrix, vectors: Floats) -> Floats:
        return np.asarray(attributes @ self.attributes + vectors @ self.projection)

    def _scores(self, embeddings: Floats, sentences: Sequences) -> Floats:
        used = np.zeros(len(embeddings), bool)
        used[sentences.ids] = True
        by_place = self.window.reshape(3, len(self.edge), len(self.bias))
        effects = np.vstack([embeddings[used], self.edge]) @ by_place  # (3, words + 1, H + K)
        effects[0] += self.bias
        own = Sequences((np.cumsum(used, dtype=np.int32) - 1)[sentences.ids], sentences.offsets)
        before, after = neighbours(own, edge=effects.shape[1] - 1)
        readout = np.vstack([self.output, np.eye(self.output.shape[1], dtype=np.float32)])
        return _window_scores(effects, readout, before, own.ids, after)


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
def _window_scores(effects: Floats, readout: Floats, before: Ints, own: Ints, after: Ints) -> Floats:
    """(tokens, K), from what each word adds at each place in the window. `readout` is (H + K, K)."""
    width, size = readout.shape
    scores, units = np.empty((len(own), size), np.float32), np.empty((CACHED_TOKENS, width), np.float32)
    floors = np.zeros(width, np.float32)
    floors[width - size :] = -np.inf  # the ReLU spares the direct scores
    for first in range(0, len(own), CACHED_TOKENS):
        count = min(CACHED_TOKENS, len(own) - first)
        for at in range(count):
            u, v, w = np.uint64(before[first + at]), np.uint64(own[first + at]), np.uint64(after[first + at])
            for unit in range(width):
                units[at, unit] = max(effects[0, u, unit] + effects[1, v, unit] + effects[2, w, unit], floors[unit])
        np.dot(units[:count], readout, scores[first : first + count])
    return scores
