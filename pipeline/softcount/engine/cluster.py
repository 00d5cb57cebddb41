"""Turning a pass into Dask tasks, and waiting for them."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import dask.config
from dask.delayed import delayed
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, KilledWorker, span

from softcount.engine import dask_internals
from softcount.engine.levelling import level
from softcount.engine.parcel import Packed, Parcel, add, call, unpack, wrap
from softcount.engine.roster import POLL_SECONDS, RESUME, Roster
from softcount.engine.watcher import ForwardingWatcher, Watcher
from softcount.errors import Disconnected, RunError

FAN_IN = 8  # results that one task of a sum adds up
DRAIN_SECONDS = 10  # how long a failed run waits for its running tasks to end

Graph = dict[Any, Task]
Sources = Sequence[tuple[Future[Parcel], ...]]
"""For each shard, the values that its task reads."""


class Stage(ForwardingWatcher):
    """Records the current loop and round, so that the dashboard can group each pass under them."""

    tags: tuple[str, ...] = ()

    def rounds(self, name: str, done: int, total: int) -> None:
        self.tags = (name, f"round {done + 1}") if done < total else ()
        super().rounds(name, done, total)


class Cluster:
    """Runs the passes of one run as tasks on a Dask client."""

    def __init__(self, client: Client, watcher: Watcher, roster: Roster | None = None) -> None:
        self.client = client
        self.watcher = Stage(watcher)
        self.roster = roster or Roster(client)
        self._run = uuid4().hex
        self._passes = count()
        self._live: WeakSet[Future[Parcel]] = WeakSet()
        self._cached: WeakSet[Future[Parcel]] = WeakSet()
        self._levelled: set[str] = set()  # the workers among which the cached shards are shared out

    def send(self, name: str, values: Sequence[object]) -> list[Future[Parcel]]:
        """Put each value on a worker. Unlike scattered data, it comes back if the worker is lost."""
        stem = self._stem(name)
        graph: Graph = {
            (stem, number): Task((stem, number), unpack, packed, len(packed.content))
            for number, packed in enumerate(map(Packed.of, values))
        }
        return self._submit(graph, list(graph))

    def partitions(self, frame: Any) -> list[Future[Parcel]]:
        """Compute each partition of a Dask frame on a worker."""
        return list(self.client.compute([delayed(wrap)(part) for part in frame.to_delayed()]))

    def start(self, name: str, function: Callable[..., object], sources: Sources) -> list[Future[Parcel]]:
        """Start `function(shard number, *sources)` on every shard."""
        futures = self._submit(*self._map(name, function, sources))
        self._cached.update(futures)
        self._levelled = set()
        return futures

    def collect(self, name: str, function: Callable[..., object], sources: Sources) -> list[Any]:
        """Each shard's result, in order."""
        futures = self._submit(*self._map(name, function, sources))
        return self._results(name, futures, list(futures))

    def total(self, name: str, function: Callable[..., object], sources: Sources) -> Any:
        """Add up the shards' results. The order of the additions depends only on the number of shards."""
        graph, leaves = self._map(name, function, sources)
        tier = leaves
        while len(tier) > 1:
            stem = self._stem("sum")
            groups = {(stem, at): tier[at : at + FAN_IN] for at in range(0, len(tier), FAN_IN)}
            graph |= {key: Task(key, add, *map(TaskRef, group)) for key, group in groups.items()}
            tier = list(groups)
        pending = self._submit(graph, leaves + tier)
        return self._results(name, [pending.pop()], pending)[0]

    def abandon(self) -> None:
        """Release a failed run's tasks and wait for the running ones, so that none writes after the clean-up."""
        deadline = time.monotonic() + DRAIN_SECONDS
        for future in list(self._live):
            future.release()
        with suppress(OSError, CancelledError):
            while dask_internals.is_connected(self.client) and (left := deadline - time.monotonic()) > 0:
                time.sleep(POLL_SECONDS / 4)
                busy = self.client.run(
                    dask_internals.has_unfinished_task, self._run, on_error="ignore", callback_timeout=left
                )
                if not any(busy.values()):
                    break

    def _stem(self, name: str) -> str:
        """A unique prefix for task keys, as Dask answers a reused key with its old result. Dashboards show `name`."""
        return f"{name}-{next(self._passes)}-{self._run}"

    def _map(self, name: str, function: Callable[..., object], sources: Sources) -> tuple[Graph, list[Any]]:
        # The function holds the model, so it is a task of its own and travels once to each worker. Its size is
        # given as 0, or Dask would run tasks where a large model is and not where their shards are.
        model, stem = (self._stem("model"), 0), self._stem(name)
        graph: Graph = {
            (stem, number): Task((stem, number), call, TaskRef(model), number, *futures)
            for number, futures in enumerate(sources)
        }
        return graph | {model: Task(model, unpack, Packed.of(function), 0)}, list(graph)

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
        total = len(pending)
        # A plain gather would block for good if the last worker died with a result on it.
        gathered = dask_internals.start_on_event_loop(self.client, self.client.gather(results, asynchronous=True))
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
        self._level(self.roster.confirm())
        self.watcher.tasks(name, total, total)
        return [parcel.value for parcel in parcels]

    def _level(self, workers: set[str]) -> None:
        """Between passes, share the shards out afresh if there are new shards or other workers."""
        if len(workers) > 1 and workers != self._levelled:
            keys = [future.key for future in self._cached]
            moved = self.roster.ask(lambda: self.client.run_on_scheduler(level, keys))
            self._levelled = set() if moved else workers


@contextmanager
def _cluster_faults() -> Iterator[None]:
    """Turn Dask's errors for dead workers and a lost scheduler into messages that say what to do."""
    try:
        yield
    except KilledWorker as error:
        address = dask_internals.dead_worker_address(error)
        raise RunError(
            f"Workers keep dying, last {address}. They may be short of memory: see their logs. {RESUME}"
        ) from error
    except (CancelledError, *dask_internals.CONNECTION_ERRORS) as error:
        raise Disconnected(f"The scheduler was lost, or has dropped the run's tasks. {RESUME}") from error
