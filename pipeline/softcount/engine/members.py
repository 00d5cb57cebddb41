"""Taking a worker on for a run: opening its depot, and finding the shortest way to it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from uuid import uuid4

from distributed import Client

from softcount.engine import dask_internals
from softcount.engine.line import Contact, Line, Lost
from softcount.engine.relay.serving import Relayed
from softcount.engine.worker.depot import Depot, hold, open_depot, send

PROBE_SECONDS = 1.0  # the longest that a run waits to learn whether it can reach a worker directly


class Member(Line):
    """The client's line to a worker that takes part in the run."""

    def __init__(self, client: Client, address: str, threads: int, relayed: Relayed) -> None:
        super().__init__(Contact(address, uuid4().hex), partial(dask_internals.request_through_scheduler, client))
        self.threads, self.relayed = threads, relayed


@asynccontextmanager
async def membership(client: Client, address: str, threads: int, relayed: Relayed) -> AsyncIterator[Member]:
    """Give the worker a depot for as long as the block lasts. Raise `Lost` if it cannot be reached."""
    member = Member(client, address, threads, relayed)
    depot = member.contact.depot
    try:
        await client.run(open_depot, depot, relayed, workers=[address])
        holding = client.submit(hold, depot, f"hold-{depot}", key=f"hold-{depot}", workers=[address])
    except Exception as error:  # the scheduler reports a dead worker in several ways
        raise Lost(depot) from error
    probe = asyncio.create_task(_go_direct(client, member))
    try:
        await asyncio.wait([probe], timeout=PROBE_SECONDS)
        yield member
    finally:
        probe.cancel()
        member.cut()
        holding.release()


async def _go_direct(client: Client, member: Member) -> None:
    """Leave the scheduler out of the member's calls, unless the client can reach nothing else, as through a tunnel."""
    direct = Line(member.contact, partial(send, client))
    with suppress(Lost):
        await direct.call(Depot.greet)
        member.transport = direct.transport
