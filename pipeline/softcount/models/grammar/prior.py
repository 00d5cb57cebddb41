"""The counts that a grammar has before it sees any raw sentence, and the M-step that adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.grammar.pcfg import Pcfg, RuleCounts
from softcount.models.grammar.terminals import UNKNOWN, terminals_of


@dataclass(frozen=True)
class RulePrior:
    """A grammar's symbols and rules as in `Pcfg`, with a positive count for each."""

    symbols: tuple[str, ...]
    labels: tuple[str, ...]
    terminals: tuple[str, ...]
    rules: Ints
    rule_counts: Floats
    word_counts: Floats  # (terminals, tags)
    max_length: int

    def grammar(self, rule_counts: Floats | float = 0.0, word_counts: Floats | float = 0.0) -> Pcfg:
        """The relative frequencies in these counts plus the given ones."""
        parents, rules, words = self.rules[:, 0], self.rule_counts + rule_counts, self.word_counts + word_counts
        probabilities, emissions = rules / np.bincount(parents, rules)[parents], words / words.sum(axis=0)
        return Pcfg(self.symbols, self.labels, self.terminals, self.rules, probabilities, emissions, self.max_length)

    def maximise(self, counts: RuleCounts, weight: float) -> Pcfg:
        return self.grammar(weight * counts.rules, weight * counts.words.dense(len(self.terminals)))

    def log_prior(self, grammar: Pcfg) -> float:
        words = np.vdot(self.word_counts, np.log(grammar.emissions))
        return float(self.rule_counts @ np.log(grammar.probabilities) + words)

    def with_words(self, words: Sequence[str], frequencies: Ints) -> Self:
        """Make the unknown words terminals, so that EM can learn their tags. They share out their class's counts."""
        classes = terminals_of(words, self.terminals)
        new = np.flatnonzero(np.array([terminal.startswith(UNKNOWN) for terminal in self.terminals])[classes])
        classes, frequencies = classes[new], frequencies[new]
        each = self.word_counts / (1 + np.bincount(classes, frequencies, len(self.terminals)))[:, None]
        terminals = (*self.terminals, *(words[word] for word in new.tolist()))
        return replace(self, terminals=terminals, word_counts=np.vstack([each, each[classes] * frequencies[:, None]]))
