"""A linear model that gives each word its head, by a beam search over transitions, and how it is trained."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.parsing.beam import VECTOR_PLACES, Learning, Scoring, Search, search
from softcount.models.parsing.templates import Templates
from softcount.models.parsing.transitions import ACTIONS, STEPS_A_WORD, derivations
from softcount.models.sequences import Sequences, places_in
from softcount.models.tagging.chain import each_token

ROWS_A_TOKEN, MOST_ROWS = 64, 1 << 20  # of the weights. With fewer, more features share a row; the most take 16 MB
EPOCHS = 8  # Twice as many gain nothing from 200 trees.
NO_LEARNING = Learning(np.zeros(0, np.int8), 0.0, np.zeros((0, 0), np.float32), np.zeros((0, 0, 0), np.float32))


@dataclass(frozen=True)
class Sentences:
    """What is known of each token of some sentences."""

    attributes: Ints  # (tokens, kinds), with the tag first. 0 is a value that training never saw
    vectors: Floats  # (symbols, dimensions) float32
    symbols: Sequences  # each token's row of `vectors`

    def take(self, tokens: Sequences) -> "Sentences":
        """A copy of the sentences whose tokens are at these positions."""
        vectors = self.vectors[self.symbols.ids[tokens.ids]]
        return Sentences(self.attributes[tokens.ids], vectors, each_token(tokens.offsets))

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
        if not self.backwards:
            return self.search(sentences, NO_LEARNING)
        return _reversed_heads(self.search(sentences.reversed(), NO_LEARNING), sentences.symbols.offsets)

    def search(self, sentences: Sentences, learning: Learning) -> Ints:
        """Search from left to right. With any `learning`, this changes the weights."""
        symbols, lookups, atoms = sentences.symbols, self.templates.lookups, self.templates.atoms
        rows, size = _padded_rows(symbols.offsets), len(symbols.ids) + len(symbols.offsets)
        attributes = np.zeros((size, sentences.attributes.shape[1]), np.uint32)
        attributes[rows] = sentences.attributes + 1
        by_vector = np.zeros((size, VECTOR_PLACES, ACTIONS), np.float32)
        by_vector[rows] = (sentences.vectors @ self.projection)[symbols.ids].reshape(-1, VECTOR_PLACES, ACTIONS)
        room = Search.up_to(int(symbols.lengths.max(initial=0)), len(lookups), len(atoms))
        heads = np.zeros(len(symbols.ids), np.int32)
        search(Scoring(attributes, by_vector, lookups, atoms, self.weights), symbols.offsets, room, learning, heads)
        return heads


@dataclass(frozen=True)
class AttacherLearner:
    """The defaults were chosen on the dev sets of benchmarks/parse.py, with 200 trees and with all of English."""

    backwards: bool = False
    dropout: float = 0.25  # the share of the templates that each batch goes without. More harms a large treebank
    unknown: float = 0.1  # the share of the attributes, other than tags, that are hidden as if they were new
    rate: float = 0.1  # AdaGrad's, for the features
    vector_rate: float = 1.3  # and for the vectors, whose dimensions share it
    seed: int = 0

    def fit(self, templates: Templates, sentences: Sentences, heads: Ints, given: int) -> Attacher:
        """The first `given` sentences are seen in every epoch, and the others once. Later epochs are averaged."""
        random, offsets = np.random.default_rng(self.seed), sentences.symbols.offsets
        if self.backwards:
            sentences, heads = sentences.reversed(), _reversed_heads(heads, offsets)
        actions = derivations(heads, offsets).reshape(-1, STEPS_A_WORD)
        size, dimensions = 1 << min(ROWS_A_TOKEN * len(heads), MOST_ROWS - 1).bit_length(), sentences.vectors.shape[1]
        weights, squares = np.zeros((size, ACTIONS), np.float32), np.full((size, ACTIONS), 0.1, np.float32)
        projection = np.zeros((dimensions, VECTOR_PLACES * ACTIONS), np.float32)
        vector_squares = np.ones(VECTOR_PLACES * ACTIONS, np.float32)
        mean_weights, mean_projection = np.zeros_like(weights), np.zeros_like(projection)
        averaged = range(EPOCHS // 2, EPOCHS)
        for epoch in range(EPOCHS):
            for tokens in _batches(offsets, given, epoch, random):
                batch = sentences.take(tokens)
                batch.attributes[:, 1:] *= random.random(batch.attributes[:, 1:].shape) >= self.unknown
                some = replace(templates, atoms=templates.atoms[random.random(len(templates.atoms)) >= self.dropout])
                slopes = np.zeros((len(tokens.ids) + len(tokens.offsets), VECTOR_PLACES, ACTIONS), np.float32)
                learning = Learning(actions[tokens.ids].ravel(), self.rate, squares, slopes)
                Attacher(some, weights, projection, backwards=False).search(batch, learning)

                by_token = slopes[_padded_rows(tokens.offsets)].reshape(len(tokens.ids), -1)
                vector_squares += np.square(by_token).sum(axis=0)
                projection -= batch.vectors.T @ by_token * self.vector_rate / (dimensions * np.sqrt(vector_squares))
            if epoch in averaged:
                mean_weights += weights * ((1 - self.dropout) / len(averaged))
                mean_projection += projection / len(averaged)
        return Attacher(templates, mean_weights, mean_projection, self.backwards)


def _batches(offsets: Ints, given: int, epoch: int, random: np.random.Generator) -> list[Sequences]:
    """The positions of each batch's tokens. With more tokens, there are both more batches and larger ones."""
    tokens = each_token(offsets)
    rows = random.permutation(np.concatenate([np.arange(given), np.arange(given + epoch, len(tokens), EPOCHS)]))
    count = min(len(rows), ceil(2 * tokens.lengths[rows].sum() ** 0.5))
    return list(map(tokens.take, np.array_split(rows, count))) if count else []


def _padded_rows(offsets: Ints) -> Ints:
    """Each token's row in `Scoring`."""
    return np.arange(offsets[-1]) + np.repeat(np.arange(1, len(offsets)), np.diff(offsets))


def _reversal(offsets: Ints) -> Ints:
    return np.repeat(offsets[1:] - 1, np.diff(offsets)) - places_in(offsets)


def _reversed_heads(heads: Ints, offsets: Ints) -> Ints:
    lengths = np.repeat(np.diff(offsets), np.diff(offsets))
    return np.where(heads > 0, lengths + 1 - heads, 0).astype(np.int32)[_reversal(offsets)]
