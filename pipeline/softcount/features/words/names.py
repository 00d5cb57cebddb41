"""A dictionary of known names with their types (a gazetteer), and where its names occur in a text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions
from softcount.features.words.spelling import capitalised
from softcount.metrics.spans import Spans
from softcount.models.tagging.bio import apart, covered

NO_NAME = -1


@dataclass(frozen=True)
class Names:
    """A trie over words in lower case. Node 0 is its root, and edge `e` leads to node `e + 1`."""

    types: tuple[str, ...]  # A name that is listed under several has the type `len(types)`.
    words: pa.Array
    edges: Ints  # node * len(words) + word, ascending
    node_types: Ints  # (nodes,): the type of the name that ends at a node, or NO_NAME
    node_capitals: Bools  # (nodes,): whether that name is one word, and always listed with a capital
    word_types: Ints  # (words + 1,): the commonest type of the names that have the word. The last is for other words

    @staticmethod
    def of(names: Tokens, labels: Ints, types: tuple[str, ...]) -> "Names":
        """`labels` gives each name's position in `types`. Every name has a token."""
        lower = names.respelt(_lower)
        ids, firsts, lengths = lower.sequences.ids, lower.sequences.offsets[:-1], lower.sequences.lengths
        nodes, edges = np.zeros(len(lengths), np.int64), np.zeros(0, np.int64)
        for depth in range(lengths.max()):
            longer = np.flatnonzero(lengths > depth)
            keys = nodes[longer] * len(lower.words) + ids[firsts[longer] + depth]
            new, places = np.unique(keys, return_inverse=True)
            nodes[longer], edges = 1 + len(edges) + places, np.concatenate([edges, new])

        node_types, node_capitals = np.full(len(edges) + 1, NO_NAME), np.ones(len(edges) + 1, bool)
        node_types[nodes] = labels
        node_types[nodes[node_types[nodes] != labels]] = len(types)
        node_capitals[nodes[(lengths > 1) | ~capitalised(names.words)[names.sequences.ids[firsts]]]] = False
        counts = np.zeros((len(lower.words), len(types)), np.int32)
        np.add.at(counts, (ids, np.repeat(labels, lengths)), 1)
        return Names(types, lower.words, edges, node_types, node_capitals, np.append(counts.argmax(axis=1), NO_NAME))

    def find(self, tokens: Tokens) -> tuple[Spans, Bools]:
        """The listed names in any letter case, and whether each lacks its capital, as `us` does beside `US`.

        Of two that overlap, the longer is taken.
        """
        words = positions(_lower(tokens.words), self.words)[tokens.sequences.ids]
        starts = np.flatnonzero(words >= 0)
        limits = tokens.sequences.offsets[np.searchsorted(tokens.sequences.offsets, starts, "right")]
        nodes, length, found = np.zeros(len(starts), np.int64), 0, [np.zeros((3, 0), np.int64)]
        while len(starts):
            keys = nodes * len(self.words) + words[starts + length]
            edges = np.minimum(np.searchsorted(self.edges, keys), len(self.edges) - 1)
            follows = (self.edges[edges] == keys) & (words[starts + length] >= 0)
            nodes, length = edges + 1, length + 1
            is_name = follows & (self.node_types[nodes] != NO_NAME)
            found.append(np.stack([starts[is_name], starts[is_name] + length, nodes[is_name]]))
            goes_on = follows & (starts + length < limits)
            starts, limits, nodes = starts[goes_on], limits[goes_on], nodes[goes_on]

        every = np.hstack(found)
        starts, stops, nodes = np.ascontiguousarray(every[:, np.argsort(every[0], kind="stable")])
        kept = apart(starts, stops, np.argsort(starts - stops, kind="stable"), len(words))
        lacks_capital = self.node_capitals[nodes] & ~capitalised(tokens.words)[tokens.sequences.ids[starts]]
        return Spans(starts, stops, self.node_types[nodes]).take(kept), lacks_capital[kept]

    def roles(self, tokens: Tokens) -> Ints:
        """A feature for each token: 0 outside the names, or else a number for the name's type and the token's place."""
        spans, lacks_capital = self.find(tokens)
        roles = np.zeros(len(tokens.sequences.ids), np.int64)
        roles[covered(spans)] = np.repeat(1 + 8 * spans.types + 4 * lacks_capital, spans.stops - spans.starts)
        roles[spans.starts] += 1
        roles[spans.stops - 1] += 2
        return roles

    def types_of(self, words: pa.Array) -> Ints:
        """A feature for each word, which also serves where it is part of a name that is not listed."""
        return self.word_types[positions(_lower(words), self.words)]


def _lower(words: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(words, "NFKC"))
