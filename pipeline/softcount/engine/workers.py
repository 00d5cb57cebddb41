"""Which of the cluster's workers a run may use, and giving up when it has none. Dask would wait for ever.

A run's tasks need a Dask resource that is named after the run, and a worker is given it once it has passed the run's
checks. So an unfit worker gets no task, however late it joins. The embedded cluster needs none of that.
"""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from softcount.engine import dask_internals
from softcount.engine.checks import Check, Fault, left_to_the_client, worker_faults
from softcount.engine.scheduler import POLL_SECONDS, RESUME, SchedulerLink
from softcount.errors import RunError

MISSED_HEARTBEATS = 4  # the least silence that counts, however short the patience
MEMORY_SHARE = 0.05  # for one layer. A job has several, and tasks need room


@dataclass(eq=False)
class Candidate:
    """A worker that the scheduler lists."""

    address: str
    listing: dask_internals.WorkerListing
    silence: float = 0.0  # seconds since the scheduler last heard from it
    is_silent: bool = False
    is_fit: bool = False
    fault: Fault | None = None


class Workers:
    """Follows the scheduler's list of workers in the background, on the client's event loop."""

    def __init__(self, link: SchedulerLink, checks: Sequence[Check] = ()) -> None:
        self.link, self.run = link, uuid4().hex
        self.resources = {f"softcount-{self.run[:8]}": 1} if link.foreign else {}  # that each task needs
        self.unreached: frozenset[str] = frozenset()  # the client's files and folders that the workers do not see
        self._checks = list(checks)
        self._candidates: dict[str, Candidate] = {}
        self._notes: deque[str] = deque()  # for the watcher, which only the job's thread may use
        self._following: Future[None] = Future()
        self._last_listed = self._last_had_workers = time.monotonic()

    # In the job's thread

    @contextmanager
    def employed(self, seconds: float) -> Iterator["Workers"]:
        """Wait up to `seconds` for the first worker, and check all that are there. Passes run within the block."""
        if not self._one_comes_within(0):
            self._await_the_first(seconds)
        ready: Future[None] = Future()
        self._following = self.link.start(self._follow(ready))
        try:
            self.link.wait(ready, self._raise_if_stopped)
            self.confirm()
            yield self
        finally:
            self._following.cancel()

    @property
    def fit(self) -> dict[str, dask_internals.WorkerListing]:
        return {one.address: one.listing for one in list(self._candidates.values()) if one.is_fit}

    @property
    def has_left_out_any(self) -> bool:
        return len(self.fit) < len(self._candidates)

    def threads(self) -> list[int]:
        """The number of threads of each worker that takes part."""
        return [listing.threads for listing in self.fit.values()]

    def memory(self) -> tuple[float, float]:
        """The bytes that this process may use, and the highest of the workers' limits."""
        return dask_internals.usable_memory(), max((one.memory for one in self.fit.values()), default=float("inf"))

    def room(self) -> float:
        """The bytes of a layer that the workers keep in memory. A larger one goes to their disks."""
        return MEMORY_SHARE * sum(listing.memory for listing in self.fit.values())

    def confirm(self) -> None:
        """Pass on the news of workers that were left out. Raise if none has been able to work for too long."""
        self._raise_if_stopped()
        while self._notes:
            self.link.watcher.note(self._notes.popleft())
        candidates, patience = list(self._candidates.values()), self.link.patience
        statuses = {one.listing.status for one in candidates if one.is_fit and not one.is_silent}
        if "running" in statuses:
            self.restart_patience()
        elif time.monotonic() - self._last_had_workers > patience:
            if "paused" in statuses:
                raise RunError(f"Every worker is out of memory. Give them more, or fewer threads each. {RESUME}")
            if faults := [one.fault.message for one in candidates if one.fault]:
                raise RunError(f"No fit worker is left. {faults[0]} {RESUME}")
            if candidates:
                raise RunError(f"No worker has answered for {patience:g} s. Restart them. {RESUME}")
            raise RunError(f"The scheduler has had no workers for {patience:g} s. Start some. {RESUME}")

    def restart_patience(self) -> None:
        """Count the time without workers from now, since the client's own work between passes does not need them."""
        self._last_had_workers = time.monotonic()

    def _raise_if_stopped(self) -> None:
        if self._following.done():
            self._following.result()

    def _await_the_first(self, seconds: float) -> None:
        client, address, patience = self.link.client, self.link.address, self.link.patience
        # An adaptive cluster starts a worker only once a task is waiting for one.
        waiting = client.submit(int, key=f"start-{self.run}")
        try:
            if self._one_comes_within(seconds):
                return
            if not self.link.ask(lambda: client.run_on_scheduler(dask_internals.is_adaptive)):
                raise RunError(
                    f"The scheduler at {address} has no workers. Start some with `dask worker {address}`; "
                    "or, if they are on their way, raise start-seconds in a cluster file."
                )
            if not self._one_comes_within(patience):
                raise RunError(
                    f"The adaptive cluster at {address} has started no worker in {seconds + patience:g} s. "
                    "See its logs; or, if workers take longer than that, raise start-seconds in a cluster file."
                )
        finally:
            waiting.release()

    def _one_comes_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self.link.wait(self.link.start(self._list())):
            if time.monotonic() >= deadline:
                return False
            self.link.watcher.check()
            time.sleep(POLL_SECONDS)
        return True

    # On the event loop

    async def _follow(self, ready: Future[None]) -> None:
        """Check the workers that are there, set `ready`, and then check each newcomer."""
        first = asyncio.create_task(self._admit_the_first(list(self._candidates.values())))
        running, seen = {first}, set(self._candidates.values())
        try:
            while True:
                # The list grows with the cluster, and changes only with a heartbeat.
                pause = asyncio.create_task(asyncio.sleep(dask_internals.heartbeat_seconds(len(self._candidates))))
                done, running = await asyncio.wait({pause, *running}, return_when=asyncio.FIRST_COMPLETED)
                pause.cancel()
                running.discard(pause)
                for task in done:
                    task.result()
                if first in done:
                    ready.set_result(None)
                await self._list()
                if ready.done():
                    newcomers = [one for one in self._candidates.values() if one not in seen]
                    running |= {asyncio.create_task(self._admit(one)) for one in newcomers}
                    seen = set(self._candidates.values())
                if silent := self._give_up_the_silent():
                    running.add(asyncio.create_task(dask_internals.restart_workers(self.link.client, silent)))
        finally:
            for task in running:
                task.cancel()

    async def _list(self) -> bool:
        """Bring the candidates up to date, and say whether there are any."""
        listings = await self.link.answer(partial(dask_internals.worker_listings, self.link.client))
        heartbeat = dask_internals.heartbeat_seconds(len(listings))
        # A long gap means that this process was stopped or busy, which says nothing about the workers.
        elapsed = min(time.monotonic() - self._last_listed, 2 * heartbeat)
        self._last_listed = time.monotonic()
        candidates = {}
        for address, listing in listings.items():
            one = self._candidates.get(address)
            if one is None or one.listing.folder != listing.folder:
                one = Candidate(address, listing)
            candidates[address] = one
            one.silence = one.silence + elapsed if listing.last_heard == one.listing.last_heard else 0
            one.is_silent = one.silence > max(self.link.patience, MISSED_HEARTBEATS * heartbeat)
            one.listing = listing
        self._candidates = candidates
        return bool(candidates)

    def _give_up_the_silent(self) -> list[str]:
        """The workers that hold the run up, provided that some other could take their place."""
        fit = [one for one in self._candidates.values() if one.is_fit]
        silent = [one for one in fit if one.is_silent]
        if len(silent) == len(fit):
            return []
        for one in silent:
            self._leave_out(one, Fault(f"Worker {one.address} has been silent for {self.link.patience:g} s."))
        return [one.address for one in silent]

    async def _admit_the_first(self, first: list[Candidate]) -> None:
        """They also show which of the job's files are the client's alone."""
        found = await asyncio.gather(*map(self._faults, first))
        for check in left_to_the_client(self._checks, found):
            self._checks.remove(check)
            self.unreached |= check.urls
            if not check.optional:
                self._notes.append(f"No worker can {check.ability}, so this machine does it for them. Keep it online.")
        found = [[fault for fault in faults if fault.check in (None, *self._checks)] for faults in found]
        if all(found):
            raise RunError(found[0][0].message)
        await asyncio.gather(*map(self._decide, first, found))

    async def _admit(self, newcomer: Candidate) -> None:
        await self._decide(newcomer, await self._faults(newcomer))

    async def _faults(self, one: Candidate) -> list[Fault]:
        """A worker that is slow to import its libraries is waited for, and a frozen one is not."""
        if not self.link.foreign:
            return []
        checking = asyncio.create_task(worker_faults(self.link.client, one.address, self._checks))
        try:
            while not (await asyncio.wait([checking], timeout=POLL_SECONDS))[0]:
                if one.is_silent:
                    return [Fault(f"Worker {one.address} has been silent for {self.link.patience:g} s.")]
            return checking.result()
        finally:
            checking.cancel()

    async def _decide(self, one: Candidate, faults: list[Fault]) -> None:
        if faults:
            if await self._list() and one in self._candidates.values():  # It did not merely die during its checks.
                self._leave_out(one, faults[0])
            return
        with suppress(Exception):  # The scheduler reports a worker that has just died in several ways.
            for name in self.resources:
                await dask_internals.grant_resource(self.link.client, one.address, name, one.listing.threads)
            one.is_fit = True

    def _leave_out(self, one: Candidate, fault: Fault) -> None:
        one.is_fit, one.fault = False, fault
        self._notes.append(f"{fault.message} The job goes on without it.")
