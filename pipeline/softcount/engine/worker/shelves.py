"""The shards that a worker holds for one run."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, MutableMapping
from typing import Any

from softcount.engine.parcel import Parcel


class Shelves:
    """Values by layer and shard. They lie in Dask's own store, so they spill to disk under the worker's limits.

    That store is not safe for threads: call these methods on the worker's event loop.
    """

    def __init__(self, store: MutableMapping[Any, Any], depot: str) -> None:
        self._store, self._depot = store, depot
        self._held: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._dropped: set[str] = set()
        self._closed = False

    def find(self, layer: str, number: Hashable) -> Parcel | None:
        return self._store[self._depot, layer, number] if number in self._held[layer] else None

    def keep(self, layer: str, number: Hashable, parcel: Parcel) -> None:
        if not self._closed and layer not in self._dropped:
            self._store[self._depot, layer, number] = parcel
            self._held[layer].add(number)

    def remove(self, layer: str, numbers: Iterable[Hashable]) -> None:
        for number in self._held[layer].intersection(numbers):
            self._held[layer].remove(number)
            if (self._depot, layer, number) in self._store:  # a worker that is closing has emptied its store
                del self._store[self._depot, layer, number]

    def drop(self, layer: str) -> None:
        """Remove a layer for good, so that a shard which is still being computed is not kept either."""
        self._dropped.add(layer)
        self.remove(layer, self._held[layer])

    def close(self) -> None:
        self._closed = True
        for layer in self._held:
            self.drop(layer)
