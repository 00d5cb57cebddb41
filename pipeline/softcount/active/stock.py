"""The corpus as the loop sees it: a key for every row, a bounded sample, random draws, and a search of its text."""

from collections.abc import Sequence, Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW, Columns, Text, spelt_out, with_column
from softcount.corpus.corpus import Corpus
from softcount.corpus.sample import rows_numbered
from softcount.errors import InputError
from softcount.labels.keys import BLANK, row_keys
from softcount.labels.tags.columns import original_texts

KEY = "key"
TEXT: Columns = {"text": Text(("text",), "--text-column")}  # All the tables here hold their text as plain strings.

SAMPLE_ROWS, FEWEST_ROWS = 20_000, 1000  # More rows teach a little more, and every refit takes time in proportion.
SAMPLE_BYTES = 3_000_000  # of text, which bounds the rows where they are long
RESERVE_SHARE = 0.1  # of the sample's size: the check rows that one pass over the corpus draws


class Stock:
    """Its tables have the columns of the corpus, and each row's `KEY`."""

    def __init__(self, corpus: Corpus, seed: Sequence[int], sample_bytes: int = SAMPLE_BYTES) -> None:
        """The first number of the `seed` draws the sample, and all of them the check rows."""
        self.corpus, self._tables = corpus, corpus.read(*corpus.columns)
        keys, sizes = zip(*corpus.read("text").gather("read", _keys_and_bytes), strict=True)
        self._keys = np.concatenate(keys)
        self._sorted = np.sort(self._keys)
        if not self.rows_besides(np.zeros(0, np.int64)):
            raise InputError("DATA has no row with any text. Check --text-column.")
        size = int(np.clip(sample_bytes * corpus.rows // sum(sizes), FEWEST_ROWS, SAMPLE_ROWS))
        sampled = np.random.default_rng(seed[0]).choice(corpus.rows, min(size, corpus.rows), replace=False)
        # Picks thin out the sample's best rows. So check rows are drawn from the whole corpus, without regard to it.
        self._random, self._reserve_rows = np.random.default_rng([*seed, 1]), int(size * RESERVE_SHARE)
        both = self._fetched(np.append(np.sort(sampled), self._numbers_besides(np.zeros(0, np.int64))))
        self.sample = both[: len(sampled)]
        self._reserve = both[len(sampled) :]

    def occurrences(self, keys: Ints) -> Ints:
        return np.searchsorted(self._sorted, keys, "right") - np.searchsorted(self._sorted, keys)

    def rows_besides(self, keys: Ints) -> int:
        """How many rows are left without the blank ones, and without these and their copies."""
        return self.corpus.rows - int(self.occurrences(np.union1d(keys, [BLANK])).sum())

    def draw(self, barred: Set[int]) -> pa.Table | None:
        """A row drawn uniformly from those whose key is not `barred`, if there is one."""
        while True:
            while len(self._reserve):
                row, self._reserve = self._reserve[:1], self._reserve[1:]
                if row[KEY][0].as_py() not in barred:
                    return row
            if not len(numbers := self._numbers_besides(np.fromiter(barred, np.int64))):
                return None
            self._reserve = self._fetched(numbers)

    def search(self, text: str, most: int, barred: Ints) -> tuple[int, pa.Table]:
        """How many rows hold this text in any case, and the first of them that differ and are not `barred`."""
        counts, tables = zip(*self._tables.gather("search", _matching, text, most, barred), strict=True)
        return sum(counts), distinct(pa.concat_tables(tables))[:most]

    def _numbers_besides(self, keys: Ints) -> Ints:
        left = np.flatnonzero(~np.isin(self._keys, np.append(keys, BLANK)))
        return self._random.choice(left, min(self._reserve_rows, len(left)), replace=False)

    def _fetched(self, numbers: Ints) -> pa.Table:
        table = _keyed(pa.concat_tables(self._tables.gather("sample", rows_numbered, numbers)))
        table = table.take(np.searchsorted(table[ROW].to_numpy(), numbers))
        if not np.array_equal(table[KEY].to_numpy(), self._keys[numbers]):
            raise InputError("DATA has changed since this sitting began. Stop it, and give the same command again.")
        return table


def distinct(table: pa.Table) -> pa.Table:
    """Without blank rows, and with the first of each row's copies."""
    keys, firsts = np.unique(table[KEY].to_numpy(), return_index=True)
    return table.take(np.sort(firsts[keys != BLANK]))


def as_texts(texts: Sequence[str]) -> pa.Table:
    return pa.table({ROW: pa.arange(0, len(texts)), "text": pa.array(texts, pa.large_string())})


def with_plain_text(table: pa.Table) -> pa.Table:
    is_sentence = pa.types.is_struct(table["text"].type)
    texts = original_texts(table) if is_sentence else spelt_out(table["text"])
    return with_column(table, "text", texts)


def _keyed(table: pa.Table) -> pa.Table:
    table = with_plain_text(table)
    return table.append_column(KEY, pa.array(row_keys(table, TEXT)))


def _keys_and_bytes(table: pa.Table) -> tuple[Ints, int]:
    table = with_plain_text(table)
    return row_keys(table, TEXT), table["text"].nbytes


def _matching(table: pa.Table, text: str, most: int, barred: Ints) -> tuple[int, pa.Table]:
    table = with_plain_text(table)
    found = _keyed(table.filter(pc.match_substring(table["text"], text, ignore_case=True)))
    fresh = distinct(found.filter(~np.isin(found[KEY].to_numpy(), barred)))
    return len(found), fresh.take(np.arange(min(most, len(fresh))))  # A slice would keep them all in memory.
