"""Asking things of the scheduler in such a way that the job can still be cancelled, and never waits for ever."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from dataclasses import dataclass
from math import ceil
from typing import Any, TypeVar

from distributed import Client

from softcount.engine import dask_internals
from softcount.engine.watcher import Watcher
from softcount.errors import Disconnected

T = TypeVar("T")

POLL_SECONDS = 0.2
PATIENCE = 60.0  # seconds of silence before a worker is given up, and without a worker before the run is
SCHEDULER_SECONDS = 40.0  # the least that the scheduler is given to answer

RESUME = "The same command resumes the run."


@dataclass(frozen=True)
class SchedulerLink:
    """A job's client. A `foreign` cluster is any but the embedded one."""

    client: Client
    watcher: Watcher
    foreign: bool = False
    patience: float = PATIENCE

    @property
    def address(self) -> str:
        """The scheduler's. This raises if the client has lost its connection."""
        address = dask_internals.scheduler_address(self.client)
        if address is None:
            raise Disconnected(f"The connection to the scheduler was lost. {RESUME}")
        return address

    def start(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return dask_internals.start_on_event_loop(self.client, coroutine)

    def wait(self, future: Future[T], meanwhile: Callable[[], None] = lambda: None) -> T:
        while wait([future], POLL_SECONDS).not_done:
            self.watcher.check()
            meanwhile()
        return future.result()

    def ask(self, question: Callable[[], Awaitable[T]]) -> T:
        """`answer`, for the job's own thread."""
        return self.wait(self.start(self.answer(question)))

    async def answer(self, question: Callable[[], Awaitable[T]]) -> T:
        """Await a request to the scheduler. Raise `Disconnected` if it gets no answer."""
        address = self.address
        # A task of its own, because a client that loses its scheduler cancels its requests.
        asking = asyncio.ensure_future(question())
        try:
            # In short waits, so that the time for which this process is suspended does not count.
            for _ in range(ceil(max(self.patience, SCHEDULER_SECONDS) / POLL_SECONDS)):
                if (await asyncio.wait([asking], timeout=POLL_SECONDS))[0]:
                    break
        finally:
            asking.cancel()
        if not asking.done() or asking.cancelled() or isinstance(asking.exception(), OSError):
            raise Disconnected(f"The scheduler at {address} has stopped answering. {RESUME}")
        return asking.result()
