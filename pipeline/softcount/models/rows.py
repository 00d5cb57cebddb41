"""Rows as a learner sees them: a matrix for each set of features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints, Matrix

BLOCK_CELLS = 1 << 19  # rows times classes that are scored at once. More overflow the cache, and fewer cost calls


@dataclass(frozen=True)
class Rows:
    numbers: Ints  # (rows,) int64; within a corpus they ascend, and tell its rows apart
    matrices: Mapping[str, Matrix]  # by the name of the features

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Ints | Bools) -> "Rows":
        if rows.dtype == bool and rows.all():
            return self
        return Rows(self.numbers[rows], {name: _rows_of(matrix, rows) for name, matrix in self.matrices.items()})

    def thinned(self, limit: int) -> "Rows":
        """At most this many, evenly spaced."""
        return self if len(self) <= limit else self.take(np.arange(limit) * len(self) // limit)

    def blocks(self, size: int) -> Iterator["Rows"]:
        """In order, at most so many at a time. There is always one block, even of no rows."""
        if len(self) <= size:
            yield self
            return
        for start in range(0, len(self), size):
            part = slice(start, start + size)
            yield Rows(self.numbers[part], {name: matrix[part] for name, matrix in self.matrices.items()})

    def without(self, others: "Rows") -> "Rows":
        """Remove one copy of each of the other rows, matched by term counts, since row numbers differ between files."""
        for name, matrix in self.matrices.items():
            if is_counts(matrix):
                key = np.random.default_rng(0).random(matrix.shape[1])
                copies = np.intersect1d(matrix @ key, others.matrices[name] @ key, return_indices=True)[1]
                return self.take(~np.isin(np.arange(len(self)), copies))
        return self

    def only(self, names: Sequence[str]) -> "Rows":
        return Rows(self.numbers, {name: self.matrices[name] for name in names})

    @property
    def filled(self) -> Bools:
        """Whether each row has any non-zero feature."""
        filled = np.zeros(len(self), bool)
        for matrix in self.matrices.values():
            filled |= np.diff(matrix.indptr) > 0 if sparse.issparse(matrix) else matrix.any(axis=1)
        return filled

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        matrices = {name: stacked([part.matrices[name] for part in parts]) for name in parts[0].matrices}
        return Rows(np.concatenate([part.numbers for part in parts]), matrices)

    def draws(self, *key: int) -> Floats:
        """A number in [0, 1) for each row, which depends on the key and the row's number alone (SplitMix64)."""
        bits = self.numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits += np.random.SeedSequence(key).generate_state(1, np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
        return np.ldexp(bits >> np.uint64(11), -53).astype(np.float64)


@dataclass(frozen=True)
class Examples:
    """Rows to learn from."""

    rows: Rows
    targets: Floats  # (rows, classes): how much each row counts towards each class
    seeds: Bools | None = None  # (rows,): which are seed words. They are trained on, but are not a sample of any class
    groups: Ints | None = None  # (rows,): a number that a row shares with its repeats and near-repeats
    evidence: Floats | None = None  # (rows,): what each counts for as a sample, if not 1. A picked row counts for 0
    as_given: Floats | None = None  # the targets before a classifier helped to settle or complete them, if one has

    @staticmethod
    def of(rows: Rows, labels: Ints, classes: int, weights: Floats | float = 1.0) -> "Examples":
        targets = np.zeros((len(rows), classes))
        targets[np.arange(len(rows)), labels] = weights
        return Examples(rows, targets)

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: "Examples") -> "Examples":
        rows, targets = Rows.joined([self.rows, other.rows]), np.concatenate([self.targets, other.targets])
        return Examples(rows, targets, np.concatenate([self.is_seed, other.is_seed]))

    def take(self, rows: Ints | Bools) -> "Examples":
        evidence, as_given = (None if one is None else one[rows] for one in (self.evidence, self.as_given))
        return Examples(
            self.rows.take(rows), self.targets[rows], self.is_seed[rows], self.group_numbers[rows], evidence, as_given
        )

    def unaided(self) -> "Examples":
        """The rows as they may judge a classifier, which must not be scored on answers that its like has given."""
        return self if self.as_given is None else replace(self, targets=self.as_given, as_given=None)

    @property
    def sample_weights(self) -> Floats:
        return np.ones(len(self)) if self.evidence is None else self.evidence

    def counted_once(self) -> "Examples":
        """With weights under which a row and those of its repeats that have its label count for one row together."""
        return replace(self, targets=self.targets / self.copies[:, None])

    @property
    def copies(self) -> Ints:
        """For each row, how many have its group and its label, itself among them."""
        _, copy_of, copies = np.unique(self._identities, return_inverse=True, return_counts=True)
        return np.asarray(copies[copy_of])

    @property
    def group_numbers(self) -> Ints:
        return np.arange(len(self)) if self.groups is None else self.groups

    @property
    def is_first(self) -> Bools:
        """Whether no earlier row has the same group and label."""
        return np.isin(np.arange(len(self)), np.unique(self._identities, return_index=True)[1])

    @property
    def _identities(self) -> Ints:
        return self.group_numbers * self.classes + self.labels

    @property
    def is_seed(self) -> Bools:
        return np.zeros(len(self), bool) if self.seeds is None else self.seeds

    @property
    def classes(self) -> int:
        return int(self.targets.shape[1])

    @property
    def labels(self) -> Ints:
        return np.asarray(self.targets.argmax(axis=1))

    @property
    def weights(self) -> Floats:
        return np.asarray(self.targets.sum(axis=1))


@dataclass(frozen=True)
class View:
    """What one learner sees: some sets of features side by side, or some of their columns."""

    names: tuple[str, ...]
    columns: Ints | None = None

    def of(self, rows: Rows) -> Matrix:
        matrix, *others = (rows.matrices[name] for name in self.names)
        if others:
            scale = np.float32(len(self.names) ** -0.5)  # rows of unit length stay so
            if any(map(sparse.issparse, (matrix, *others))):
                matrix = sparse.hstack([sparse.csr_array(part) for part in (matrix, *others)], "csr") * scale
            else:
                matrix = np.hstack([matrix, *others]) * scale
        return matrix if self.columns is None else matrix[:, self.columns]

    def halves(self, rows: Rows, seed: int) -> tuple["View", "View"]:
        """A random split of the columns."""
        columns = np.random.default_rng(seed).permutation(self.of(rows.take(np.arange(0))).shape[1])
        return replace(self, columns=np.sort(columns[::2])), replace(self, columns=np.sort(columns[1::2]))


def _rows_of(matrix: Matrix, rows: Ints | Bools) -> Matrix:
    """If only empty rows of a sparse matrix are left out, as happens to most shards, its values are not copied."""
    if rows.dtype == bool and sparse.issparse(matrix) and not np.diff(matrix.indptr)[~rows].any():
        starts = matrix.indptr[np.append(rows, True)]
        return sparse.csr_array((matrix.data, matrix.indices, starts), (len(starts) - 1, matrix.shape[1]))
    return matrix[rows]


def block_rows(classes: int) -> int:
    return BLOCK_CELLS // classes + 1


def is_counts(matrix: Matrix) -> bool:
    """Whether features are sparse and never negative, as those of terms are."""
    return bool(sparse.issparse(matrix) and matrix.data.min(initial=0) >= 0)


def stacked(matrices: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(matrices, "csr") if sparse.issparse(matrices[0]) else np.concatenate(matrices)
