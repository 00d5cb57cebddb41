"""Ready vectors, and tables of numbers and categories, as features. Rows come out of about unit length, as texts do."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Matrix
from softcount.corpus.columns.measurements import Category, Number, Vector
from softcount.engine.shards import Shards
from softcount.features.featuriser import Featuriser, FittedFeatures
from softcount.features.kinds import TABLE, VECTOR
from softcount.features.text.vocabulary import Tally, positions

MOST_CATEGORIES = 100  # of a column; rarer ones count as none of those
FURTHEST = 1e6  # standard deviations, at which a standardised number is clipped
TINY = 1e-30  # marks a real row that would otherwise be all zeros


@dataclass(frozen=True)
class ColumnMoments:
    """Each column's count, mean and sum of squared deviations, which add up without cancellation (Chan et al. 1979)."""

    counts: Floats
    means: Floats
    squares: Floats

    @staticmethod
    def of(values: Floats) -> "ColumnMoments":
        """Compute the statistics of each column, treating NaN as missing."""
        counts = len(values) - np.isnan(values).sum(axis=0)
        means = np.nansum(values, axis=0, dtype=np.float64) / np.maximum(counts, 1)
        return ColumnMoments(counts, means, np.nansum(np.square(values - means), axis=0))

    def __add__(self, other: "ColumnMoments") -> "ColumnMoments":
        counts, shift = self.counts + other.counts, other.means - self.means
        share = other.counts / np.maximum(counts, 1)
        return ColumnMoments(
            counts, self.means + share * shift, self.squares + other.squares + self.counts * share * shift**2
        )

    @property
    def variances(self) -> Floats:
        return np.asarray(self.squares / np.maximum(self.counts, 1))


@dataclass(frozen=True)
class Vectors:
    """Reads a column of ready-made vectors, scaled to about unit length."""

    role: str
    width: int
    scale: float = 1.0  # a power of two, which changes no angle and no ranking by distance
    sources = ()

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        given = np.asarray(table[self.role].is_valid())
        matrix = np.zeros((len(given), self.width), np.float32)
        matrix[given] = _coordinates(table, self.role, self.width) * np.float32(self.scale)
        return _off_origin(matrix, given)


def learn_vectors(tables: Shards[pa.Table], role: str, width: int) -> Vectors:
    variance = tables.map(_coordinates, role, width).sum("spread", ColumnMoments.of).variances.sum()
    return Vectors(role, width, 2.0 ** -np.clip(np.round(np.log2(variance or 1) / 2), -100, 100).item())


@dataclass(frozen=True)
class Fields:
    """Numbers are standardised and categories are one-hot, so two rows differ by about as much in either.

    A missing number stands at the mean. That a value is missing is a feature too, in columns where any was.
    """

    numbers: tuple[str, ...]  # roles
    means: Floats
    deviations: Floats
    categories: Mapping[str, pa.Array]  # by role
    gaps: tuple[str, ...]  # the roles of the columns in which a value was missing
    sources = ()

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        standard = np.nan_to_num((_numbers(table, self.numbers) - self.means) / self.deviations)
        parts = [standard.clip(-FURTHEST, FURTHEST)]
        for role, names in self.categories.items():
            parts.append(positions(table[role], names)[:, None] == np.arange(len(names)))
        missing = {role: np.asarray(table[role].is_null()) for role in (*self.numbers, *self.categories)}
        matrix = np.hstack([*parts, *(missing[role][:, None] for role in self.gaps)], dtype=np.float32)
        given = ~np.logical_and.reduce(list(missing.values()))
        return _off_origin(matrix * (given[:, None] * np.float32(len(missing) ** -0.5)), given)


@dataclass(frozen=True)
class Profile:
    """The statistics of a table's columns, which add across shards: moments, category counts, and which have nulls."""

    moments: ColumnMoments
    tallies: tuple[Tally, ...]
    gaps: Bools

    @staticmethod
    def of(table: pa.Table, numbers: Sequence[str], categories: Sequence[str]) -> "Profile":
        gaps = np.array([table[role].null_count > 0 for role in (*numbers, *categories)])
        tallies = tuple(_tally(table[role]) for role in categories)
        return Profile(ColumnMoments.of(_numbers(table, numbers)), tallies, gaps)

    def __add__(self, other: "Profile") -> "Profile":
        tallies = tuple(map(operator.add, self.tallies, other.tallies))
        return Profile(self.moments + other.moments, tallies, self.gaps | other.gaps)


def learn_fields(tables: Shards[pa.Table], numbers: Sequence[str], categories: Sequence[str], more: pa.Table) -> Fields:
    """Fit the encoder of a table to the corpus and to any `more` rows."""
    profile = tables.sum("profile", Profile.of, numbers, categories) + Profile.of(more, numbers, categories)
    means, deviations = profile.moments.means, np.sqrt(profile.moments.variances)
    deviations[deviations <= 1e-12 * np.abs(means)] = np.inf  # a constant column becomes all zeros
    # A category that occurs in one row, such as a name, cannot make two rows similar, so it is dropped.
    names = [tally.vocabulary(MOST_CATEGORIES, min_count=2).terms for tally in profile.tallies]
    gaps = tuple(role for role, gap in zip((*numbers, *categories), profile.gaps, strict=True) if gap)
    return Fields(tuple(numbers), means, deviations, dict(zip(categories, names, strict=True)), gaps)


def _coordinates(table: pa.Table, role: str, width: int) -> Floats:
    return np.asarray(pc.list_flatten(table[role]).to_numpy().reshape(-1, width))


def _numbers(table: pa.Table, roles: Sequence[str]) -> Floats:
    return np.array([table[role].to_numpy() for role in roles]).reshape(len(roles), table.num_rows).T


def _tally(names: pa.ChunkedArray) -> Tally:
    terms, counts = pc.value_counts(names.drop_null()).flatten()
    return Tally.of(terms, counts.to_numpy(), counts.to_numpy(), len(names))


def _off_origin(matrix: Floats, given: Bools) -> Floats:
    """Move the `given` rows that are all zeros slightly off the origin, since all zeros means a missing row."""
    matrix[given & ~matrix.any(axis=1), :1] = TINY
    return np.ascontiguousarray(matrix)


def vector_features(features: Featuriser, argument: str) -> FittedFeatures:
    column = features.corpus.columns[VECTOR]
    assert isinstance(column, Vector)
    return features.applied(learn_vectors(features.corpus.read(VECTOR), VECTOR, column.width), VECTOR)


def table_features(features: Featuriser, argument: str) -> FittedFeatures:
    columns = {role: column for role, column in features.corpus.columns.items() if role.startswith(f"{TABLE}:")}
    numbers = [role for role, column in columns.items() if isinstance(column, Number)]
    categories = [role for role, column in columns.items() if isinstance(column, Category)]
    more = features.labelled[:0] if "label" in features.corpus.columns else features.labelled
    return features.applied(learn_fields(features.corpus.read(*columns), numbers, categories, more), *columns)
