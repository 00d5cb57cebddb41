"""Who is in the cluster, and whether they are fit to work. Dask by itself would wait for ever."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from distributed import Client, Scheduler

from softcount.engine.libraries import objection, versions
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
    ability: str  # follows "cannot"
    mend: str


class Roster:
    """`foreign` workers were started by somebody else, so each is checked before its results are used."""

    def __init__(self, client: Client, foreign: bool = False, patience: float = PATIENCE) -> None:
        self.client, self.foreign, self.patience = client, foreign, patience
        self._checks: list[Check] = []
        self._checked: set[str] = set()
        self._staffed = time.monotonic()

    def check_scheduler(self) -> None:
        """It computes nothing, so its libraries do not matter. But it does run functions of softcount's."""
        if self.foreign:
            name = f"The scheduler at {self._address}"
            _compare(name, self.ask(lambda: _outcome(self.client.run_on_scheduler(resolve_name, EDITION))))

    def wait_for_workers(self, seconds: float, checks: list[Check]) -> None:
        """Before any work: wait so long for a worker, and check all that are there."""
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
        """Of each worker."""
        return list(self.ask(self.client.nthreads).values())

    def reset(self) -> None:
        """Time spent on the central step is not time without workers."""
        self._staffed = time.monotonic()

    def confirm(self) -> set[str]:
        """Who can work now. This checks any newcomer, and gives up if nobody has been able to for too long."""
        workers = self._workers()
        if able := {address for address, status in workers.items() if status == "running"}:
            self.reset()
        elif time.monotonic() - self._staffed > self.patience:
            if "paused" in workers.values():
                raise RunError(f"Every worker is out of memory. Give them more, or fewer threads each. {RESUME}")
            raise RunError(f"The scheduler has had no workers for {self.patience:g} s. Start some. {RESUME}")
        return able

    def ask(self, question: Callable[[], Awaitable[Any]]) -> Any:
        """Put a question to the scheduler, on the client's event loop."""

        async def answer() -> Any:
            return await asyncio.wait_for(question(), max(self.patience, 2 * ANSWER_SECONDS))

        try:
            return self.client.sync(answer)
        except (OSError, CancelledError, asyncio.CancelledError) as error:
            raise Disconnected(f"The scheduler at {self._address} has stopped answering. {RESUME}") from error

    @property
    def _address(self) -> str:
        return str(self._scheduler.address)

    @property
    def _scheduler(self) -> Any:
        if self.client.scheduler is None:
            raise Disconnected(f"The connection to the scheduler was lost. {RESUME}")
        return self.client.scheduler

    def _await_first_worker(self, seconds: float) -> None:
        if self._worker_comes_within(seconds):
            return
        if not self.ask(lambda: self.client.run_on_scheduler(_is_adaptive)):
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
            workers = self._statuses()  # one that died meanwhile is no fault
            for address, fault in zip(new, faults, strict=True):
                if fault and workers.get(address) in ("running", "paused"):
                    raise fault
            self._checked.update(new)
        return workers

    def _statuses(self) -> dict[str, str]:
        workers = self.ask(lambda: self._scheduler.identity(n_workers=-1))["workers"]
        return {address: worker["status"] for address, worker in workers.items()}

    async def _examine(self, address: str) -> None:
        async def run(function: Callable[..., object], *arguments: object) -> Any:
            answers = await asyncio.wait_for(self.client.run(function, *arguments, workers=[address]), ANSWER_SECONDS)
            return answers[address]

        # The first question is one that a worker without softcount can understand.
        _compare(f"Worker {address}", await _outcome(run(resolve_name, EDITION)))
        if isinstance(theirs := await _outcome(run(versions)), Exception):
            raise RunError(f"Worker {address} cannot list its libraries ({_cause(theirs)}). Restart it.")
        if difference := objection(theirs, versions()):
            raise RunError(f"Worker {address} {difference} Install the same versions there, and restart it.")
        for check in self._checks:
            if isinstance(fault := await _outcome(run(_off_the_event_loop, check.action)), Exception):
                raise RunError(f"Worker {address} cannot {check.ability} ({_cause(fault)}). {check.mend}")


def _is_adaptive(dask_scheduler: Scheduler) -> bool:
    """Whether anybody has been asking the scheduler how many workers it wants, which is how a cluster adapts."""
    return any("adaptive_target" in requests for requests in dask_scheduler.counters["op"].components)


async def _off_the_event_loop(action: Callable[[], object]) -> None:
    await asyncio.to_thread(action)


async def _outcome(answer: Awaitable[Any]) -> Any:
    """The answer, or the exception."""
    return (await asyncio.gather(answer, return_exceptions=True))[0]


def _compare(name: str, theirs: str | Exception) -> None:
    if theirs != (ours := resolve_name(EDITION)):
        has = f"has softcount {theirs}" if isinstance(theirs, str) else f"cannot load softcount ({_cause(theirs)})"
        raise RunError(f"{name} {has}, while this is {ours}. Install the same one there, and restart it.")


def _cause(error: Exception) -> str:
    return str(error) or (f"no answer in {ANSWER_SECONDS:g} s" if isinstance(error, TimeoutError) else repr(error))
