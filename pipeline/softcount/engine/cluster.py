"""Submitting a run's passes to Dask, and waiting for them."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from itertools import count as count_from
from typing import Any
from weakref import WeakSet

import dask.config
from distributed import Future, KilledWorker, span

from softcount.engine import dask_internals, graphs, tasks
from softcount.engine.block import Key
from softcount.engine.graphs import GraphLayout, Layer, TaskGraph
from softcount.engine.scheduler import POLL_SECONDS, RESUME
from softcount.engine.watcher import ForwardingWatcher
from softcount.engine.workers import Workers
from softcount.errors import Disconnected, RunError

DRAIN_SECONDS = 2.0  # how long a run that ends waits for the shards that are running


class RoundTags(ForwardingWatcher):
    """Records the current loop and round, so that the dashboard can group each pass under them."""

    tags: tuple[str, ...] = ()

    def rounds(self, name: str, done: int, total: int) -> None:
        self.tags = (name, f"round {done + 1}") if done < total else ()
        super().rounds(name, done, total)


@dataclass(eq=False)
class PassProgress:
    """A pass that is under way. It lets go of each task that has ended, so that Dask can free the result."""

    layout: GraphLayout
    running: list[Future[Any]]

    def shards_done(self) -> int:
        self.running = [future for future in self.running if not future.done()]
        return max(self.layout.count - len(self.running) * self.layout.block_size, 0)


class Cluster:
    """Runs the passes of one run.

    A pass calls `function(shard number, *its value in each source)` for each of the first `count` shards.
    """

    def __init__(self, workers: Workers) -> None:
        self.workers, self.client, self.watcher = workers, workers.link.client, RoundTags(workers.link.watcher)
        self._serials = count_from()
        self._futures: WeakSet[Future[Any]] = WeakSet()
        self._caching: list[PassProgress] = []  # in the order of their start
        self._is_closed = False

    def reaches(self, url: str) -> bool:
        """Whether the workers can open this file or folder."""
        return self.workers.unreached.isdisjoint(accumulate(url.split("/"), "{}/{}".format))  # nor a folder above it

    def send(self, name: str, values: Sequence[object]) -> Layer:
        layout = self._layout(name, len(values))
        graph = graphs.sending(layout, values)
        return Layer(self._submit(graph, list(graph)), layout.block_size)

    def partitions(self, frame: Any) -> Layer:
        """Begin to compute a Dask frame."""
        partitions = self.client.compute(frame.to_delayed(), resources=self.workers.resources)
        layout = replace(self._layout("frame", len(partitions)), block_size=1)
        return self._cache(layout, graphs.adopting(layout, partitions))

    def start(self, name: str, function: Callable[..., object], sources: Sequence[Layer], count: int) -> Layer:
        """Begin to make a layer of the results, and return at once."""
        layout = self._layout(name, count, sources)
        return self._cache(layout, graphs.mapping(layout, tasks.keep, function, sources))

    def results(
        self, name: str, function: Callable[..., object], sources: Sequence[Layer], count: int
    ) -> Iterator[Any]:
        """Each shard's result, in order. A block's results are fetched once it is done, and then freed."""
        layout = self._layout(name, count, sources)
        graph = graphs.mapping(layout, tasks.hand_back, function, sources)
        blocks = deque(self._submit(graph, [one.key for one in layout.assignments]))
        progress = PassProgress(layout, list(blocks))
        while blocks:
            yield from self._wait(blocks.popleft(), progress)
        self.watcher.tasks(name, count, count)

    def total(self, name: str, function: Callable[..., object], sources: Sequence[Layer], count: int) -> Any:
        """Add up the shards' results. The order of the additions depends only on the number of shards."""
        layout = self._layout(name, count, sources)
        graph, root = graphs.summing(layout, graphs.mapping(layout, tasks.add_shards, function, sources))
        progress = PassProgress(layout, self._submit(graph, [*(one.key for one in layout.assignments), root]))
        total = self._wait(progress.running.pop(), progress)
        self.watcher.tasks(name, count, count)
        return total

    def close(self) -> None:
        """Free the run's results and cancel its tasks. Wait briefly for them, so that none writes after a clean-up."""
        wait([self.workers.link.start(self._close())], 2 * DRAIN_SECONDS)

    def _layout(self, name: str, count: int, sources: Sequence[Layer] = ()) -> GraphLayout:
        fit = self.workers.fit.values()
        least_memory = min((worker.memory for worker in fit), default=0)
        size = graphs.block_size(count, sum(worker.threads for worker in fit), least_memory, sources)
        room = self.workers.room() / max(count, 1)
        return GraphLayout(name, f"{next(self._serials)}-{self.workers.run}", count, size, room)

    def _cache(self, layout: GraphLayout, graph: TaskGraph) -> Layer:
        blocks = self._submit(graph, [one.key for one in layout.assignments])
        self._caching.append(PassProgress(layout, blocks))
        return Layer(blocks, layout.block_size)

    def _submit(self, graph: TaskGraph, keys: list[Key]) -> list[Future[Any]]:
        # On the event loop, where neither an interruption of the job nor `close` can come in the middle.
        async def submit() -> list[Future[Any]]:
            if self._is_closed:
                raise CancelledError
            with span("softcount", *tags), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
                futures = list(self.client.get(graph, keys, resources=self.workers.resources, sync=False))
            self._futures.update(futures)
            return futures

        tags = self.watcher.tags
        with _faults_explained():
            return self.workers.link.wait(self.workers.link.start(submit()))

    def _wait(self, future: Future[Any], progress: PassProgress) -> Any:
        """Fetch a result of this pass. Until the layers that were begun before it are made, the progress is theirs."""

        def unfinished() -> list[PassProgress]:
            self._caching = [one for one in self._caching if one.shards_done() < one.layout.count]
            return self._caching

        def report() -> None:
            progress.shards_done()
            current = [*unfinished(), progress][0]
            self.watcher.tasks(current.layout.name, current.shards_done(), current.layout.count)
            self.workers.confirm()

        self.workers.restart_patience()
        with _faults_explained():
            fetching = self.workers.link.start(self.client.gather(future, asynchronous=True))
            packed = self.workers.link.wait(fetching, report)
        unfinished()
        self.workers.confirm()
        return packed.unpacked()

    async def _close(self) -> None:
        self._is_closed, futures = True, list(self._futures)
        is_busy = not all(future.done() for future in futures)
        for future in futures:  # `Client.cancel` would cut the client off, if a task between two futures has none.
            future.release()
        with suppress(Exception):  # The scheduler has gone, or a worker does not answer.
            async with asyncio.timeout(DRAIN_SECONDS):
                while is_busy:
                    await asyncio.sleep(POLL_SECONDS / 4)
                    answers = await self.client.run(
                        dask_internals.is_running, self.workers.run, workers=list(self.workers.fit), on_error="ignore"
                    )
                    is_busy = any(answers.values())


@contextmanager
def _faults_explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise RunError(
            f"Workers keep dying, last {error.last_worker.address}. They may be short of memory: see their logs. "
            f"{RESUME}"
        ) from error
    except (CancelledError, *dask_internals.CONNECTION_ERRORS) as error:
        raise Disconnected(f"The scheduler was lost, or has dropped the run's tasks. {RESUME}") from error
