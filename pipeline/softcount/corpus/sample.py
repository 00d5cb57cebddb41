"""Some of a corpus's rows, such as a random few that make a corpus of their own for a quick trial."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import ROW, Columns, Text, plain, spelt_out
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.spellings import FILE_NAME, as_written
from softcount.corpus.corpus import Corpus
from softcount.corpus.plan import TableSlice, plan
from softcount.engine.shards import Shards
from softcount.models.rows import Rows

ANSWERS = ("label", "tags", "tree")  # the roles of the columns that make a row a labelled one
GLIMPSE_ROWS = 5000  # with which a difference between two corpora that is large enough to matter is also significant
GLIMPSE_CHARACTERS = 2000  # of each text


class DrawnSlice(TableSlice):
    """Rows that have been read already, so that their ids are those that they had in the whole corpus.

    Labels are held as they were written, since how to read them is settled only when they have been seen.
    """

    def read(self, columns: Columns, first_row: int) -> pa.Table:
        cells = {role: self.table[role] for role in columns}
        if isinstance(label := columns.get("label"), Label):
            cells["label"] = label.convert(plain(cells["label"]))
        return pa.table({ROW: pa.arange(first_row, first_row + self.rows), **cells})


def sampled(corpus: Corpus, rows: int, seed: int, shard_bytes: int) -> Corpus:
    """A random sample of the rows, in their order. Labelled ones are scarce, so they get up to half of the places."""
    if rows >= corpus.rows:
        return corpus
    random = np.random.default_rng(seed)
    labelled = _labelled(corpus, rows // 2, seed)
    others = random.choice(corpus.rows, rows, replace=False)
    chosen = np.sort(np.concatenate([labelled, others[~np.isin(others, labelled)]])[:rows])
    return part_of(corpus, chosen, shard_bytes)


def part_of(corpus: Corpus, chosen: Ints, shard_bytes: int) -> Corpus:
    """The rows that have these numbers, as a corpus of their own. They pass through the client, so they must be few."""
    columns = as_written(corpus.columns) if isinstance(corpus.columns.get("label"), Label) else corpus.columns
    columns = {**columns, **FILE_NAME} if "tags" in columns else columns
    table = pa.concat_tables(corpus.with_columns(columns).read(*columns).gather("sample", rows_numbered, chosen))
    shards = plan([DrawnSlice(table.combine_chunks())], shard_bytes)
    return replace(
        Corpus.planned(corpus.slices.cluster, shards, corpus.columns, corpus.schema), whole=corpus.whole or corpus
    )


@dataclass(frozen=True)
class _Draw:
    """The `limit` rows with the smallest random keys. Draws add, so what travels is bounded."""

    rows: Ints
    keys: Floats
    limit: int

    def __add__(self, other: "_Draw") -> "_Draw":
        return _draw(np.concatenate([self.rows, other.rows]), np.concatenate([self.keys, other.keys]), self.limit)


def _draw(rows: Ints, keys: Floats, limit: int) -> _Draw:
    smallest = np.argsort(keys, kind="stable")[:limit]
    return _Draw(rows[smallest], keys[smallest], limit)


def _labelled(corpus: Corpus, limit: int, seed: int) -> Ints:
    for role in ANSWERS:
        if role in corpus.columns:
            return corpus.read(role).numbered().sum("labelled", _draw_labelled, role, limit, seed).rows
    return np.empty(0, np.int64)


def _draw_labelled(shard: tuple[int, pa.Table], role: str, limit: int, seed: int) -> _Draw:
    number, table = shard
    rows = table[ROW].filter(table[role].is_valid()).to_numpy()
    return _draw(rows, np.random.default_rng([seed, number]).random(len(rows)), limit)


def cells_of(rows: Rows, table: pa.Table) -> pa.Table:
    """The part of a shard's table that some of its rows were encoded from."""
    return table if len(rows) == len(table) else table.take(places_of(rows, table))


def places_of(rows: Rows, table: pa.Table) -> Ints:
    return np.searchsorted(np.array(table[ROW]), rows.numbers)


def random_share(table: pa.Table, share: float, seed: int) -> pa.Table:
    """About this share of the rows. A row's draw depends on its number, and not on its shard."""
    return table.filter(Rows(np.array(table[ROW]), {}).draws(seed) < share)


def glimpse(table: pa.Table, corpus_rows: int, columns: Columns) -> pa.Table:
    """A shard's part of a random sample that is small whatever the corpus. It has the same rows for any columns."""
    table = random_share(table.select([ROW, *columns]), GLIMPSE_ROWS / max(corpus_rows, 1), 0)
    cells = {role: openings(table[role]) if isinstance(columns[role], Text) else table[role] for role in columns}
    return pa.table({ROW: table[ROW], **cells})


def glimpse_of(tables: Shards[pa.Table], rows: int, columns: Columns) -> pa.Table:
    """All of that sample, in a pass of its own. Reading text is slow, so prefer a pass that reads it anyway."""
    return pa.concat_tables(tables.gather("sample", glimpse, rows, columns))


def openings(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_slice_codeunits(spelt_out(texts), 0, GLIMPSE_CHARACTERS)


def rows_numbered(table: pa.Table, numbers: Ints) -> pa.Table:
    """Those of the table's rows that have these numbers, in the table's order."""
    return table.filter(np.isin(table[ROW].to_numpy(), numbers))
