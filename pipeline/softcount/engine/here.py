"""Passes with no cluster, so that a method can run unchanged on a small sample, inside one task."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from softcount.engine.tree import tree_sum
from softcount.engine.watcher import Watcher


class Here:
    """Has a `Cluster`'s methods, but runs each pass in the caller's process and holds each layer as a list."""

    watcher = Watcher()

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads

    def reaches(self, url: str) -> bool:
        return True

    def send(self, name: str, values: Sequence[object]) -> list[Any]:
        return list(values)

    def start(self, name: str, function: Callable[..., object], sources: Sequence[Any], count: int) -> list[Any]:
        return list(self.results(name, function, sources, count))

    def results(self, name: str, function: Callable[..., object], sources: Sequence[Any], count: int) -> Iterator[Any]:
        if self.threads == 1:
            yield from map(function, range(count), *sources)
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                yield from pool.map(function, range(count), *sources)

    def total(self, name: str, function: Callable[..., object], sources: Sequence[Any], count: int) -> Any:
        return tree_sum(self.results(name, function, sources, count))
