"""Checking the cluster's workers, and giving up if there are none, where Dask by itself would wait for ever."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from distributed import Client

from softcount.engine import dask_internals
from softcount.engine.libraries import version_mismatch, versions
from softcount.errors import Disconnected, RunError

POLL_SECONDS = 0.2
PATIENCE = 60.0  # seconds without a worker, or without an answer, before a run gives up
ANSWER_SECONDS = 20.0  # for a worker to finish a check

RESUME = "The same command resumes the run."
EDITION = "softcount.engine.edition:EDITION"


@dataclass(frozen=True)
class Check:
    """Something that every worker must be able to do."""

    action: Callable[[], object]  # raises if it cannot
    ability: str  # completes the message "Worker X cannot ..."
    remedy: str  # a sentence that tells the user what to do


class Roster:
    """Keeps track of the cluster's workers.

    A `foreign` cluster is any but the embedded one. Each of its workers is checked before its results are used.
    """

    def __init__(self, client: Client, foreign: bool = False, patience: float = PATIENCE) -> None:
        self.client, self.foreign, self.patience = client, foreign, patience
        self._checks: list[Check] = []
        self._checked: set[str] = set()
        self._last_had_workers = time.monotonic()

    def check_scheduler(self) -> None:
        """Check that a foreign scheduler has this edition of softcount, some of whose functions it runs.

        It computes no results, so its other libraries do not matter.
        """
        if self.foreign:
            name = f"The scheduler at {self._address}"
            edition = self.ask(lambda: _outcome(self.client.run_on_scheduler(resolve_name, EDITION)))
            _require_same_edition(name, edition)

    def wait_for_workers(self, seconds: float, checks: list[Check]) -> None:
        """Wait up to `seconds` for the first worker, and check all that are there. Call this before any work."""
        self._checks = checks
        if not self._workers():
            # An adaptive cluster starts a worker only once a task is waiting for one.
            waiting = self.client.submit(int, key=f"start-{uuid4().hex}")
            try:
                self._await_first_worker(seconds)
            finally:
                waiting.release()
        self.reset()

    def threads(self) -> list[int]:
        """The number of threads of each worker."""
        return list(self.ask(self.client.nthreads).values())

    def reset(self) -> None:
        """Restart the clock of time without workers, so that the client's own work between passes does not count."""
        self._last_had_workers = time.monotonic()

    def confirm(self) -> set[str]:
        """Check any new workers, and return the running ones' addresses. Raise if none has run for too long."""
        workers = self._workers()
        if able := {address for address, status in workers.items() if status == "running"}:
            self.reset()
        elif time.monotonic() - self._last_had_workers > self.patience:
            if "paused" in workers.values():
                raise RunError(f"Every worker is out of memory. Give them more, or fewer threads each. {RESUME}")
            raise RunError(f"The scheduler has had no workers for {self.patience:g} s. Start some. {RESUME}")
        return able

    def ask(self, question: Callable[[], Awaitable[Any]]) -> Any:
        """Await a request to the scheduler on the client's event loop. Raise `Disconnected` if it gets no answer."""

        async def answer() -> Any:
            return await asyncio.wait_for(question(), max(self.patience, 2 * ANSWER_SECONDS))

        try:
            return self.client.sync(answer)
        except (OSError, CancelledError, asyncio.CancelledError) as error:
            raise Disconnected(f"The scheduler at {self._address} has stopped answering. {RESUME}") from error

    @property
    def _address(self) -> str:
        return self._require_connection()

    def _require_connection(self) -> str:
        """Return the scheduler's address, or raise if the client has lost its connection."""
        address = dask_internals.scheduler_address(self.client)
        if address is None:
            raise Disconnected(f"The connection to the scheduler was lost. {RESUME}")
        return address

    def _await_first_worker(self, seconds: float) -> None:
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

    def _worker_comes_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._workers():
            if time.monotonic() > deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _workers(self) -> dict[str, str]:
        """Each worker's status, by address, once the new ones have passed their checks."""
        workers = self._statuses()
        if self.foreign and (new := sorted(workers.keys() - self._checked)):
            faults = self.ask(lambda: asyncio.gather(*map(_outcome, map(self._examine, new))))
            workers = self._statuses()  # a worker that died during its checks does not fail the run
            for address, fault in zip(new, faults, strict=True):
                if fault and workers.get(address) in ("running", "paused"):
                    raise fault
            self._checked.update(new)
        return workers

    def _statuses(self) -> dict[str, str]:
        def request() -> Awaitable[dict[str, str]]:
            self._require_connection()  # on the event loop, where the connection cannot be dropped meanwhile
            return dask_internals.worker_statuses(self.client)

        statuses: dict[str, str] = self.ask(request)
        return statuses

    async def _examine(self, address: str) -> None:
        """Raise unless the worker has our edition and our libraries' versions, and passes every check."""

        async def run(function: Callable[..., object], *arguments: object) -> Any:
            answers = await asyncio.wait_for(self.client.run(function, *arguments, workers=[address]), ANSWER_SECONDS)
            return answers[address]

        # `resolve_name` is in the standard library, so even a worker without softcount can run this first check.
        _require_same_edition(f"Worker {address}", await _outcome(run(resolve_name, EDITION)))
        theirs = await _outcome(run(versions))
        if isinstance(theirs, Exception):
            raise RunError(f"Worker {address} cannot list its libraries ({_cause(theirs)}). Restart it.")
        if difference := version_mismatch(theirs, versions()):
            raise RunError(f"Worker {address} {difference} Install the same versions there, and restart it.")
        for check in self._checks:
            fault = await _outcome(run(_off_the_event_loop, check.action))
            if isinstance(fault, Exception):
                raise RunError(f"Worker {address} cannot {check.ability} ({_cause(fault)}). {check.remedy}")


async def _off_the_event_loop(action: Callable[[], object]) -> None:
    await asyncio.to_thread(action)


async def _outcome(answer: Awaitable[Any]) -> Any:
    """Await the answer, and return any exception instead of raising it."""
    return (await asyncio.gather(answer, return_exceptions=True))[0]


def _require_same_edition(name: str, theirs: str | Exception) -> None:
    if theirs != (ours := resolve_name(EDITION)):
        has = f"has softcount {theirs}" if isinstance(theirs, str) else f"cannot load softcount ({_cause(theirs)})"
        raise RunError(f"{name} {has}, while this is {ours}. Install the same one there, and restart it.")


def _cause(error: Exception) -> str:
    return str(error) or (f"no answer in {ANSWER_SECONDS:g} s" if isinstance(error, TimeoutError) else repr(error))
