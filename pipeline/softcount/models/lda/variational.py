"""Variational EM: each document gets a Dirichlet posterior `gamma` over its mixture (Blei, Ng and Jordan 2003)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma

from softcount.arrays import Floats, Ints
from softcount.models.counts import Additive, RowCounts
from softcount.models.kernel import vector_kernel
from softcount.models.lda.topics import Topics
from softcount.models.sequences import Sequences

DOCUMENT_STEPS = 50
DOCUMENT_TOLERANCE = 1e-3  # the share of a document that may still be moving between topics
PRIOR_STEPS = 50


@dataclass(frozen=True)
class ExpectedCounts(Additive):
    words: RowCounts  # (word, topic)
    log_mixtures: Floats  # (topics,): the sum over documents of E[log theta]
    documents: int
    log_likelihood: float  # the variational lower bound


@dataclass(frozen=True)
class Variational:
    topics: Topics
    beta: float

    def expect(self, documents: Sequences) -> ExpectedCounts:
        words, ids = np.unique(documents.ids, return_inverse=True)
        probabilities, alpha = self.topics.word_probabilities[words].astype(np.float64), self.topics.alpha
        counts, log_mixtures, bound = _expect(ids, documents.offsets, probabilities, alpha)
        filled = int(np.count_nonzero(documents.lengths))
        return ExpectedCounts(RowCounts(words.astype(np.int64), counts), log_mixtures, filled, bound)

    def maximise(self, counts: ExpectedCounts) -> "Variational":
        alpha = self.topics.alpha
        for _ in range(PRIOR_STEPS):
            alpha = _inverse_digamma(digamma(alpha.sum()) + counts.log_mixtures / counts.documents)
        table = counts.words.dense(len(self.topics.word_probabilities))
        return Variational(Topics.from_counts(table, alpha, self.beta), self.beta)

    def log_prior(self) -> float:
        """The log density, up to a constant, of the Dirichlet prior that the smoothing stands for."""
        return self.beta * float(np.log(self.topics.word_probabilities, dtype=np.float64).sum())


def _inverse_digamma(y: Floats) -> Floats:
    """Newton's method from the start in Minka (2000), appendix C."""
    x = np.where(y >= -2.22, np.exp(y) + 0.5, -1 / (np.minimum(y, -2.22) + np.euler_gamma))
    for _ in range(5):
        x -= (digamma(x) - y) / polygamma(1, x)
    return x


@vector_kernel
def _expect(ids: Ints, offsets: Ints, probabilities: Floats, alpha: Floats) -> tuple[Floats, Floats, float]:
    topics = len(alpha)
    counts, log_mixtures, bound = np.zeros(probabilities.shape), np.zeros(topics), 0.0
    gamma, log_theta, theta, pull = np.empty(topics), np.empty(topics), np.empty(topics), np.empty(topics)
    for document in range(len(offsets) - 1):
        words = ids[offsets[document] : offsets[document + 1]]
        if len(words) == 0:
            continue
        size = _sum(alpha) + len(words)
        for k in range(topics):
            gamma[k] = alpha[k] + len(words) / topics
        for step in range(DOCUMENT_STEPS):
            whole, moved = _digamma(size), 0.0
            for k in range(topics):
                log_theta[k] = _digamma(gamma[k]) - whole
                theta[k], pull[k] = math.exp(log_theta[k]), 0.0
            for word in words:
                scale = 1.0 / _dot(theta, probabilities, word)
                for k in range(topics):
                    pull[k] += probabilities[word, k] * scale
            for k in range(topics):
                moved += abs(alpha[k] + theta[k] * pull[k] - gamma[k])
            if moved <= DOCUMENT_TOLERANCE * len(words) or step == DOCUMENT_STEPS - 1:
                break
            for k in range(topics):
                gamma[k] = alpha[k] + theta[k] * pull[k]
        for word in words:
            total = _dot(theta, probabilities, word)
            bound += math.log(total)
            for k in range(topics):
                counts[word, k] += theta[k] * probabilities[word, k] / total
        bound += math.lgamma(_sum(alpha)) - math.lgamma(size)
        for k in range(topics):
            log_mixtures[k] += log_theta[k]
            bound += (alpha[k] - gamma[k]) * log_theta[k] + math.lgamma(gamma[k]) - math.lgamma(alpha[k])
    return counts, log_mixtures, bound


@vector_kernel
def _sum(values: Floats) -> float:
    """`values.sum()`, which a vector kernel may not call: see `vector_kernel`."""
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total


@vector_kernel
def _dot(theta: Floats, probabilities: Floats, word: int) -> float:
    total = 1e-300  # a short document spread over very many topics underflows
    for k in range(len(theta)):
        total += theta[k] * probabilities[word, k]
    return total


@vector_kernel
def _digamma(x: float) -> float:
    """Six steps of the recurrence, then the asymptotic series: good to 1e-8."""
    steps = 1 / x + 1 / (x + 1) + 1 / (x + 2) + 1 / (x + 3) + 1 / (x + 4) + 1 / (x + 5)
    inverse = 1 / (x + 6)
    square = inverse * inverse
    return math.log(x + 6) - inverse / 2 - square * (1 / 12 - square * (1 / 120 - square / 252)) - steps
