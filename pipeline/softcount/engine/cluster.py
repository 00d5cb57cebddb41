"""Turning a pass into Dask tasks, and waiting for them."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import dask.config
from dask.delayed import delayed
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, KilledWorker, span
from distributed.client import ClosedClientError, FutureCancelledError
from distributed.comm.core import CommClosedError

from softcount.engine.parcel import Parcel, add, call, pack, unpack, wrap
from softcount.engine.roster import POLL_SECONDS, RESUME, Roster
from softcount.engine.watcher import Relay, Watcher
from softcount.errors import RunError

FAN_IN = 8
DRAIN_SECONDS = 10

Graph = dict[Any, Task]
Sources = Sequence[tuple[Future[Parcel], ...]]
"""For each shard, the values that its task reads."""


class Stage(Relay):
    """Knows the current loop and round, under which the dashboard groups a pass."""

    tags: tuple[str, ...] = ()

    def rounds(self, name: str, done: int, total: int) -> None:
        self.tags = (name, f"round {done + 1}") if done < total else ()
        super().rounds(name, done, total)


class Cluster:
    """A Dask client at work on one run."""

    def __init__(self, client: Client, watcher: Watcher, roster: Roster | None = None) -> None:
        self.client = client
        self.watcher = Stage(watcher)
        self.roster = roster or Roster(client)
        self._run = uuid4().hex
        self._passes = count()
        self._live: WeakSet[Future[Parcel]] = WeakSet()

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

    def abandon(self) -> None:
        """Cancel what is left of a failed run and let its running tasks end, lest they write after it has tidied up."""
        deadline = time.monotonic() + DRAIN_SECONDS
        with suppress(OSError):
            if self.client.status == "running":
                self.client.sync(self.client.cancel, list(self._live), callback_timeout=DRAIN_SECONDS)
            while self.client.status == "running" and (left := deadline - time.monotonic()) > 0:
                if not any(self.client.run(_busy, self._run, on_error="ignore", callback_timeout=left).values()):
                    break
                time.sleep(POLL_SECONDS / 4)

    def _stem(self, name: str) -> str:
        """The dashboard shows the name. The rest is unique, because Dask answers a live key with its old result."""
        return f"{name}-{next(self._passes)}-{self._run}"

    def _map(self, name: str, function: Callable[..., object], sources: Sources) -> tuple[Graph, list[Any]]:
        # The function holds the model, so it is a task of its own and travels once to each worker. It claims no
        # size, or a large model would draw tasks away from their shards.
        model, stem = (self._stem("model"), 0), self._stem(name)
        graph: Graph = {
            (stem, number): Task((stem, number), call, TaskRef(model), number, *futures)
            for number, futures in enumerate(sources)
        }
        return graph | {model: Task(model, unpack, pack(function), 0)}, list(graph)

    def _submit(self, graph: Graph, keys: list[Any]) -> list[Future[Parcel]]:
        with (
            _cluster_faults(),
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}),
            span("softcount", *self.watcher.tags),
        ):
            futures = list(self.client.get(graph, keys, sync=False))
        self._live.update(futures)
        return futures

    def _results(self, name: str, results: list[Future[Parcel]], pending: list[Future[Parcel]]) -> list[Any]:
        """Wait for `results`, letting go of each of `pending` as it finishes so that its memory is freed."""
        total, loop = len(pending), self.client.loop.asyncio_loop  # type: ignore[union-attr]
        # A plain gather would block for good if the last worker died with a result on it.
        gathered = asyncio.run_coroutine_threadsafe(self.client.gather(results, asynchronous=True), loop)
        self.roster.reset()
        try:
            while wait([gathered], POLL_SECONDS).not_done:
                pending[:] = [future for future in pending if not future.done()]
                self.watcher.tasks(name, total - len(pending), total)
                self.roster.confirm()
            with _cluster_faults():
                parcels = gathered.result()
        finally:
            gathered.cancel()
        if self.roster.foreign:
            self.roster.confirm()
        self.watcher.tasks(name, total, total)
        return [parcel.value for parcel in parcels]


def _busy(run: str, dask_worker: Any) -> bool:
    return any(run in str(task.key) for task in dask_worker.state.executing)


@contextmanager
def _cluster_faults() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise RunError(
            f"Workers keep dying, last {error.last_worker.address}. They may be short of memory: see their logs. "
            f"{RESUME}"
        ) from error
    except (FutureCancelledError, ClosedClientError, CommClosedError) as error:
        raise RunError(f"The scheduler was lost, or has dropped the run's tasks. {RESUME}") from error
