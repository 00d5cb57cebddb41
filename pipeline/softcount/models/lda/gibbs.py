"""Collapsed Gibbs sampling, with each shard sweeping against the last round's counts (Newman et al. 2009).

A token of word w in document d takes topic k in proportion to (n[d, k] + alpha[k]) (n[w, k] + beta) / (n[k] + V beta).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, gammaln

from softcount.arrays import Floats, Ints
from softcount.models.counts import Additive
from softcount.models.kernel import vector_kernel
from softcount.models.lda.topics import Topics
from softcount.models.pairs import PairCounts
from softcount.models.sequences import Sequences

LEAST_PRIOR, MOST_PRIOR = 1e-4, 10.0
PRIOR_STEPS = 10
FIRST_ALPHA, FIRST_BETA = 0.1, 0.01
CHAIN_ROUNDS, CHAIN_SWEEPS = 16, 10
LANES = 32  # rows are padded to a multiple of this, which is what one turn of a vectorised loop takes


@dataclass(frozen=True)
class TopicCounts(Additive):
    words: PairCounts  # (word, topic): tokens
    usage: PairCounts  # (topic, n): documents with n > 0 tokens in the topic
    lengths: PairCounts  # (0, n): documents of n tokens

    @classmethod
    def of(cls, documents: Sequences, assignments: Ints) -> "TopicCounts":
        used = PairCounts.of(np.repeat(np.arange(len(documents)), documents.lengths), assignments)
        return cls(
            PairCounts.of(documents.ids, assignments),
            PairCounts.of(used.right, used.counts.astype(np.int64)),
            PairCounts.of(np.zeros(len(documents), np.int64), documents.lengths),
        )


@dataclass(frozen=True)
class Gibbs:
    """The sampler's state between rounds, except for the tokens' topics, which stay with their shards."""

    counts: TopicCounts
    alpha: Floats  # (topics,)
    beta: float
    vocabulary: int

    def sweep(self, documents: Sequences, assignments: Ints, sweeps: int, random: np.random.Generator) -> Ints:
        """Redraw one shard's uint16 assignments, which must be those that `counts` includes."""
        words, assignments = self.counts.words, assignments.copy()
        table = np.zeros((self.vocabulary, -(-len(self.alpha) // LANES) * LANES), np.float32)
        table[words.left, words.right] = words.counts
        totals = np.bincount(words.right, words.counts, len(self.alpha)) + self.vocabulary * self.beta
        for _ in range(sweeps):
            draws = random.random(len(assignments), np.float32)
            _sweep(documents.ids, documents.offsets, assignments, table, totals, self.alpha, self.beta, draws)
        return assignments

    def recounted(self, counts: TopicCounts) -> "Gibbs":
        """Take new counts, and update the priors (one beta, an alpha for each topic) by Minka's fixed point."""
        usage, lengths, alpha, beta = counts.usage, counts.lengths, self.alpha, self.beta
        cells, repeats = np.unique(counts.words.counts, return_counts=True)
        totals = np.bincount(counts.words.right, counts.words.counts)
        for _ in range(PRIOR_STEPS):
            used = np.bincount(usage.left, usage.counts * _harmonic(alpha[usage.left], usage.right), len(alpha))
            offered = (lengths.counts * _harmonic(alpha.sum(), lengths.right)).sum()
            alpha = np.clip(alpha * used / offered, LEAST_PRIOR, MOST_PRIOR)
            ratio = (repeats * _harmonic(beta, cells)).sum() / _harmonic(self.vocabulary * beta, totals).sum()
            beta = float(np.clip(beta * ratio / self.vocabulary, LEAST_PRIOR, MOST_PRIOR))
        return replace(self, counts=counts, alpha=alpha, beta=beta)

    @property
    def log_likelihood(self) -> float:
        """log P(words, assignments)."""
        words, usage, lengths = self.counts.words, self.counts.usage, self.counts.lengths
        return float(
            _log_rising(self.beta, words.counts).sum()
            - _log_rising(self.vocabulary * self.beta, np.bincount(words.right, words.counts)).sum()
            + (usage.counts * _log_rising(self.alpha[usage.left], usage.right)).sum()
            - (lengths.counts * _log_rising(self.alpha.sum(), lengths.right)).sum()
        )

    def topics(self) -> Topics:
        counts = self.counts.words.table(self.vocabulary, len(self.alpha)).toarray()
        return Topics.from_counts(counts, self.alpha, self.beta)


def chain(documents: Sequences, vocabulary: int, topics: int, random: np.random.Generator) -> Gibbs:
    """The ordinary, sequential sampler, from random assignments."""
    assignments: Ints = random.integers(topics, size=len(documents.ids), dtype=np.uint16)
    model = Gibbs(TopicCounts.of(documents, assignments), np.full(topics, FIRST_ALPHA), FIRST_BETA, vocabulary)
    for _ in range(CHAIN_ROUNDS):
        assignments = model.sweep(documents, assignments, CHAIN_SWEEPS, random)
        model = model.recounted(TopicCounts.of(documents, assignments))
    return model


def _log_rising(prior: Floats | float, counts: Floats | Ints) -> Floats:
    """log of prior (prior + 1) ... (prior + count - 1)."""
    return np.asarray(gammaln(prior + counts) - gammaln(prior))


def _harmonic(prior: Floats | float, counts: Floats | Ints) -> Floats:
    """The derivative of `_log_rising` in the prior."""
    return np.asarray(digamma(prior + counts) - digamma(prior))


@vector_kernel
def _sweep(
    ids: Ints,
    offsets: Ints,
    assignments: Ints,
    table: Floats,
    totals: Floats,
    alpha: Floats,
    prior: float,
    draws: Floats,
) -> None:
    """Redraw each token's topic, at one vector sum a token.

    Lists of each word's own topics (Yao et al. 2009) were slower up to 100 topics.
    """
    topics, beta = np.uint64(len(alpha)), np.float32(prior)  # unsigned indices need no check for a negative
    local = np.empty(topics)  # n[d, k]
    factors = np.zeros(table.shape[1], np.float32)  # (n[d, k] + alpha[k]) / (n[k] + V beta)
    for document in range(len(offsets) - 1):
        tokens = range(np.uint64(offsets[document]), np.uint64(offsets[document + 1]))
        for k in range(topics):
            local[k] = 0.0
        for i in tokens:
            local[assignments[i]] += 1.0
        for k in range(topics):
            factors[k] = (local[k] + alpha[k]) / totals[k]
        for i in tokens:
            word, old = np.uint64(ids[i]), assignments[i]
            total = np.float32(0.0)
            for k in range(np.uint64(len(factors))):
                total += factors[k] * (table[word, k] + beta)
            # Most tokens keep their topic, so try that first, without the token's own count, and write nothing.
            lessened = (local[old] - 1.0 + alpha[old]) / (totals[old] - 1.0)
            stay = lessened * (table[word, old] - 1.0 + beta)
            others = total - factors[old] * (table[word, old] + beta)
            draw = np.float32(draws[i] * (stay + others) - stay)
            if draw < 0.0:
                continue
            factors[old], new = 0.0, old
            for k in range(topics):
                draw -= factors[k] * (table[word, k] + beta)
                if draw < 0.0:
                    new = k
                    break
            for topic, change in ((np.uint64(old), -1.0), (np.uint64(new), 1.0)):
                local[topic] += change
                totals[topic] += change
                table[word, topic] += change
                factors[topic] = (local[topic] + alpha[topic]) / totals[topic]
            assignments[i] = new
