"""Forward-backward and Viterbi on a first-order chain (Rabiner 1989), for the HMM and the CRF alike.

Both take a table with a row of K numbers for each symbol, and sentences of symbols. An HMM's symbols are words; a
CRF scores every token afresh, so each token is its own symbol.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import vector_kernel
from softcount.models.sequences import Sequences

BATCH_SENTENCES = 128  # sentences in one pass of forward-backward


@dataclass(frozen=True)
class Expectations:
    emissions: Floats  # (symbols, K): how often each symbol has each tag
    transitions: Floats  # (K + 1, K + 1)
    log_likelihood: float


@dataclass(frozen=True)
class Lattice:
    """The scores of every path through some sentences, as logarithms that need not be normalised."""

    scores: Floats  # (tokens, K)
    transitions: Floats  # (K + 1, K + 1)
    offsets: Ints  # of the sentences

    def best_path(self) -> Ints:
        return viterbi(self.scores, self.transitions, each_token(self.offsets))


def forward_backward(emissions: Floats, transitions: Floats, sentences: Sequences) -> Expectations:
    """`transitions` is (K + 1, K + 1), from row to column, and state K is the edge of the sentence.

    Neither table need be normalised, but every sentence must have a path of positive weight.
    """
    emissions, transitions = (np.ascontiguousarray(table, np.float64) for table in (emissions, transitions))
    emitted, moved = np.zeros_like(emissions), np.zeros_like(transitions)
    lengths, total = sentences.lengths, 0.0
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    for first in range(0, len(order), BATCH_SENTENCES):
        some = order[first : first + BATCH_SENTENCES]
        starts = sentences.offsets[some]
        total += _forward_backward(emissions, transitions, sentences.ids, starts, lengths[some], emitted, moved)
    return Expectations(emitted, moved, total)


def viterbi(log_emissions: Floats, log_transitions: Floats, sentences: Sequences) -> Ints:
    """The tags of each sentence's best path, end to end. Transitions must be finite."""
    emissions, transitions = (np.ascontiguousarray(table, np.float32) for table in (log_emissions, log_transitions))
    # The most that continuing from one tag can gain over continuing from another. It lets Viterbi skip most tags.
    advantages = np.stack([(transitions[:-1, :-1] - row).max(axis=1) for row in transitions[:-1, :-1]])
    return _viterbi(emissions, transitions, advantages, sentences.ids, sentences.offsets)


def each_token(offsets: Ints) -> Sequences:
    """Sentences in which every token is its own symbol."""
    return Sequences(np.arange(offsets[-1], dtype=np.int32), offsets)


def neighbours(sentences: Sequences, edge: int) -> tuple[Ints, Ints]:
    """The symbol before each token and the one after it, or `edge` at the ends of its sentence."""
    filled = np.flatnonzero(sentences.lengths)
    before, after = np.roll(sentences.ids, 1), np.roll(sentences.ids, -1)
    before[sentences.offsets[filled]] = after[sentences.offsets[filled + 1] - 1] = edge
    return before, after


def evidence(tags: Ints, size: int) -> Floats:
    """(tokens, K): 1 for the tags that a token may have. A tag of -1 leaves it free."""
    return np.asarray((tags[:, None] == np.arange(size)) | (tags[:, None] < 0), np.float64)


@vector_kernel
def _forward_backward(
    emissions: Floats, transitions: Floats, symbols: Ints, starts: Ints, lengths: Ints, emitted: Floats, moved: Floats
) -> float:
    """Add the expected counts of some sentences, the longest first, and return their log-likelihood.

    They advance in step, so that a step is one product of matrices: a sentence at a time took twice as long.
    Each alpha is scaled to sum to 1, so nothing underflows however long the sentence.
    """
    size = emissions.shape[1]
    onward, backward = transitions[:size, :size].copy(), transitions[:size, :size].T.copy()
    alphas, scales = np.empty((lengths.sum(), size)), np.empty(lengths.sum())  # by position, and then by sentence
    betas, arrivals = np.empty((len(starts), size)), np.empty((len(starts), size))
    pairs, log_likelihood = np.zeros((size, size)), 0.0

    at, live = 0, len(starts)  # where this position's rows begin, and how many sentences reach it
    for t in range(lengths[0]):
        if t:
            before, at = at, at + live
            while lengths[live - 1] <= t:
                live -= 1
            np.dot(alphas[before : before + live], onward, alphas[at : at + live])
        else:
            for s in range(live):
                for k in range(size):
                    alphas[s, k] = transitions[size, k]
        for s in range(live):
            row, symbol, total = np.uint64(at + s), np.uint64(symbols[starts[s] + t]), 0.0
            for k in range(size):
                alphas[row, k] *= emissions[symbol, k]
                total += alphas[row, k]
            scales[row] = scale = 1 / total
            log_likelihood += np.log(total)
            for k in range(size):
                alphas[row, k] *= scale

    at, live = len(alphas), 0
    for t in range(lengths[0] - 1, -1, -1):
        going_on = live
        while live < len(starts) and lengths[live] > t:
            live += 1
        at -= live
        if going_on:
            np.dot(arrivals[:going_on], backward, betas[:going_on])
            pairs += np.dot(alphas[at : at + going_on].T, arrivals[:going_on])
        for s in range(going_on, live):  # the sentences that end here
            total = 0.0
            for k in range(size):
                total += alphas[at + s, k] * transitions[k, size]
            log_likelihood += np.log(total)
            for k in range(size):
                betas[s, k] = transitions[k, size] / total
                moved[k, size] += alphas[at + s, k] * betas[s, k]
        for s in range(live):
            row, symbol, scale = np.uint64(at + s), np.uint64(symbols[starts[s] + t]), scales[at + s]
            for k in range(size):
                emitted[symbol, k] += alphas[row, k] * betas[s, k]
            for k in range(size):
                arrivals[s, k] = betas[s, k] * emissions[symbol, k] * scale

    for k in range(size):
        for s in range(len(starts)):
            moved[size, k] += alphas[s, k] * betas[s, k]
        for j in range(size):
            moved[k, j] += pairs[k, j] * onward[k, j]
    return log_likelihood


@vector_kernel
def _viterbi(emissions: Floats, transitions: Floats, advantages: Floats, symbols: Ints, offsets: Ints) -> Ints:
    size = emissions.shape[1]
    longest = np.diff(offsets).max() if len(offsets) > 1 else 0
    tags, origins = np.empty(len(symbols), np.int32), np.empty((longest, size), np.int32)
    scores, reached = np.empty(size, np.float32), np.empty(size, np.float32)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        best, top = size, np.float32(0)
        for t in range(length):
            for k in range(size):
                reached[k], origins[t, k] = transitions[best, k], best
            for j in range(size if t else 0):
                behind = scores[j] - top  # measured from the best, so that single precision lasts any length
                if behind + advantages[best, j] > 0:
                    for k in range(size):
                        if behind + transitions[j, k] > reached[k]:
                            reached[k], origins[t, k] = behind + transitions[j, k], j
            symbol, top, best = np.uint32(symbols[start + t]), np.float32(-np.inf), 0
            for k in range(size):
                scores[k] = (
                    reached[k] + emissions[symbol, k] + (transitions[k, size] if t == length - 1 else np.float32(0))
                )
                if scores[k] > top:
                    top, best = scores[k], k
        for t in range(length - 1, -1, -1):
            tags[start + t], best = best, origins[t, best]
    return tags
