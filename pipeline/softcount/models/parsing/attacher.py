"""A linear model that gives each word its head, by a beam search over transitions, and how it is trained."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.parsing.beam import VECTOR_PLACES, Learning, Scoring, Search, search
from softcount.models.parsing.templates import Templates
from softcount.models.parsing.transitions import ACTIONS, derivations
from softcount.models.sequences import Sequences, places_in

NO_LEARNING = Learning(np.zeros(0, np.int8), 0.0, np.zeros((0, 0), np.float32), np.zeros((0, 0, 0), np.float32))


@dataclass(frozen=True)
class Sentences:
    """What is known of each token of some sentences."""

    attributes: Ints  # (tokens, kinds), with the tag first. 0 is a value that training never saw
    vectors: Floats  # (symbols, dimensions) float32
    symbols: Sequences  # each token's row of `vectors`

    def reversed(self) -> "Sentences":
        order = _reversal(self.symbols.offsets)
        return Sentences(self.attributes[order], self.vectors, replace(self.symbols, ids=self.symbols.ids[order]))


@dataclass(frozen=True)
class Attacher:
    templates: Templates
    weights: Floats  # (a power of two, ACTIONS)
    projection: Floats  # (dimensions, VECTOR_PLACES * ACTIONS)
    backwards: bool  # whether it reads a sentence from its end

    def heads(self, sentences: Sentences) -> Ints:
        """Each token's head, from 1. One token of each sentence has 0."""
        sentences, offsets = sentences.reversed() if self.backwards else sentences, sentences.symbols.offsets
        by_vector = (sentences.vectors @ self.projection)[sentences.symbols.ids]
        heads = self.search(sentences.attributes, by_vector, offsets, NO_LEARNING)
        return _reversed_heads(heads, offsets) if self.backwards else heads

    def search(self, attributes: Ints, by_vector: Floats, offsets: Ints, learning: Learning) -> Ints:
        rows, templates = _padded_rows(offsets), self.templates
        size = len(attributes) + len(offsets)
        padded, added = (
            np.zeros((size, attributes.shape[1]), np.uint32),
            np.zeros((size, VECTOR_PLACES, ACTIONS), np.float32),
        )
        padded[rows], added[rows] = attributes + 1, by_vector.reshape(-1, VECTOR_PLACES, ACTIONS)
        room = Search.up_to(int(np.diff(offsets).max(initial=0)), len(templates.lookups), len(templates.atoms))
        heads = np.zeros(len(attributes), np.int32)
        search(Scoring(padded, added, templates.lookups, templates.atoms, self.weights), offsets, room, learning, heads)
        return heads


@dataclass(frozen=True)
class AttacherLearner:
    backwards: bool = False
    epochs: int = 10
    dropout: float = 0.6  # the share of the templates that each batch goes without
    unknown: float = 0.1  # the share of the attributes, other than tags, that are hidden as if they were new
    rate: float = 0.15  # AdaGrad's, for the features
    vector_rate: float = 0.01
    seed: int = 0

    def fit(self, templates: Templates, sentences: Sentences, heads: Ints, given: int) -> Attacher:
        """The first `given` sentences are seen in every epoch, and the others once."""
        random, offsets = np.random.default_rng(self.seed), sentences.symbols.offsets
        if self.backwards:
            sentences, heads = sentences.reversed(), _reversed_heads(heads, offsets)
        actions = derivations(heads, offsets).reshape(len(heads), -1)
        size = 1 << int(np.clip(log2(len(heads)) + 6, 10, 20))
        weights, squares = np.zeros((size, ACTIONS), np.float32), np.full((size, ACTIONS), 0.1, np.float32)
        projection = np.zeros((sentences.vectors.shape[1], VECTOR_PLACES * ACTIONS), np.float32)
        vector_squares = np.ones(VECTOR_PLACES * ACTIONS, np.float32)
        mean_weights, mean_projection = np.zeros_like(weights), np.zeros_like(projection)
        averaged = range(self.epochs // 2, self.epochs)
        for epoch in range(self.epochs):
            for batch in self._batches(offsets, given, epoch, random):
                attributes, vectors = (
                    sentences.attributes[batch.ids],
                    sentences.vectors[sentences.symbols.ids[batch.ids]],
                )
                attributes[:, 1:] *= random.random(attributes[:, 1:].shape) >= self.unknown
                some = replace(templates, atoms=templates.atoms[random.random(len(templates.atoms)) >= self.dropout])
                slopes = np.zeros((len(attributes) + len(batch.offsets), VECTOR_PLACES, ACTIONS), np.float32)
                learning = Learning(actions[batch.ids].ravel(), self.rate, squares, slopes)
                Attacher(some, weights, projection, False).search(
                    attributes, vectors @ projection, batch.offsets, learning
                )
                by_token = slopes[_padded_rows(batch.offsets)].reshape(len(attributes), -1)
                vector_squares += np.square(by_token).sum(axis=0)
                projection -= vectors.T @ by_token * (self.vector_rate / np.sqrt(vector_squares))
            if epoch in averaged:
                mean_weights += weights * ((1 - self.dropout) / len(averaged))
                mean_projection += projection / len(averaged)
        return Attacher(templates, mean_weights, mean_projection, self.backwards)

    def _batches(self, offsets: Ints, given: int, epoch: int, random: np.random.Generator) -> Iterator[Sequences]:
        """Yield the positions of each batch's tokens."""
        tokens = Sequences(np.arange(offsets[-1]), offsets)
        rows = random.permutation(
            np.concatenate([np.arange(given), np.arange(given + epoch, len(tokens), self.epochs)])
        )
        count = ceil(2 * tokens.lengths[rows].sum() ** 0.5)
        yield from map(tokens.take, np.array_split(rows, min(len(rows), count)))


def _padded_rows(offsets: Ints) -> Ints:
    """Each token's row in `Scoring`."""
    return np.arange(offsets[-1]) + np.repeat(np.arange(1, len(offsets)), np.diff(offsets))


def _reversal(offsets: Ints) -> Ints:
    return np.repeat(offsets[1:] - 1, np.diff(offsets)) - places_in(offsets)


def _reversed_heads(heads: Ints, offsets: Ints) -> Ints:
    lengths = np.repeat(np.diff(offsets), np.diff(offsets))
    return np.where(heads > 0, lengths + 1 - heads, 0).astype(np.int32)[_reversal(offsets)]
