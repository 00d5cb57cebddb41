"""The partitions of a caller's Dask frame. Dask computes them where it likes, and a pass fetches them."""

import asyncio
import time
from typing import Any

from dask.delayed import delayed
from distributed import Future, get_worker, rejoin, secede

from softcount.engine import dask_internals
from softcount.engine.parcel import Parcel
from softcount.engine.roster import POLL_SECONDS, Roster


def compute_partitions(roster: Roster, frame: Any) -> list[Future[Parcel]]:
    """Compute the partitions and wait for them. They last, and are computed again if lost, while the futures do."""
    futures = list(roster.client.compute([delayed(Parcel.of)(part) for part in frame.to_delayed()]))

    def report() -> None:
        roster.watcher.tasks("frame", sum(future.done() for future in futures), len(futures))
        roster.confirm()

    async def computed() -> None:
        for future in futures:
            if error := await future.exception():
                raise error

    roster.wait(roster.start(computed()), report)
    roster.watcher.tasks("frame", len(futures), len(futures))
    return futures


def fetch_partition(key: str) -> Any:
    """This runs in a task."""
    worker = get_worker()

    def look() -> Parcel | None:
        loop = worker.loop.asyncio_loop  # type: ignore[attr-defined]
        found: Parcel | None = asyncio.run_coroutine_threadsafe(dask_internals.task_result(worker, key), loop).result()
        return found

    if not (parcel := look()):
        secede()  # Its worker was lost, and Dask may need this very thread to compute it again.
        while not (parcel := look()):
            time.sleep(POLL_SECONDS)
        rejoin()
    return parcel.value
