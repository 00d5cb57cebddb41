"""A fitted topic model, however it was learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import vector_kernel
from softcount.models.sequences import Sequences

ALIKE = 0.5  # the cosine above which two topics are taken for the same
FOLD_IN_SWEEPS = 30
FOLD_IN_TOLERANCE = 1e-3  # the share of a document that may still be moving between topics


@dataclass(frozen=True)
class Topics:
    word_probabilities: Floats  # (words, topics) float32: P(word | topic)
    alpha: Floats  # (topics,): the Dirichlet prior of a document's mixture
    weights: Floats  # (topics,): each topic's share of the corpus

    @classmethod
    def from_counts(cls, counts: Floats, alpha: Floats, beta: float) -> "Topics":
        """Smooth (words, topics) counts, and put the heaviest topic first."""
        totals = counts.sum(axis=0)
        order = np.argsort(-totals, kind="stable")
        probabilities = ((counts + beta) / (totals + len(counts) * beta)).astype(np.float32)
        return cls(np.ascontiguousarray(probabilities[:, order]), alpha[order], totals[order] / totals.sum())

    def top_words(self, count: int) -> Ints:
        """(topics, count): each topic's likeliest words, in order."""
        return np.argsort(-self.word_probabilities.T, axis=1, kind="stable")[:, :count]

    def assignments_for(self, documents: Sequences, random: np.random.Generator) -> Ints:
        """A uint16 topic for each token, drawn from P(topic | word)."""
        shares = self.word_probabilities * self.weights
        shares /= shares.sum(axis=1, keepdims=True)
        # End to end, the words' cumulative shares rise by one for each word.
        cells = np.searchsorted(shares.cumsum(), documents.ids + random.random(len(documents.ids)))
        return (cells % len(self.alpha)).astype(np.uint16)

    def mixtures(self, documents: Sequences) -> Floats:
        """(documents, topics), zeros for an empty document. Nothing is random, and none depends on another."""
        counts = _fold_in(documents.ids, documents.offsets, self.word_probabilities, self.alpha.astype(np.float32))
        counts /= np.where(documents.lengths, counts.sum(axis=1), np.inf)[:, None]
        return counts

    def completion(self, documents: Sequences) -> Floats:
        """The log-likelihood of half of the tokens given the rest of their documents, and how many they are."""
        owners = np.repeat(np.arange(len(documents)), documents.lengths)
        hidden = np.random.default_rng(0).random(len(owners)) < 0.5
        mixtures = self.mixtures(documents.keep(~hidden))
        mixtures[~mixtures.any(axis=1)] = self.alpha / self.alpha.sum()
        total = _log_likelihood(documents.ids[hidden], owners[hidden], mixtures, self.word_probabilities)
        return np.array([total, hidden.sum()])


def pooled(models: Sequence[Topics], priorities: Floats) -> Topics:
    """Pick one model's worth of topics from all the models, by priority, penalising those like one already picked."""
    words = np.hstack([model.word_probabilities for model in models])
    alpha, weights = np.hstack([(model.alpha, model.weights) for model in models])
    directions = words / np.linalg.norm(words, axis=0)
    cosines = directions.T @ directions
    taken: list[int] = []
    likeness = np.zeros(len(priorities), cosines.dtype)  # to the nearest of those
    for _ in models[0].alpha:
        worth = priorities - likeness * (likeness > ALIKE)
        worth[taken] = -np.inf
        taken.append(int(worth.argmax()))
        likeness = np.maximum(likeness, cosines[taken[-1]])
    taken.sort(key=lambda topic: -weights[topic])
    weights = weights[taken] + 1e-12  # so that a topic with no tokens can still be drawn
    return Topics(np.ascontiguousarray(words[:, taken]), alpha[taken], weights / weights.sum())


@vector_kernel
def _fold_in(ids: Ints, offsets: Ints, word_probabilities: Floats, alpha: Floats) -> Floats:
    """Prior plus expected topic counts, by the Gibbs update with expectations for draws (Asuncion et al. 2009)."""
    topics = len(alpha)
    all_counts = np.empty((len(offsets) - 1, topics), np.float32)
    fresh = np.empty(topics, np.float32)
    for document, counts in enumerate(all_counts):
        words = ids[offsets[document] : offsets[document + 1]]
        shares = np.zeros((len(words), topics), np.float32)
        for k in range(topics):
            counts[k] = 0.0
        for _ in range(FOLD_IN_SWEEPS):
            moved = np.float32(0.0)
            for i, word in enumerate(words):
                total = np.float32(0.0)
                for k in range(topics):
                    fresh[k] = word_probabilities[word, k] * (alpha[k] + abs(counts[k] - shares[i, k]))
                    total += fresh[k]
                for k in range(topics):
                    change = fresh[k] / total - shares[i, k]
                    shares[i, k] += change
                    counts[k] += change
                    moved += abs(change)
            if moved <= FOLD_IN_TOLERANCE * len(words):
                break
        for k in range(topics):
            counts[k] = abs(counts[k]) + alpha[k]
    return all_counts


@vector_kernel
def _log_likelihood(words: Ints, owners: Ints, mixtures: Floats, word_probabilities: Floats) -> float:
    total = 0.0
    for i, word in enumerate(words):
        probability = 0.0
        for k in range(mixtures.shape[1]):
            probability += mixtures[owners[i], k] * word_probabilities[word, k]
        total += np.log(probability)
    return total
