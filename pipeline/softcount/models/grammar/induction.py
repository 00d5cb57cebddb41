"""A grammar from nothing (Lari and Young 1990): every possible rule, with random probabilities."""

from collections.abc import Sequence

import numpy as np

from softcount.metrics.brackets import ROOT
from softcount.models.grammar.chart import chart_order
from softcount.models.grammar.pcfg import Pcfg
from softcount.models.grammar.prior import RulePrior
from softcount.models.grammar.terminals import common_classes

SMOOTHING = 1e-3  # the count that every rule is granted


def every_rule(words: Sequence[str], tags: int, phrases: int, max_length: int) -> RulePrior:
    """Tags T0, T1, ... give words. Phrases X0, X1, ... give any two tags or phrases, and the root gives any one."""
    labels = (*(f"T{tag}" for tag in range(tags)), *(f"X{phrase}" for phrase in range(phrases)))
    size, terminals = len(labels), (*words, *common_classes(words))
    binary = np.indices((phrases, size, size)).reshape(3, -1).T + np.array([tags, 0, 0])
    rules = np.vstack([binary, [(size, child, -1) for child in range(size)]])
    rule_counts, word_counts = np.full(len(rules), SMOOTHING), np.full((len(terminals), tags), SMOOTHING)
    return RulePrior(
        (*labels, ROOT), (*labels, ""), terminals, rules[chart_order(rules)], rule_counts, word_counts, max_length
    )


def random_grammar(prior: RulePrior, seed: Sequence[int]) -> Pcfg:
    """Draw a grammar with very uneven probabilities, since EM is slow to break a symmetry."""
    random = np.random.default_rng(seed)
    return prior.grammar(random.gamma(0.3, size=len(prior.rules)), random.gamma(1.0, size=prior.word_counts.shape))
