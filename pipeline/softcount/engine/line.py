"""Calls to a worker's depot, from the client or from another worker. They need not pass through the scheduler."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

from softcount.engine.parcel import Failure

P = ParamSpec("P")
T = TypeVar("T")

Transport = Callable[[str, str, bytes], Awaitable[bytes | None]]
"""Takes a request to a worker's address and a depot there, and returns the reply, or None if there is no such depot."""


@dataclass(frozen=True)
class Contact:
    """Where a depot is. A worker that comes back after being left has a new depot, under a new name."""

    address: str
    depot: str


class Lost(Exception):
    """A depot cannot be reached, and all that it held must be made again. The argument is its name."""


class Line:
    """A connection to one depot. Once it is cut, every call raises `Lost`, even one that was already waiting."""

    def __init__(self, contact: Contact, transport: Transport) -> None:
        self.contact, self.transport = contact, transport
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @property
    def is_open(self) -> bool:
        return not self.ended.done()

    def cut(self) -> None:
        if self.is_open:
            self.ended.set_result(None)

    async def call(self, method: Callable[Concatenate[Any, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs) -> T:
        """Await a method of the depot. An error that it raises there is raised here."""
        if not self.is_open:
            raise Lost(self.contact.depot)
        sending = asyncio.ensure_future(self._send(pickle.dumps((method, args, kwargs))))
        either: list[asyncio.Future[Any]] = [sending, self.ended]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
        content = sending.result() if sending.done() else None
        if content is None:
            self.cut()
            raise Lost(self.contact.depot)
        reply: T | Failure = pickle.loads(content)
        if isinstance(reply, Failure):
            raise reply.rebuilt()
        return reply

    async def _send(self, request: bytes) -> bytes | None:
        try:
            return await self.transport(self.contact.address, self.contact.depot, request)
        except Exception:  # a scheduler that passes the request on reports a dead worker with a bare Exception
            return None
