"""Inside-outside (Baker 1979) and CKY over one chart.

Symbols are numbered so that the tags come first, a unary rule's child before its parent, and the root last.
Rules with the same two children share the sum over split points, which is most of the work.
"""

from typing import NamedTuple

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.kernel import kernel


class Rules(NamedTuple):
    """Unary rules in order of parent, then binary rules in order of their pair of children.

    Indices are unsigned, which spares the inner loops Numba's test for a negative one.
    """

    symbols: int
    parents: Ints  # (rules,)
    lefts: Ints  # (rules,)
    probabilities: Floats  # (rules,)
    pairs_of: Ints  # where the pairs with each left child start, as far as the last symbol that is one
    rights: Ints  # (pairs,)
    rules_of: Ints  # (pairs + 1,) where the rules of each pair start

    @classmethod
    def of(cls, rules: Ints, probabilities: Floats, symbols: int) -> "Rules":
        parents, lefts, rights = rules.T
        unary = np.count_nonzero(rights < 0)
        firsts = unary + np.unique((lefts * symbols + rights)[unary:], return_index=True)[1]
        pairs_of = np.searchsorted(lefts[firsts], np.arange(lefts[firsts].max(initial=-1) + 2))
        indices = parents, lefts, pairs_of, rights[firsts], np.append(firsts, len(rules))
        parents, lefts, *pairs = (index.astype(np.uint32) for index in indices)
        return cls(symbols, parents, lefts, probabilities.copy(), *pairs)


def chart_order(rules: Ints) -> Ints:
    """The order in which `Rules` wants (parent, left, right) rows."""
    parents, lefts, rights = rules.T
    return np.lexsort((parents, rights, np.where(rights < 0, -1, lefts)))


@kernel
def _span(start: int, end: int) -> int:
    return end * (end - 1) // 2 + start


@kernel
def _combine(rules: Rules, chart: Floats, start: int, end: int, best: np.bool_, pairs: Floats) -> None:
    """For each pair of children, its sum (or `best`) over the span's split points."""
    pairs[:] = 0.0
    pairs_of, rights = rules.pairs_of, rules.rights
    for split in range(start + 1, end):
        left, right = chart[_span(start, split)], chart[_span(split, end)]
        for child in range(len(pairs_of) - 1):
            if left[child] > 0:
                for pair in range(pairs_of[child], pairs_of[child + 1]):
                    score = left[child] * right[rights[pair]]
                    pairs[pair] = max(pairs[pair], score) if best else pairs[pair] + score


@kernel
def _inside(rules: Rules, emissions: Floats, words: Ints, best: np.bool_) -> Floats:
    """(spans, symbols): the probability of all the derivations of each span, or of the `best` one."""
    symbols, parents, lefts, probabilities, _, rights, rules_of = rules
    chart, pairs = np.zeros((_span(0, len(words) + 1), symbols)), np.empty(len(rights))
    for end in range(1, len(words) + 1):
        for tag in range(emissions.shape[1]):
            chart[_span(end - 1, end), tag] = emissions[words[end - 1], tag]
        for start in range(end - 1, -1, -1):
            cell = chart[_span(start, end)]
            _combine(rules, chart, start, end, best, pairs)
            for pair in range(len(pairs)):
                if pairs[pair] > 0:
                    for rule in range(rules_of[pair], rules_of[pair + 1]):
                        parent, score = parents[rule], probabilities[rule] * pairs[pair]
                        cell[parent] = max(cell[parent], score) if best else cell[parent] + score
            for rule in range(rules_of[0]):
                parent, score = parents[rule], probabilities[rule] * cell[lefts[rule]]
                cell[parent] = max(cell[parent], score) if best else cell[parent] + score
    return chart


@kernel
def inside_outside(rules: Rules, emissions: Floats, words: Ints, rule_counts: Floats, word_counts: Floats) -> float:
    """Add one sentence's expected counts, and return its probability."""
    _, parents, lefts, probabilities, pairs_of, rights, rules_of = rules
    inside = _inside(rules, emissions, words, np.bool_(False))
    total: float = inside[_span(0, len(words)), -1]
    if not 1e-300 < total < np.inf:
        return 0.0
    outside, pairs = np.zeros(inside.shape), np.empty(len(rights))
    outside[_span(0, len(words)), -1] = 1 / total
    for end in range(len(words), 0, -1):
        for start in range(end):
            within, around = inside[_span(start, end)], outside[_span(start, end)]
            for rule in range(np.int64(rules_of[0]) - 1, -1, -1):
                passed = around[parents[rule]] * probabilities[rule]
                around[lefts[rule]] += passed
                rule_counts[rule] += passed * within[lefts[rule]]
            _combine(rules, inside, start, end, np.bool_(False), pairs)
            for pair in range(len(pairs)):  # each pair's inside probability gives way to its outside one
                if pairs[pair] > 0:
                    pair_outside = 0.0
                    for rule in range(rules_of[pair], rules_of[pair + 1]):
                        passed = around[parents[rule]] * probabilities[rule]
                        pair_outside += passed
                        rule_counts[rule] += passed * pairs[pair]
                    pairs[pair] = pair_outside
            for split in range(start + 1, end):
                left, right = _span(start, split), _span(split, end)
                for child in range(len(pairs_of) - 1):
                    if inside[left, child] > 0:
                        passed = 0.0
                        for pair in range(pairs_of[child], pairs_of[child + 1]):
                            passed += pairs[pair] * inside[right, rights[pair]]
                            outside[right, rights[pair]] += pairs[pair] * inside[left, child]
                        outside[left, child] += passed
        for tag in range(emissions.shape[1]):
            word_counts[words[end - 1], tag] += outside[_span(end - 1, end), tag] * emissions[words[end - 1], tag]
    return total


@kernel
def cky(rules: Rules, rights: Ints, emissions: Floats, words: Ints) -> Ints:
    """The best derivation in preorder, as rows of (symbol, start, end, parent's row); none if there is no parse."""
    parents, lefts, probabilities = rules.parents, rules.lefts, rules.probabilities
    chart = _inside(rules, emissions, words, np.bool_(True))
    nodes = [(chart.shape[1] - 1, 0, len(words), -1)]
    pending, nodes = nodes, nodes[:0]
    while pending and 0 < chart[_span(0, len(words)), -1] < np.inf:
        nodes.append(pending.pop())
        symbol, start, end, _ = nodes[-1]
        top, top_rule, top_split = 0.0, -1, end  # finding the winner again is cheaper than keeping back-pointers
        for rule in range(len(parents) if symbol >= emissions.shape[1] else 0):
            if parents[rule] == symbol:
                unary = rights[rule] < 0
                for split in range(end, end + 1) if unary else range(start + 1, end):
                    right = 1.0 if unary else chart[_span(split, end), rights[rule]]
                    score = probabilities[rule] * (chart[_span(start, split), lefts[rule]] * right)
                    if score > top:
                        top, top_rule, top_split = score, rule, split
        if top_split < end:
            pending.append((rights[top_rule], top_split, end, len(nodes) - 1))
        if top_rule >= 0:
            pending.append((np.int64(lefts[top_rule]), start, top_split, len(nodes) - 1))
    derivation = np.empty((len(nodes), 4), np.int64)
    for row, node in enumerate(nodes):
        for column in range(4):
            derivation[row, column] = node[column]
    return derivation
