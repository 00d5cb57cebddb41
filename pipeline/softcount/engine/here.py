"""Passes with no cluster, so that a method can run unchanged on a small sample, inside one task."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from softcount.engine.watcher import Watcher


class Here:
    """Has a `Cluster`'s methods, but runs each pass in the caller's thread and holds values in place of futures."""

    watcher = Watcher()

    def send(self, name: str, values: Sequence[object]) -> list[Any]:
        return list(values)

    def collect(self, name: str, function: Callable[..., object], sources: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [function(number, *values) for number, values in enumerate(sources)]

    start = collect

    def total(self, name: str, function: Callable[..., object], sources: Sequence[tuple[Any, ...]]) -> Any:
        return reduce(operator.add, self.collect(name, function, sources))
