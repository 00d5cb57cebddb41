"""Passes with no cluster, so that a method can run unchanged on a small sample, inside one task."""

from collections.abc import Callable, Sequence
from typing import Any

from softcount.engine.tree import PartialSums
from softcount.engine.watcher import Watcher


class Here:
    """Has a `Cluster`'s methods, but runs each pass in the caller's thread and holds each layer as a list."""

    watcher = Watcher()

    def send(self, name: str, values: Sequence[object]) -> list[Any]:
        return list(values)

    def collect(self, name: str, function: Callable[..., object], sources: Sequence[Any], count: int) -> list[Any]:
        return [function(number, *(layer[number] for layer in sources)) for number in range(count)]

    start = collect

    def total(self, name: str, function: Callable[..., object], sources: Sequence[Any], count: int) -> Any:
        sums = PartialSums(count)
        for number in range(count):
            sums.add(number, function(number, *(layer[number] for layer in sources)))
        return sums.nodes[0, count]
