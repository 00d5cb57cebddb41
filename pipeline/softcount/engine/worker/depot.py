"""All that one run has on one worker, and the calls that the client and other workers make to it."""

import asyncio
import pickle
from collections.abc import Callable, Coroutine, Hashable, Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from distributed import Client, Worker, get_worker

from softcount.engine import dask_internals
from softcount.engine.line import Contact, Line, Lost
from softcount.engine.messages import Order, Report
from softcount.engine.parcel import Failure, Packed, Parcel
from softcount.engine.relay.serving import Relayed
from softcount.engine.tree import Node, halves
from softcount.engine.worker.batch import PAUSE_SECONDS, Batch, limit_threads
from softcount.engine.worker.shelves import Shelves

T = TypeVar("T")

HOLD_SECONDS = 0.25  # between looks at whether the run still wants the depot
BLOCKS = "blocks"  # the layer of relayed files

Holders = Mapping[Node, tuple[Contact, str]]
"""The nodes of a sum's tree that have been computed, each with the depot and the batch that hold it."""

_depots: dict[str, "Depot"] = {}


class Depot:
    """Its coroutines run on the worker's event loop, and are called through a `Line`."""

    def __init__(self, name: str, relayed: Relayed, worker: Worker) -> None:
        self.name, self.relayed, self.shelves = name, relayed, Shelves(worker.data, name)
        self.batches: dict[str, Batch] = {}
        self.closed = asyncio.Event()
        self._worker, self.loop = worker, asyncio.get_running_loop()
        self._recipes: dict[str, Packed] = {}  # by pass, from their delivery until its batch begins
        self._lines: dict[Contact, Line] = {}
        self._stopped: list[Batch] = []  # those in which a shard may still be running
        self._block_locks: dict[Hashable, Lock] = {}

    def on_loop(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine for another thread, which must not be left waiting if the worker shuts down."""
        if self.loop.is_running():
            future = asyncio.run_coroutine_threadsafe(coroutine, self.loop)
            while self.loop.is_running():
                if wait([future], 1).done:
                    return future.result()
        coroutine.close()
        raise ConnectionError("The worker has closed.")

    def remembered(self, key: Hashable, fetch: Callable[[], bytes]) -> bytes:
        """A block of one of the client's files, which only the first thread to want it fetches."""
        with self._block_locks.setdefault(key, Lock()):
            if not (parcel := self.on_loop(self.find(BLOCKS, key))):
                parcel = Parcel.of(fetch())
                self.on_loop(self.keep(BLOCKS, key, parcel))
        return bytes(parcel.value)

    def is_short_of_memory(self) -> bool:
        return dask_internals.is_paused(self._worker)

    async def greet(self) -> None:
        """Do nothing, to show that the depot can be reached."""

    # A pass

    async def deliver(self, key: str, recipe: Packed, others: Sequence[Contact]) -> None:
        """Take a pass's recipe, which holds the model, and send it on to the others in two branches."""
        self._recipes[key] = recipe
        branches = [branch for branch in (others[::2], others[1::2]) if branch]
        await asyncio.gather(*(self._line(first).call(Depot.deliver, key, recipe, rest) for first, *rest in branches))

    async def begin(self, batch: str, order: Order) -> None:
        self.batches[batch] = Batch(self, order, self._recipes.pop(order.key, None))

    async def report(self, batch: str, spent: list[str]) -> Report:
        return await self.batches[batch].report(spent)

    async def answer(self, batch: str, question: int, answer: Any) -> None:
        if batch in self.batches:
            self.batches[batch].answer(question, answer)

    async def give_up(self, batch: str, share: float) -> list[int]:
        return self.batches[batch].give_up(share)

    async def total(self, node: Node, holders: Holders) -> Packed:
        """The sum of a node whose first shard was this worker's."""
        return await asyncio.to_thread(Packed.of, await self._total(node, holders))

    async def end(self, key: str) -> None:
        """Forget a pass, whether or not it has finished."""
        self._recipes.pop(key, None)
        for name in [name for name, batch in self.batches.items() if batch.order.key == key]:
            self._stop(name)

    # Shards

    async def find(self, layer: str, number: Hashable) -> Parcel | None:
        return self.shelves.find(layer, number)

    async def keep(self, layer: str, number: Hashable, parcel: Parcel) -> None:
        self.shelves.keep(layer, number, parcel)

    async def fetch(self, holder: Contact, layer: str, number: int) -> Packed | None:
        """Take a shard over from another worker. None if that one no longer has it, or is lost."""
        with suppress(Lost):
            return await self._line(holder).call(Depot.hand_over, layer, number)
        return None

    async def hand_over(self, layer: str, number: int) -> Packed | None:
        parcel = self.shelves.find(layer, number)
        self.shelves.remove(layer, [number])
        return await asyncio.to_thread(Packed.of, parcel.value) if parcel else None

    async def drop(self, layer: str) -> None:
        self.shelves.drop(layer)

    # The run

    async def forget(self, peer: Contact) -> None:
        """Stop waiting for a worker that the run has left."""
        self._line(peer).cut()

    async def close(self) -> None:
        """Free everything, and return once no shard is running."""
        _depots.pop(self.name, None)
        self.closed.set()
        for name in list(self.batches):
            self._stop(name)
        for line in self._lines.values():
            line.cut()
        self.shelves.close()
        while any(batch.running for batch in self._stopped) and not dask_internals.is_closing(self._worker):
            await asyncio.sleep(PAUSE_SECONDS)

    def _stop(self, name: str) -> None:
        batch = self.batches.pop(name)
        batch.stop()
        self._stopped = [one for one in (*self._stopped, batch) if one.running]

    def _line(self, peer: Contact) -> Line:
        if peer not in self._lines:
            self._lines[peer] = Line(peer, partial(send, self._worker))
        return self._lines[peer]

    async def _total(self, node: Node, holders: Holders) -> Any:
        """Each node is added up by the worker that has its first shard, so only right halves ever travel."""
        within = {(start, stop): at for (start, stop), at in holders.items() if node[0] <= start and stop <= node[1]}
        contact, batch = within[min(within)]
        if contact.depot != self.name:
            packed = await self._line(contact).call(Depot.total, node, within)
            return await asyncio.to_thread(packed.unpacked)
        if node in within:
            return self.batches[batch].sums.nodes[node]
        left, right = await asyncio.gather(*(self._total(half, within) for half in halves(node)))
        return await asyncio.to_thread(_added, left, right)


def open_depot(name: str, relayed: Relayed, dask_worker: Worker) -> None:
    _depots[name] = Depot(name, relayed, dask_worker)
    dask_internals.serve_requests(dask_worker, _reply)


async def hold(name: str, key: str) -> None:
    """A task that lasts as long as the depot, and uses no thread.

    The scheduler cancels it when the client goes, however that happens, and the depot is then freed. It also tells an
    adaptive cluster that the worker is in use, which Dask cannot see from shards that are no task's result.
    """
    worker = get_worker()
    dask_internals.give_back_thread(worker, key)
    if depot := _depots.get(name):
        try:
            while not depot.closed.is_set() and not dask_internals.is_cancelled(worker, key):
                with suppress(TimeoutError):
                    await asyncio.wait_for(depot.closed.wait(), HOLD_SECONDS)
        finally:
            await depot.close()


def take_turn(depot: str, batch: str) -> None:
    """The task that lends one of the worker's threads to a batch. It may start when the batch is already over."""
    if (found := _depots.get(depot)) and (work := found.batches.get(batch)):
        work.take_turn()


async def send(sender: Client | Worker, address: str, depot: str, request: bytes) -> bytes | None:
    """Take a request straight to a depot. The embedded cluster's is on this very event loop, and needs no socket."""
    if (found := _depots.get(depot)) and found.loop is asyncio.get_running_loop():
        return await _reply(depot, request)
    return await dask_internals.request(sender, address, depot, request)


async def _reply(depot: str, request: bytes) -> bytes | None:
    """Call a method of a depot. None tells the caller that the depot is lost."""
    if not (found := _depots.get(depot)):
        return None
    method: Callable[..., Coroutine[Any, Any, object]]
    method, args, kwargs = pickle.loads(request)
    try:
        reply = await method(found, *args, **kwargs)
    except Exception as error:
        reply = Failure.of(error)
    return pickle.dumps(reply) if depot in _depots or method is Depot.close else None


def _added(left: Any, right: Any) -> Any:
    limit_threads()
    return left + right
