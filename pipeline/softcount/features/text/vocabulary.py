"""The terms worth keeping, tallied on the workers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.features.text.strings import numbered
from softcount.features.text.tokeniser import Tokens
from softcount.models.sequences import Sequences

TALLY_LIMIT = 4_000_000
"""Beyond this many distinct terms, a node of the sum drops its rarest, so that their counts become lower bounds."""

LOOKUP_RATIO = 50  # Python looks one term up in about the time that it takes to number this many.


@dataclass(frozen=True)
class Tally:
    """How often each term occurs, and in how many rows."""

    table: pa.Table  # term, count, rows
    tokens: int
    rows: int  # that have any term

    @staticmethod
    def of(terms: pa.Array, counts: Ints, rows: Ints, filled_rows: int) -> "Tally":
        table = pa.table({"term": terms, "count": counts.astype(np.int64), "rows": rows.astype(np.int64)})
        return Tally(table, int(counts.sum()), filled_rows)

    def __add__(self, other: "Tally") -> "Tally":
        both = pa.concat_tables([self.table, other.table])
        terms, places = numbered(both["term"].combine_chunks())
        sums = {name: np.bincount(places, both[name].to_numpy()).astype(np.int64) for name in ("count", "rows")}
        table = pa.table({"term": terms} | sums)
        if table.num_rows > TALLY_LIMIT:
            table = _commonest_first(table).take(np.arange(TALLY_LIMIT))
        return Tally(table, self.tokens + other.tokens, self.rows + other.rows)

    def vocabulary(
        self, cap: int, min_count: int = 1, min_rows: int = 1, max_share: float = 1.0, always: pa.Array | None = None
    ) -> "Vocabulary":
        """The `cap` commonest terms that pass the limits. Terms in `always` are excused the minimums and go first."""
        table = self.table.filter(self.table["rows"].to_numpy() <= max_share * self.rows)
        common = (table["count"].to_numpy() >= min_count) & (table["rows"].to_numpy() >= min_rows)
        wanted = np.zeros_like(common) if always is None else np.asarray(pc.is_in(table["term"], always))
        kept = pa.concat_tables([_commonest_first(table.filter(mask)) for mask in (wanted, common & ~wanted)])[:cap]
        kept = _commonest_first(kept) if wanted.any() else kept
        return Vocabulary(kept["term"].combine_chunks(), np.array(kept["count"]), np.array(kept["rows"]))


def tally_tokens(tokens: Tokens) -> Tally:
    """Count each word, for models of sequences. They need no row counts, so `rows` repeats the counts."""
    counts = np.bincount(tokens.sequences.ids, minlength=len(tokens.words))
    return Tally.of(tokens.words, counts, counts, int(counts.sum()))


@dataclass(frozen=True)
class Vocabulary:
    """A term's id is its position: the commonest first, and ties in the order of their bytes."""

    terms: pa.Array
    counts: Ints
    rows: Ints  # in which each occurs

    def __len__(self) -> int:
        return len(self.terms)

    def ids(self, terms: pa.Array, unknown: int = -1) -> Ints:
        if len(terms) * LOOKUP_RATIO > len(self):
            places = numbered(pa.concat_arrays([self.terms, terms.cast(self.terms.type)]))[1][len(self) :]
            return np.where(places < len(self), places, np.int32(unknown))
        return self.ids_of_few(terms.to_pylist(), unknown)

    def ids_of_few(self, terms: list[str], unknown: int = -1) -> Ints:
        return np.array([self._places.get(term, unknown) for term in terms], np.int32)

    @cached_property
    def _places(self) -> dict[str, int]:
        """For looking up a few terms. Otherwise the whole vocabulary is hashed again for each text that is served."""
        return dict(zip(self.terms.to_pylist(), range(len(self)), strict=True))

    def __getstate__(self) -> dict[str, object]:
        """The dictionary is not sent to workers."""
        return {name: value for name, value in vars(self).items() if name != "_places"}

    def encode(self, tokens: Tokens, unknown: int = -1) -> Sequences:
        return Sequences(self.ids(tokens.words, unknown)[tokens.sequences.ids], tokens.sequences.offsets)


def _commonest_first(table: pa.Table) -> pa.Table:
    return table.sort_by([("count", "descending"), ("term", "ascending")])


def positions(values: pa.Array | pa.ChunkedArray, among: pa.Array, missing: int = -1) -> Ints:
    """Return each value's index in `among`, whose values are distinct, or `missing`. The result is int32."""
    return np.array(pc.fill_null(pc.index_in(values, among), missing))


def positions_among_many(words: pa.Array, among: pa.Array, missing: int = -1) -> Ints:
    """The same as `positions`, but it hashes only the shorter list, which for a few words takes a fifth of the time."""
    if 2 * len(words) > len(among):
        return positions(words, among, missing)
    present = np.flatnonzero(pc.is_in(among, words))
    return np.append(present, missing).astype(np.int32)[positions(words, among.take(present))]
