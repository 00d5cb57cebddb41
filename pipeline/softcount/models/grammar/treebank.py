"""A grammar read off a treebank, markovised as by Klein and Manning (2003).

A phrase becomes a chain: each state gives one child and the next state, and the last state gives only its child.

    NP^S -> DT @NP^S[DT]        @NP^S[DT] -> JJ @NP^S[JJ]        @NP^S[JJ] -> NN

A phrase that is an only child is marked by how many unary rules stand over it (VP^S'), so that they form no cycle.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.brackets import ROOT, Forest
from softcount.models.grammar.chart import chart_order
from softcount.models.grammar.prior import RulePrior
from softcount.models.grammar.terminals import with_classes

SPLIT = 50  # times that a tag must be seen under a parent to be a symbol of its own there
GLUE = 0.01  # pseudo-count, in trees, of the rules that join any run of phrases, so that every sentence has a parse


@dataclass(frozen=True)
class Symbols:
    """The distinct symbols of some nodes."""

    names: list[str]
    labels: list[str]
    of_node: Ints

    @classmethod
    def of(cls, columns: Sequence[Ints], describe: Callable[..., tuple[str, str]]) -> "Symbols":
        """One symbol for each combination in the columns, in ascending order."""
        of_node = np.zeros(len(columns[0]), np.int64)
        for column in columns:
            keys = of_node * (np.ptp(column) + 1 if len(column) else 0) + column - column.min(initial=0)
            of_node = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        examples = np.zeros(of_node.max(initial=-1) + 1, np.int64)
        examples[of_node] = np.arange(len(of_node))
        described = [describe(*row) for row in np.column_stack([column[examples] for column in columns]).tolist()]
        return cls([name for name, _ in described], [label for _, label in described], of_node)


def treebank_counts(
    forest: Forest, words: Sequence[str], tokens: Ints, vertical: int, horizontal: int, max_length: int
) -> RulePrior:
    """Count the markovised rules and the words of some trees. `tokens` are the leaves, as indices into `words`.

    A symbol holds `vertical` - 1 of its ancestors, and a state also `horizontal` of the children so far.
    """
    is_tag, under_root = forest.is_tag, forest.parents < 0
    previous, is_last = _siblings(np.where(under_root, len(is_tag) + forest.rows, forest.parents))
    tags, phrases, states = _symbols(forest, previous, is_last, vertical, horizontal)
    symbols = (*tags.names, *phrases.names, *states.names, "@" + ROOT, ROOT)
    labels = (*tags.labels, *phrases.labels, *states.labels, "", "")

    child, after = np.empty(len(is_tag), np.int64), np.full(len(is_tag), -1)
    child[is_tag], child[~is_tag] = tags.of_node, len(tags.names) + phrases.of_node
    after[~is_last] = len(tags.names) + len(phrases.names) + states.of_node
    before = np.where(previous >= 0, after[previous], np.where(under_root, len(symbols) - 1, child[forest.parents]))
    rules, rule_counts = _count_rules(before, child, after, len(symbols))
    terminals, word_counts = with_classes(words, _count_words(tokens, len(words), tags))
    return RulePrior(symbols, labels, terminals, rules, rule_counts, word_counts, max_length)


def _symbols(
    forest: Forest, previous: Ints, is_last: Bools, vertical: int, horizontal: int
) -> tuple[Symbols, Symbols, Symbols]:
    """The symbols of the tags, of the phrases, and of the states that follow each child but the last."""
    names, is_tag = (*forest.names, ROOT), forest.is_tag
    root, nothing = len(names) - 1, len(names)
    lineage = _history(forest.labels, forest.parents, vertical + 1, root)
    children = _history(forest.labels, previous, horizontal, nothing)

    def name(*labels: int, between: str = "^") -> str:
        return between.join(names[label] for label in labels if label != nothing)

    in_context = forest.labels * len(names) + lineage[1]
    context = np.where((np.bincount(in_context)[in_context] >= SPLIT) & (vertical > 1), lineage[1], nothing)
    tags = Symbols.of([forest.labels[is_tag], context[is_tag]], lambda *labels: (name(*labels), names[labels[0]]))
    phrases = Symbols.of(
        [column[~is_tag] for column in (-_unary_depths(forest, is_last & (previous < 0)), *lineage[:vertical])],
        lambda depth, *labels: (name(*labels) + "'" * -depth, names[labels[0]]),
    )
    states = Symbols.of(
        [column[~is_last] for column in (*lineage[1:], *reversed(children))],
        lambda *labels: (f"@{name(*labels[:vertical])}[{name(*labels[vertical:], between=' ')}]", ""),
    )
    return tags, phrases, states


def _count_rules(parents: Ints, lefts: Ints, rights: Ints, symbols: int) -> tuple[Ints, Floats]:
    """The distinct rules and their counts, with those that glue any phrases together under the root."""
    shape, glue, root = (symbols,) * 3, symbols - 2, symbols - 1
    seen, pieces = np.unique_counts(np.ravel_multi_index((parents, lefts, rights + 1), shape)), np.unique_counts(lefts)
    glued = [np.ravel_multi_index((top, pieces.values, rest + 1), shape) for top in (root, glue) for rest in (glue, -1)]
    keys, places = np.unique(np.concatenate([seen.values, *glued]), return_inverse=True)
    counts = np.bincount(places, np.append(seen.counts, np.tile(GLUE * pieces.counts / len(lefts), len(glued))))
    rules = np.column_stack(np.unravel_index(keys, shape)) - np.array([0, 0, 1])
    order = chart_order(rules)
    return rules[order], counts[order].astype(float)


def _count_words(tokens: Ints, words: int, tags: Symbols) -> Floats:
    """(words, tags). One token's worth of each word is spread over the other contexts of its tags."""
    counts = np.bincount(tokens * np.int64(len(tags.names)) + tags.of_node, minlength=words * len(tags.names))
    counts = counts.reshape(words, -1)
    same_label = np.equal.outer(tags.labels, tags.labels) * counts.sum(axis=0)
    spread = counts @ (same_label / same_label.sum(axis=1, keepdims=True))
    frequency = counts.sum(axis=1, keepdims=True)
    smoothed: Floats = (frequency * counts + spread) / (frequency + 1)
    return smoothed


def _siblings(families: Ints) -> tuple[Ints, Bools]:
    """Each node's left sibling or -1, and whether it is a last child."""
    order = np.argsort(families, kind="stable")
    same = np.diff(families[order]) == 0
    previous, is_last = np.full(len(order), -1), np.ones(len(order), bool)
    previous[order[1:][same]], is_last[order[:-1][same]] = order[:-1][same], False
    return previous, is_last


def _history(labels: Ints, links: Ints, length: int, beyond: int) -> list[Ints]:
    """The nodes' labels, then those one link away, two links away, and so on."""
    history = [labels]
    while len(history) < length:
        history.append(np.where(links < 0, beyond, history[-1][links]))
    return history[:length]


def _unary_depths(forest: Forest, only_child: Bools) -> Ints:
    """Count the unary rules above each node. An only child follows its parent, so this is its place in a run."""
    nodes = np.arange(len(only_child))
    return nodes - np.maximum.accumulate(np.where(only_child & (forest.parents >= 0), 0, nodes))
