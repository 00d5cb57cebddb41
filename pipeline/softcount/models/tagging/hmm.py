"""A first-order hidden Markov model. Words outside its vocabulary share one symbol, and differ by their spelling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from softcount.arrays import Floats, Ints
from softcount.models.counts import Additive, RowCounts
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import Lattice, each_token, evidence, forward_backward, viterbi

SETTLING_STEPS = 5  # of EM over the tagged sentences, if some of their tags are missing


@dataclass(frozen=True)
class EncodedSentences:
    """Sentences of ids into their own distinct words: first those in the vocabulary, then the unknown ones."""

    sentences: Sequences
    known: Ints  # int64, ascending: places in the vocabulary
    spellings: Floats  # (unknown words, K): P(this spelling | unknown word, tag), up to a factor for each word


@dataclass(frozen=True)
class HmmCounts(Additive):
    emissions: RowCounts
    transitions: Floats
    log_likelihood: float


@dataclass(frozen=True)
class Hmm:
    emissions: Floats  # (vocabulary + 1, K): P(word | tag); the last row is for any unknown word
    transitions: Floats  # (K + 1, K + 1): P(column | row); state K is the edge of the sentence

    @staticmethod
    def estimate(emissions: Floats, transitions: Floats) -> "Hmm":
        """From counts. Smoothing must have left some in every state."""
        return Hmm(emissions / (np.ones(len(emissions)) @ emissions), transitions / transitions.sum(1, keepdims=True))

    def expect(self, seen: EncodedSentences) -> HmmCounts:
        """The E-step."""
        found = forward_backward(self._table(seen), self.transitions, seen.sentences)
        return HmmCounts(self._by_symbol(seen, found.emissions), found.transitions, found.log_likelihood)

    def expect_tagged(self, seen: EncodedSentences, tags: Ints) -> HmmCounts:
        """The E-step over the paths that pass through the given tags. With no -1 among them, that is counting."""
        table, sentences = self._table(seen), seen.sentences
        allowed = table[sentences.ids] * evidence(tags, table.shape[1])
        found = forward_backward(allowed, self.transitions, each_token(sentences.offsets))
        by_word = np.zeros_like(table)
        np.add.at(by_word, sentences.ids, found.emissions)
        return HmmCounts(self._by_symbol(seen, by_word), found.transitions, found.log_likelihood)

    def decode(self, seen: EncodedSentences) -> Ints:
        with np.errstate(divide="ignore"):  # a dictionary rules tags out
            return viterbi(np.log(self._table(seen)), np.log(self.transitions), seen.sentences)

    def lattice(self, seen: EncodedSentences) -> Lattice:
        with np.errstate(divide="ignore"):
            scores = np.log(self._table(seen)).astype(np.float32)
        return Lattice(scores[seen.sentences.ids], np.log(self.transitions), seen.sentences.offsets)

    def _table(self, seen: EncodedSentences) -> Floats:
        return np.concatenate([self.emissions[seen.known], self.emissions[-1] * seen.spellings])

    def _by_symbol(self, seen: EncodedSentences, by_word: Floats) -> RowCounts:
        known, unknown = np.split(by_word, [len(seen.known)])
        return RowCounts(np.append(seen.known, len(self.emissions) - 1), np.vstack([known, unknown.sum(axis=0)]))


@dataclass(frozen=True)
class HmmPrior:
    """The M-step, with what it adds to the raw text's counts: pseudo-counts and tagged sentences."""

    emissions: Floats  # pseudo-counts, shaped as the model's tables
    transitions: Floats
    tagged: EncodedSentences
    tags: Ints
    weight: float = 1.0  # of a raw token, where a tagged one counts for 1

    def start(self) -> Hmm:
        """The model before any raw text."""
        model = Hmm.estimate(self.emissions, self.transitions)
        for _ in range(SETTLING_STEPS if (self.tags < 0).any() else 1):
            model = self.maximise(model)
        return model

    def maximise(self, model: Hmm, *raw: HmmCounts) -> Hmm:
        emissions, transitions = self.emissions.copy(), self.transitions.copy()
        weighted = [(model.expect_tagged(self.tagged, self.tags), 1.0)]
        weighted += [(counts, self.weight) for counts in raw]
        for counts, weight in weighted:
            emissions[counts.emissions.rows] += weight * counts.emissions.values
            transitions += weight * counts.transitions
        return Hmm.estimate(emissions, transitions)

    def log_prior(self, model: Hmm) -> float:
        """The rest of the objective, on the scale on which the raw text counts for 1."""
        smoothing = xlogy(self.emissions, model.emissions).sum() + xlogy(self.transitions, model.transitions).sum()
        return float(smoothing + model.expect_tagged(self.tagged, self.tags).log_likelihood) / self.weight
