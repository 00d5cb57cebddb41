"""Turning a pass into Dask tasks, and waiting for them."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any
from uuid import uuid4

import dask.config
from dask.delayed import delayed
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, KilledWorker, wait
from distributed.client import FutureCancelledError

from softcount.engine.parcel import Parcel, add, call, pack, unpack, wrap
from softcount.engine.watcher import Watcher
from softcount.errors import RunError

FAN_IN = 8
POLL_SECONDS = 0.2
NO_WORKER_SECONDS = 60

Graph = dict[Any, Task]
Sources = Sequence[tuple[Future[Parcel], ...]]
"""For each shard, the values that its task reads."""


class Cluster:
    """A Dask client at work on one run."""

    def __init__(self, client: Client, watcher: Watcher) -> None:
        self.client = client
        self.watcher = watcher
        self._run = uuid4().hex
        self._passes = count()

    def send(self, name: str, values: Sequence[object]) -> list[Future[Parcel]]:
        """Put each value on a worker. Unlike scattered data, it comes back if the worker is lost."""
        stem = self._stem(name)
        graph: Graph = {
            (stem, number): Task((stem, number), unpack, packed, len(packed))
            for number, packed in enumerate(map(pack, values))
        }
        return self._submit(graph, list(graph))

    def partitions(self, frame: Any) -> list[Future[Parcel]]:
        """Compute each partition of a Dask frame on a worker."""
        return list(self.client.compute([delayed(wrap)(part) for part in frame.to_delayed()]))

    def start(self, name: str, function: Callable[..., object], sources: Sources) -> list[Future[Parcel]]:
        """Start `function(shard number, *sources)` on every shard."""
        return self._submit(*self._map(name, function, sources))

    def collect(self, name: str, function: Callable[..., object], sources: Sources) -> list[Any]:
        """Each shard's result, in order."""
        futures = self.start(name, function, sources)
        return self._results(name, futures, list(futures))

    def total(self, name: str, function: Callable[..., object], sources: Sources) -> Any:
        """The shards' results, added up a tree whose shape depends on their number alone."""
        graph, leaves = self._map(name, function, sources)
        level = leaves
        while len(level) > 1:
            stem = self._stem("sum")
            groups = {(stem, at): level[at : at + FAN_IN] for at in range(0, len(level), FAN_IN)}
            graph |= {key: Task(key, add, *map(TaskRef, group)) for key, group in groups.items()}
            level = list(groups)
        pending = self._submit(graph, leaves + level)
        return self._results(name, [pending.pop()], pending)[0]

    def _stem(self, name: str) -> str:
        """The dashboard shows the name. The rest is unique, because Dask answers a live key with its old result."""
        return f"{name}-{next(self._passes)}-{self._run}"

    def _map(self, name: str, function: Callable[..., object], sources: Sources) -> tuple[Graph, list[Any]]:
        # The function holds the model, so it is a task of its own and travels once to each worker. It claims no
        # size, or a large model would draw tasks away from their shards.
        model, stem = self._stem("model"), self._stem(name)
        graph: Graph = {
            (stem, number): Task((stem, number), call, TaskRef(model), number, *futures)
            for number, futures in enumerate(sources)
        }
        return graph | {model: Task(model, unpack, pack(function), 0)}, list(graph)

    def _submit(self, graph: Graph, keys: list[Any]) -> list[Future[Parcel]]:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return list(self.client.get(graph, keys, sync=False))

    def _results(self, name: str, results: list[Future[Parcel]], pending: list[Future[Parcel]]) -> list[Any]:
        """Wait for `results`, letting go of each of `pending` as it finishes so that its memory is freed."""
        total, staffed = len(pending), time.monotonic()
        with _cluster_faults(), self.client.as_current():
            while not _finished(results):
                pending[:] = [future for future in pending if not future.done()]
                self.watcher.tasks(name, total - len(pending), total)
                if self.client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > NO_WORKER_SECONDS:
                    raise RunError("The scheduler has no workers. Start some, and run the same command again.")
            self.watcher.tasks(name, total, total)
            return [parcel.value for parcel in self.client.gather(results)]


def _finished(futures: list[Future[Parcel]]) -> bool:
    try:
        wait(futures, timeout=POLL_SECONDS)
    except TimeoutError:
        return any(future.status == "error" for future in futures)
    return True


@contextmanager
def _cluster_faults() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, FutureCancelledError) as error:
        raise RunError(f"The cluster failed: {error} The same command resumes the run.") from error
