"""Limits on the keys that are read from JSON.

Arrow gives every key, nested or not, a place in every row. So keys that differ from row to row cost the square of the
number of rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import methodcaller
from typing import Any

from softcount.errors import InputError

DEEPEST = 50  # objects and lists within one another, with the row itself. Arrow reads no deeper lists from Parquet
TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST} levels. Flatten it, or take that key out."
MOST_KEYS = 1000
SPARSEST = 20  # There may be more keys, if the average row has one in so many of them.


@dataclass
class KeysRead:
    """The keys that have been read from one file so far."""

    origin: str
    paths: set[tuple[str, ...]] = field(default_factory=set)
    rows: int = 0
    values: int = 0

    def cells(self, records: Sequence[dict[str, Any]], keys: Sequence[str]) -> dict[str, list[Any]]:
        """The values under each of these keys, with None for a record that lacks it."""
        self.rows += len(records)
        self.values += sum(map(len, records))
        self.paths.update((key,) for key in keys)
        self._refuse_too_many()
        cells = {key: list(map(methodcaller("get", key), records)) for key in keys}
        for key, values in cells.items():
            self._add_nested(values, (key,), depth=1)
        self._refuse_too_many()
        return cells

    def _add_nested(self, values: list[Any], path: tuple[str, ...], depth: int) -> None:
        if {dict, list}.isdisjoint(map(type, values)):
            return
        if depth == DEEPEST:
            raise InputError(f"{self.origin}, key {path[0]!r}: {TOO_DEEP}")
        self._add_nested(list(chain.from_iterable(filter(list.__instancecheck__, values))), path, depth + 1)
        by_key = defaultdict(list)
        for key, value in chain.from_iterable(map(dict.items, filter(dict.__instancecheck__, values))):
            by_key[key].append(value)
        for key, inner in by_key.items():
            self.paths.add((*path, key))
            self.values += len(inner)
            self._add_nested(inner, (*path, key), depth + 1)

    def _refuse_too_many(self) -> None:
        if len(self.paths) > max(MOST_KEYS, SPARSEST * self.values / self.rows):
            raise InputError(
                f"{self.origin} has {len(self.paths):,} different keys to read, with nested ones, and most rows lack "
                f"most of them. The limit is {MOST_KEYS:,}. Name only the columns that you need, with --keep-columns "
                "or --feature-columns."
            )
