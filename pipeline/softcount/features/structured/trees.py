"""Trees in Penn brackets to arrays and back, with no Python object for a node."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.features.text.tokeniser import Tokens
from softcount.metrics.brackets import ROOT, Forest
from softcount.models.sequences import Sequences, offsets_of

ROOTS = ("", ROOT, "TOP", "VROOT")
TRACE = "-NONE-"
FUNCTION_TAGS = r"^([^-=]+)[-=].*"  # NP-SBJ-1 and NP=2 are NP


@dataclass(frozen=True)
class Treebank:
    forest: Forest
    leaves: Tokens

    def __len__(self) -> int:
        return len(self.leaves.sequences)

    @property
    def words(self) -> int:
        return len(self.leaves.sequences.ids)

    def take(self, rows: Ints) -> "Treebank":
        return Treebank(self.forest.take(rows), self.leaves.take(rows))


def read_trees(trees: pa.Array) -> Treebank:
    """Parse well-formed trees, dropping their roots, traces and function tags. A null is a row with no words."""
    pieces = pc.ascii_split_whitespace(pc.replace_substring(pc.replace_substring(trees, "(", " ( "), ")", " ) "))
    filled = pc.not_equal(pieces.flatten(), "")
    encoded = pc.dictionary_encode(pieces.flatten().filter(filled))
    names, ids = encoded.dictionary.to_pylist(), np.array(encoded.indices)
    opens, closes, traces = (ids == pc.index(encoded.dictionary, name).as_py() for name in ("(", ")", TRACE))
    is_name = ~(opens | closes)
    is_word = is_name & np.roll(is_name, 1) & ~np.roll(traces, 1)
    nodes, ends, parents = _nest(np.flatnonzero(opens), np.flatnonzero(closes), np.cumsum(opens) - np.cumsum(closes))

    is_tag = is_word[ends - 1]
    phrases = pc.replace_substring_regex(encoded.dictionary, FUNCTION_TAGS, r"\1").to_pylist()
    named = np.where(is_name[nodes + 1], ids[nodes + 1] + len(names) * ~is_tag, -1)
    used, labels = np.unique(named, return_inverse=True)
    distinct, merged = np.unique(np.array([*names, *phrases, ""], object)[used].astype(str), return_inverse=True)

    words_before = offsets_of(is_word)
    row_of_word = np.array(pc.list_parent_indices(pieces).filter(filled))[is_word]
    offsets = offsets_of(np.bincount(row_of_word, minlength=len(trees)))
    forest = Forest(tuple(distinct.tolist()), merged[labels], parents, words_before[nodes], words_before[ends], offsets)
    kept = (forest.ends > forest.starts) & (is_tag | ~np.isin(distinct, ROOTS)[forest.labels])
    words, leaves = np.unique(ids[is_word], return_inverse=True)
    tokens = Tokens(encoded.dictionary.take(words), Sequences(leaves.astype(np.int32), offsets))
    return Treebank(forest.keep(kept), tokens)


def write_trees(forest: Forest, leaves: Tokens) -> pa.Array:
    """Format each row's tree in Penn brackets, or as null if it has no nodes."""
    is_tag, words = forest.is_tag, forest.starts
    closing = np.bincount(forest.ends - 1, minlength=forest.offsets[-1])  # how many nodes end with each word
    leaf = _join(" ", leaves.words.take(leaves.sequences.ids[words]), pc.binary_repeat(")", closing[words]))
    nodes = _join(" (", pa.array(forest.names).take(forest.labels), pc.if_else(is_tag, leaf, ""))
    sizes = np.bincount(forest.rows, minlength=len(forest.offsets) - 1)
    bodies = pc.binary_join(pa.LargeListArray.from_arrays(offsets_of(sizes), nodes), "")
    return pc.if_else(sizes > 0, _join(f"({ROOT}", bodies, ")"), None)


def _nest(opens: Ints, closes: Ints, depths: Ints) -> tuple[Ints, Ints, Ints]:
    """Each node's opening and closing bracket, and its parent. In order of depth, the two kinds alternate."""
    size = len(depths)
    keys = depths[opens] * size + opens
    order = np.argsort(keys)
    ends = np.empty_like(opens)
    ends[order] = np.sort(depths[closes] * size + closes) % size
    parents = order[np.searchsorted(keys[order], keys - size) - 1]  # the last to open before it, one level up
    return opens, ends, np.where(depths[opens] > 1, parents, -1)


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(
        *(part if isinstance(part, str) else part.cast(pa.string()) for part in parts), ""
    )
