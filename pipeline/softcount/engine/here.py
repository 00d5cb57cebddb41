"""Passes with no cluster, so that a method can run unchanged on a small sample, inside one task."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from softcount.engine.watcher import Watcher


class Here:
    """Stands in for a `Cluster`. Where that holds futures, this holds the values."""

    watcher = Watcher()

    def send(self, name: str, values: Sequence[object]) -> list[Any]:
        return list(values)

    def collect(self, name: str, function: Callable[..., object], sources: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [function(number, *values) for number, values in enumerate(sources)]

    start = collect

    def total(self, name: str, function: Callable[..., object], sources: Sequence[tuple[Any, ...]]) -> Any:
        return reduce(operator.add, self.collect(name, function, sources))
