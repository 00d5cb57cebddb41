"""Starting a run's passes, waiting for them, and freeing the layers that they leave."""

import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from functools import partial
from itertools import count as count_from
from typing import Any
from uuid import uuid4

from distributed import span

from softcount.engine import dask_internals
from softcount.engine.frames import compute_partitions, fetch_partition
from softcount.engine.layers import Handle, Layer
from softcount.engine.messages import Kind, Recipe
from softcount.engine.parcel import Packed
from softcount.engine.passes import Pass
from softcount.engine.roster import RESUME, Roster
from softcount.engine.watcher import ForwardingWatcher
from softcount.engine.worker.depot import Depot
from softcount.errors import Disconnected


class Stage(ForwardingWatcher):
    """Records the current loop and round, so that the dashboard can group each pass under them."""

    tags: tuple[str, ...] = ()

    def rounds(self, name: str, done: int, total: int) -> None:
        self.tags = (name, f"round {done + 1}") if done < total else ()
        super().rounds(name, done, total)


class Cluster:
    """Runs the passes of one run on the roster's workers.

    A pass calls `function(shard number, *its value in each source)` for each of the first `count` shards.
    """

    def __init__(self, roster: Roster) -> None:
        self.roster, self.client, self.watcher = roster, roster.client, Stage(roster.watcher)
        self._run, self._serials = uuid4().hex, count_from()
        self._unfinished: set[Future[Any]] = set()
        self._frames: list[object] = []  # the futures that keep their partitions alive

    def send(self, name: str, values: Sequence[object]) -> Handle:
        """Make a layer of these values. The client keeps them, and sends each to the worker that needs it."""
        return self._handle(Layer(self._key(name), values=list(map(Packed.of, values))))

    def partitions(self, frame: Any) -> list[Callable[[], Any]]:
        """For each partition of a Dask frame, the function with which a task gets it."""
        futures = compute_partitions(self.roster, frame)
        self._frames.append(futures)
        return [partial(fetch_partition, str(future.key)) for future in futures]

    def start(self, name: str, function: Callable[..., object], sources: Sequence[Handle], count: int) -> Handle:
        """Begin to make a layer of the results, and return at once."""
        return self._handle(self._begin(name, "cache", function, sources, count).layer)

    def collect(self, name: str, function: Callable[..., object], sources: Sequence[Handle], count: int) -> list[Any]:
        """Each shard's result, in order."""
        results = self._wait(self._begin(name, "gather", function, sources, count))
        return [results.pop().unpacked() for _ in range(count)][::-1]  # each pickle is freed once it is read

    def total(self, name: str, function: Callable[..., object], sources: Sequence[Handle], count: int) -> Any:
        """Add up the shards' results. The order of the additions depends only on the number of shards."""
        return self._wait(self._begin(name, "sum", function, sources, count)).unpacked()

    def close(self) -> None:
        """Stop the passes that have not finished."""
        for outcome in list(self._unfinished):
            outcome.cancel()
        self._frames.clear()

    def _key(self, name: str) -> str:
        """A unique prefix for task keys, as Dask answers a reused key with its old result. Dashboards show `name`."""
        return f"{name}-{next(self._serials)}-{self._run}"

    def _begin(
        self, name: str, kind: Kind, function: Callable[..., object], sources: Sequence[Handle], count: int
    ) -> Pass:
        layers = tuple(source.layer for source in sources)
        recipe = Packed.of(Recipe(function, tuple(layer.key for layer in layers)))
        work = Pass(self.roster, name, kind, Layer(self._key(name), recipe=recipe, sources=layers), count)
        if kind == "cache":
            work.layer.maker = work
        for layer in layers:
            layer.readers.add(work)
        with span("softcount", *self.watcher.tags):  # the coroutine takes this context with it
            work.outcome = self.roster.start(work.run())
        self._unfinished.add(work.outcome)
        # A weak reference, so that a finished pass and its model are freed without the garbage collector.
        work.outcome.add_done_callback(partial(self._ended, weakref.ref(work)))
        return work

    def _wait(self, work: Pass) -> Any:
        """Wait for a pass. Until the layers that it reads are made, the progress shown is theirs."""
        awaited = [layer.maker for layer in work.layer.lineage() if layer.maker]

        def report() -> None:
            current = next((maker for maker in awaited if not maker.outcome.done()), work)
            self.watcher.tasks(current.name, len(current.finished), current.count)
            self.roster.confirm()

        try:
            result = self.roster.wait(work.outcome, report)
        except (CancelledError, *dask_internals.CONNECTION_ERRORS) as error:
            raise Disconnected(f"The scheduler was lost, or has dropped the run's tasks. {RESUME}") from error
        self.roster.confirm()
        self.watcher.tasks(work.name, work.count, work.count)
        return result

    def _handle(self, layer: Layer) -> Handle:
        def collected() -> None:
            layer.has_handle = False
            self._free_if_unwanted(layer)

        handle = Handle(layer)
        weakref.finalize(handle, dask_internals.call_on_event_loop, self.client, collected).atexit = False
        return handle

    def _ended(self, reference: weakref.ref[Pass], outcome: Future[Any]) -> None:
        self._unfinished.discard(outcome)
        if work := reference():
            dask_internals.call_on_event_loop(self.client, self._let_go, work)

    def _let_go(self, work: Pass) -> None:
        if not work.outcome.cancelled() and not work.outcome.exception():
            work.layer.maker = None
        for layer in set(work.layer.sources):
            layer.readers.discard(work)
            self._free_if_unwanted(layer)

    def _free_if_unwanted(self, layer: Layer) -> None:
        if not layer.is_wanted:
            if layer.maker:
                layer.maker.outcome.cancel()
            layer.holders.clear()
            self.roster.tell(Depot.drop, layer.key)
