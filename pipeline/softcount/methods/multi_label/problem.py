"""What multi-label learning is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Bools, Floats, Ints
from softcount.engine.shards import Shards
from softcount.models.rows import Rows


@dataclass(frozen=True)
class LabelledSets:
    """Rows whose labels are all known: one that is not present is absent."""

    rows: Rows
    present: Floats  # (rows, labels): 1 or 0, or a teacher's probability
    weights: Floats  # (rows,)

    def __len__(self) -> int:
        return len(self.rows)

    @staticmethod
    def joined(parts: Sequence["LabelledSets"]) -> "LabelledSets":
        rows, weights = Rows.joined([part.rows for part in parts]), np.concatenate([part.weights for part in parts])
        return LabelledSets(rows, np.concatenate([part.present for part in parts], dtype=np.float32), weights)

    def take(self, rows: Bools) -> "LabelledSets":
        return LabelledSets(self.rows.take(rows), self.present[rows], self.weights[rows])

    @property
    def rates(self) -> Floats:
        """(labels,): the share of the rows that have each, smoothed so that none is 0 or 1."""
        return np.asarray((self.weights @ self.present + 0.5) / (self.weights.sum() + 1))


@dataclass(frozen=True)
class Fold:
    training: LabelledSets
    held_out: LabelledSets


@dataclass(frozen=True)
class Problem:
    labelled: LabelledSets
    folds: tuple[Fold, ...]  # none if nothing can be held out
    corpus: Shards[Rows]  # the unlabelled rows that have something to go on
    sample: Rows  # a bounded random part of them, here


def folds_of(labelled: LabelledSets, groups: Ints, count: int, seed: int) -> tuple[Fold, ...]:
    """Rows of one group, which repeat each other, share a fold, and only the first of them is held out.

    Groups are dealt in the order of their rarest label, so that each fold gets its share of the rare ones.
    """
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    if count < 2 or len(first_rows) < 2 * count:
        return ()
    by_rarity = np.argsort(labelled.rates, kind="stable")
    rarest = labelled.present[first_rows][:, by_rarity].argmax(axis=1)
    dealt = np.empty(len(first_rows), np.int64)
    dealt[np.lexsort((np.random.default_rng(seed).random(len(dealt)), rarest))] = np.arange(len(dealt)) % count
    fold_of, is_first = dealt[group_of], np.isin(np.arange(len(labelled)), first_rows)
    return tuple(
        Fold(labelled.take(fold_of != fold), labelled.take((fold_of == fold) & is_first)) for fold in range(count)
    )
