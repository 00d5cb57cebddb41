"""A binarised PCFG: its expected counts on sentences, and their likeliest trees."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.metrics.brackets import Forest
from softcount.models.counts import Additive, RowCounts
from softcount.models.grammar.chart import Rules, cky, inside_outside
from softcount.models.sequences import Sequences

HEADROOM = 16  # a word's likeliest tag scores this, which about cancels its share of the rules, so nothing underflows


def parsable(sentences: Sequences, max_length: int) -> Ints:
    """The rows that are neither empty nor too long. A grammar passes over the others."""
    return np.flatnonzero((sentences.lengths > 0) & (sentences.lengths <= max_length))


@dataclass(frozen=True)
class RuleCounts(Additive):
    rules: Floats
    words: RowCounts  # by terminal: a column for each tag
    log_likelihood: float


@dataclass(frozen=True)
class Pcfg:
    """A binarised probabilistic context-free grammar. Its methods take sentences as rows of terminal ids."""

    symbols: tuple[str, ...]  # in the chart's order
    labels: tuple[str, ...]  # what each symbol is called in a tree; empty for the root and for those of binarisation
    terminals: tuple[str, ...]  # words, and classes of unknown words
    rules: Ints  # (rules, 3) parent, left, right or -1, in the chart's order
    probabilities: Floats  # (rules,)
    emissions: Floats  # (terminals, tags) p(terminal | tag)
    max_length: int

    def expect(self, sentences: Sequences) -> RuleCounts:
        rules, terminals, emissions, scales, words = self._prepare(sentences)
        rule_counts, word_counts, log_likelihood = np.zeros(len(self.rules)), np.zeros_like(emissions), 0.0
        for start, end in self._spans(sentences):
            if total := inside_outside(rules, emissions, words[start:end], rule_counts, word_counts):
                log_likelihood += np.log(total) + np.log(scales[words[start:end]]).sum()
        return RuleCounts(rule_counts, RowCounts(terminals, word_counts), float(log_likelihood))

    def parse(self, sentences: Sequences) -> Forest:
        """The likeliest trees, unbinarised."""
        rules, _, emissions, _, words = self._prepare(sentences)
        rights, derivations, size = self.rules[:, 2].copy(), [np.zeros((0, 4), np.int64)], 0
        for start, end in self._spans(sentences):
            derivations.append(cky(rules, rights, emissions, words[start:end]) + np.array([0, start, start, size]))
            size += len(derivations[-1])
        symbols, starts, ends, parents = np.concatenate(derivations).T
        parents[symbols == len(self.symbols) - 1] = -1
        derived = Forest(self.labels, symbols, parents, starts, ends, sentences.offsets)
        return derived.keep((np.array(self.labels) != "")[symbols])

    def _spans(self, sentences: Sequences) -> Ints:
        """Where each sentence starts and ends. Its chart costs a hundred times the call, so the loop can be here."""
        rows = parsable(sentences, self.max_length)
        return np.column_stack([sentences.offsets[rows], sentences.offsets[rows + 1]])

    def _prepare(self, sentences: Sequences) -> tuple[Rules, Ints, Floats, Floats, Ints]:
        """Return the rules, the terminals in use, their scaled emissions, the scales, and the renumbered tokens."""
        terminals, words = np.unique(sentences.ids.astype(np.int64), return_inverse=True)
        scales = self.emissions[terminals].max(axis=1) / HEADROOM
        rules = Rules.of(self.rules, self.probabilities, len(self.symbols))
        return rules, terminals, self.emissions[terminals] / scales[:, None], scales, words
