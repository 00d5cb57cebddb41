"""Which of the cluster's workers take part in a run. It leaves out the unfit and the silent, and takes on newcomers."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client

from softcount.engine import dask_internals
from softcount.engine.checks import Check, Examiner, Fault, scheduler_fault
from softcount.engine.line import Line, Lost
from softcount.engine.members import Member, membership
from softcount.engine.relay.serving import Relayed
from softcount.engine.watcher import Watcher
from softcount.engine.worker.depot import Depot
from softcount.errors import Disconnected, RunError

T = TypeVar("T")

POLL_SECONDS = 0.2
PATIENCE = 60.0  # seconds of silence before a worker is left, and without a worker before a run gives up
SCHEDULER_SECONDS = 40.0  # the least that the scheduler is given to answer
MISSED_HEARTBEATS = 4  # the least silence that counts, however short the patience
FAILED_OPENINGS = 3  # heartbeats after which a depot could not be opened, before the worker counts as unfit
DRAIN_SECONDS = 2.0  # how long a run that ends waits for the shards that are running

RESUME = "The same command resumes the run."


@dataclass
class Candidate:
    """A worker that the scheduler lists."""

    address: str
    listing: dask_internals.Listing
    silence: float = 0.0  # seconds since the scheduler last heard from it
    service: asyncio.Task[None] | None = None  # checks it and keeps it a member, unless it is silent
    fault: Fault | None = None
    member: Member | None = None

    @property
    def is_undecided(self) -> bool:
        return bool(self.service) and not self.fault and not self.member


class Roster:
    """Keeps track of the workers in the background, on the client's event loop.

    A `foreign` cluster is any but the embedded one. Each of its workers is checked before it is given work.
    """

    def __init__(self, client: Client, watcher: Watcher, foreign: bool = False, patience: float = PATIENCE) -> None:
        self.client, self.watcher, self.foreign, self.patience = client, watcher, foreign, patience
        self._candidates: dict[str, Candidate] = {}
        self._background: set[asyncio.Task[None]] = set()
        self._notes: deque[str] = deque()  # for the watcher, which only the caller's thread may use
        self._examiner = Examiner(client, (), self._notes)
        self._error: BaseException | None = None  # which has stopped the background's work
        self._last_polled = self._last_had_workers = time.monotonic()

    # In the caller's thread

    def check_scheduler(self) -> None:
        if self.foreign and (fault := self.ask(lambda: scheduler_fault(self.client, self._address))):
            raise RunError(fault.message)

    @contextmanager
    def employing(self, seconds: float, checks: Sequence[Check] = ()) -> Iterator["Roster"]:
        """Wait up to `seconds` for the first worker, and take on all that are fit. Passes run within the block."""
        self._examiner = Examiner(self.client, checks, self._notes)
        if not self.ask(self._listings):
            self._await_first_worker(seconds)
        try:
            self.wait(self.start(self._take_on_the_first()))
            self.confirm()
            yield self
        finally:
            wait([self.start(self._dismiss())], 2 * DRAIN_SECONDS)

    def threads(self) -> list[int]:
        """The number of threads of each worker that takes part."""
        return [member.threads for member in self.members]

    @property
    def has_left_out_any(self) -> bool:
        return any(not candidate.member for candidate in list(self._candidates.values()))

    def memory(self) -> tuple[float, float]:
        """The bytes that this process may use, and the highest of the workers' limits."""
        limits = [candidate.listing.memory for candidate in list(self._candidates.values())]
        return dask_internals.usable_memory(), max(limits, default=float("inf"))

    def ask(self, question: Callable[[], Awaitable[T]]) -> T:
        """Await a request to the scheduler. Raise `Disconnected` if it gets no answer."""
        return self.wait(self.start(self._ask(question)))

    def start(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return dask_internals.start_on_event_loop(self.client, coroutine)

    def wait(self, future: Future[T], meanwhile: Callable[[], None] = lambda: None) -> T:
        """Wait for the event loop, so that the job can still be cancelled. If it is, the future is cancelled too."""
        self._last_had_workers = time.monotonic()  # the client's own work between passes does not count
        try:
            while wait([future], POLL_SECONDS).not_done:
                self.watcher.check()
                if self._error:
                    raise self._error
                meanwhile()
            return future.result()
        finally:
            future.cancel()

    def confirm(self) -> None:
        """Pass on the news of workers that were left out. Raise if none has been able to work for too long."""
        while self._notes:
            self.watcher.note(self._notes.popleft())
        candidates = list(self._candidates.values())
        statuses = {one.listing.status for one in candidates if one.member}
        if "running" in statuses:
            self._last_had_workers = time.monotonic()
        elif time.monotonic() - self._last_had_workers > self.patience:
            if "paused" in statuses:
                raise RunError(f"Every worker is out of memory. Give them more, or fewer threads each. {RESUME}")
            if faults := [one.fault.message for one in candidates if one.fault]:
                raise RunError(f"No fit worker is left. {faults[0]} {RESUME}")
            if candidates:
                raise RunError(f"No worker has answered for {self.patience:g} s. Restart them. {RESUME}")
            raise RunError(f"The scheduler has had no workers for {self.patience:g} s. Start some. {RESUME}")

    def _await_first_worker(self, seconds: float) -> None:
        # An adaptive cluster starts a worker only once a task is waiting for one.
        waiting = self.client.submit(int, key=f"start-{uuid4().hex}")
        try:
            if self._worker_comes_within(seconds):
                return
            if not self.ask(lambda: self.client.run_on_scheduler(dask_internals.is_adaptive)):
                raise RunError(
                    f"The scheduler at {self._address} has no workers. Start some with `dask worker {self._address}`; "
                    "or, if they are on their way, raise start-seconds in a cluster file."
                )
            if not self._worker_comes_within(self.patience):
                raise RunError(
                    f"The adaptive cluster at {self._address} has started no worker in {seconds + self.patience:g} s. "
                    "See its logs; or, if workers take longer than that, raise start-seconds in a cluster file."
                )
        finally:
            waiting.release()

    def _worker_comes_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self.ask(self._listings):
            if time.monotonic() > deadline:
                return False
            self.watcher.check()
            time.sleep(POLL_SECONDS)
        return True

    # On the event loop

    @property
    def members(self) -> list[Member]:
        """The workers that take part now, always in the same order."""
        members = [candidate.member for _, candidate in sorted(self._candidates.items())]
        return [member for member in members if member and member.is_open]

    def leave(self, lost: Lost) -> None:
        """Leave a member that another could not reach. It is taken on afresh if the scheduler still lists it."""
        for member in self.members:
            if member.contact.depot in lost.args:
                member.cut()

    def tell(self, method: Callable[..., Awaitable[None]], *arguments: object) -> None:
        """Call a method of every member's depot, without waiting."""
        for member in self.members:
            self._in_background(member.call(method, *arguments))

    def _in_background(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            self._background.discard(task)
            if not task.cancelled() and not isinstance(task.exception(), Lost):
                self._error = self._error or task.exception()

        task = asyncio.create_task(coroutine)
        task.add_done_callback(ended)
        self._background.add(task)
        return task

    async def _take_on_the_first(self) -> None:
        await self._poll()
        first = list(self._candidates.values())
        self._in_background(self._keep_polling())
        while any(candidate.is_undecided for candidate in first):
            await asyncio.sleep(POLL_SECONDS / 100)
        if not self.members and (faults := [candidate.fault for candidate in first if candidate.fault]):
            raise RunError(faults[0].message)

    async def _keep_polling(self) -> None:
        while True:  # The list grows with the cluster, and changes only with a heartbeat.
            await asyncio.sleep(dask_internals.heartbeat_seconds(len(self._candidates)) / 2)
            await self._poll()

    async def _poll(self) -> None:
        listings = await self._ask(self._listings)
        heartbeat = dask_internals.heartbeat_seconds(len(listings))
        # A long gap means that this process was stopped or busy, which says nothing about the workers.
        elapsed = min(time.monotonic() - self._last_polled, heartbeat)
        self._last_polled = time.monotonic()
        patience = max(self.patience, MISSED_HEARTBEATS * heartbeat)
        for address in self._candidates.keys() - listings.keys():
            _end_service(self._candidates.pop(address))
        for address, listing in listings.items():
            candidate = self._candidates.setdefault(address, Candidate(address, listing))
            candidate.silence = candidate.silence + elapsed if listing.last_heard == candidate.listing.last_heard else 0
            candidate.listing = listing
            if candidate.silence <= patience and not candidate.service:
                candidate.service = self._in_background(self._serve(candidate))
            elif candidate.silence > patience and candidate.service and not candidate.fault:
                self._notes.append(f"Worker {address} has been silent for {patience:g} s. The job goes on without it.")
                _end_service(candidate)

    async def _serve(self, candidate: Candidate) -> None:
        verdict = await self._examiner.examine(candidate.address) if self.foreign else Relayed()
        if isinstance(verdict, Fault):
            if candidate.address in await self._ask(self._listings):  # it did not merely die during its checks
                candidate.fault = verdict
                self._notes.append(f"{verdict.message} The job goes on without it.")
                return
            self._candidates.pop(candidate.address)
            candidate.service = None
            return
        failures: set[float] = set()  # by heartbeat, so that a worker which is only dead or cut off has just one
        while True:
            try:
                async with membership(self.client, candidate.address, candidate.listing.threads, verdict) as member:
                    candidate.member = member
                    failures.clear()
                    try:
                        await asyncio.wait([member.ended])
                    finally:
                        candidate.member = None
                        self.tell(Depot.forget, member.contact)
            except Lost as lost:
                failures.add(candidate.listing.last_heard)
                if len(failures) >= FAILED_OPENINGS:
                    candidate.fault = Fault(f"Worker {candidate.address} cannot run softcount: {lost.__cause__!r}.")
                    self._notes.append(f"{candidate.fault.message} The job goes on without it.")
                    return
            await asyncio.sleep(POLL_SECONDS)

    async def _dismiss(self) -> None:
        """Close the depots and wait briefly for their running shards, so that none writes after the clean-up."""
        lines = [Line(member.contact, member.transport) for member in self.members]  # the members' own are cut below
        self._candidates = {}
        for task in self._background:
            task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                closing = [line.call(Depot.close) for line in lines]
                await asyncio.gather(*closing, *self._background, return_exceptions=True)

    async def _ask(self, question: Callable[[], Awaitable[T]]) -> T:
        address = self._address
        # A task of its own, because a client that loses its scheduler cancels its requests.
        asking = asyncio.ensure_future(question())
        try:
            await asyncio.wait([asking], timeout=max(self.patience, SCHEDULER_SECONDS))
        finally:
            asking.cancel()
        if not asking.done() or asking.cancelled() or isinstance(asking.exception(), OSError):
            raise Disconnected(f"The scheduler at {address} has stopped answering. {RESUME}")
        return asking.result()

    async def _listings(self) -> dict[str, dask_internals.Listing]:
        """The workers that can be given work: not those that are starting, or being retired."""
        self._require_connection()
        listings = await dask_internals.worker_listings(self.client)
        return {address: one for address, one in listings.items() if one.status in ("running", "paused")}

    @property
    def _address(self) -> str:
        return self._require_connection()

    def _require_connection(self) -> str:
        """Return the scheduler's address, or raise if the client has lost its connection."""
        address = dask_internals.scheduler_address(self.client)
        if address is None:
            raise Disconnected(f"The connection to the scheduler was lost. {RESUME}")
        return address


def _end_service(candidate: Candidate) -> None:
    if candidate.service:
        candidate.service.cancel()
    candidate.service = None
