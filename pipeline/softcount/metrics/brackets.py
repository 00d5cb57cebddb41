"""Scores parse trees against a reference, by the conventions of evalb with Collins's parameters."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Bools, Ints

ROOT = "ROOT"
PUNCTUATION = (",", ":", "``", "''", ".")
SAME_LABEL = {"PRT": "ADVP"}


@dataclass(frozen=True)
class Forest:
    """The nodes of many trees, in preorder, without their roots. Words are numbered on through all the rows."""

    names: tuple[str, ...]
    labels: Ints  # (nodes,) into `names`
    parents: Ints  # (nodes,) -1 under the root
    starts: Ints  # (nodes,) the first word
    ends: Ints  # (nodes,) one past the last word
    offsets: Ints  # (rows + 1,) each row's first word; a row with no tree has no nodes

    @property
    def is_tag(self) -> Bools:
        return ~np.isin(np.arange(len(self.labels)), self.parents, kind="table")

    @property
    def rows(self) -> Ints:
        return np.searchsorted(self.offsets, self.starts, side="right") - 1

    def take(self, rows: Ints) -> "Forest":
        """Only these rows, which must ascend."""
        lengths, kept = np.diff(self.offsets)[rows], self.keep(np.isin(self.rows, rows))
        offsets = np.append(0, np.cumsum(lengths))
        shift = (offsets[:-1] - self.offsets[rows])[np.searchsorted(rows, kept.rows)]
        return replace(kept, starts=kept.starts + shift, ends=kept.ends + shift, offsets=offsets)

    def keep(self, nodes: Bools) -> "Forest":
        """Only the marked nodes, each under its nearest marked ancestor."""
        parents, hidden = self.parents.copy(), np.append(~nodes, False)
        while len(orphans := np.flatnonzero(hidden[parents])):
            parents[orphans] = parents[parents[orphans]]
        parents = np.append(np.cumsum(nodes) - 1, -1)[parents[nodes]]
        return Forest(self.names, self.labels[nodes], parents, self.starts[nodes], self.ends[nodes], self.offsets)


def count_brackets(found: Forest, reference: Forest, max_length: int) -> Ints:
    """Count the sentences of up to `max_length` words, and their brackets: found, gold, matched, matched unlabelled.

    Roots and tags are not brackets, and what the reference tags as punctuation is deleted from both trees.
    """
    lengths = np.diff(reference.offsets)
    scored = (lengths > 0) & (lengths <= max_length)
    counted = np.repeat(scored, lengths) & ~np.isin(reference.names, PUNCTUATION)[reference.labels[reference.is_tag]]
    position = np.append(0, np.cumsum(counted))
    names = sorted({*found.names, *reference.names, *SAME_LABEL.values()})

    def brackets(forest: Forest) -> tuple[Ints, Ints]:
        labels = np.searchsorted(names, [SAME_LABEL.get(name, name) for name in forest.names])[forest.labels]
        starts, widths = position[forest.starts], position[forest.ends] - position[forest.starts]
        kept = ~forest.is_tag & (widths > 0)
        spans = (starts * (max_length + 1) + widths)[kept]
        return spans * len(names) + labels[kept], spans

    ours, theirs = brackets(found), brackets(reference)
    return np.array([scored.sum(), len(ours[0]), len(theirs[0]), *map(_matches, ours, theirs)])


def bracket_scores(counts: Ints) -> dict[str, float]:
    sentences, found, wanted, matched, unlabelled = counts.tolist()
    return {
        "f1": 2 * matched / max(found + wanted, 1),
        "precision": matched / max(found, 1),
        "recall": matched / max(wanted, 1),
        "unlabelled_f1": 2 * unlabelled / max(found + wanted, 1),
        "sentences": sentences,
    }


def _matches(left: Ints, right: Ints) -> int:
    """The size of the intersection of two multisets."""
    ours, theirs = np.unique_counts(left), np.unique_counts(right)
    _, here, there = np.intersect1d(ours.values, theirs.values, assume_unique=True, return_indices=True)
    return int(np.minimum(ours.counts[here], theirs.counts[there]).sum())
