"""Sharing the cached shards out among the workers.

Dask runs a task on the worker that holds its shard, and will not move a large shard for one short task. So a worker
that joins during a run would stay idle, although moving shards to it speeds up every later round.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from distributed import Scheduler

from softcount.engine.dask_internals import holders, move_result, result_bytes, running_threads

MOVES_A_WORKER = 16  # the most shards that a worker receives between two passes, so that no pass waits long


def moves(holdings: Mapping[str, Sequence[int]], threads: Mapping[str, int]) -> list[tuple[int, str]]:
    """Plan (shard, new worker) moves from the busiest worker to the least busy, for as long as they shorten a pass."""
    held = {worker: list(holdings.get(worker, ())) for worker in threads}
    planned, received = [], dict.fromkeys(threads, 0)
    while held:
        giver = max(held, key=lambda worker: len(held[worker]) / threads[worker])
        taker = min(held, key=lambda worker: (len(held[worker]) + 1) / threads[worker])
        if (len(held[taker]) + 1) / threads[taker] >= len(held[giver]) / threads[giver]:
            break
        if received[taker] == MOVES_A_WORKER:
            break
        shard = held[giver].pop()
        held[taker].append(shard)
        planned.append((shard, taker))
        received[taker] += 1
    return planned


async def level(keys: list[tuple[str, int]], dask_scheduler: Scheduler) -> bool:
    """Move cached shards to even out the work, and return whether any moved. This runs on the scheduler.

    A key ends in its shard's number. All the values of one shard go to the same worker.
    """
    shard_keys = defaultdict(list)
    for key in keys:
        if holders(dask_scheduler, key):
            shard_keys[key[1]].append(key)
    holdings = defaultdict(list)
    for shard in sorted(shard_keys):
        largest = max(shard_keys[shard], key=lambda key: result_bytes(dask_scheduler, key))
        holdings[min(holders(dask_scheduler, largest))].append(shard)
    planned = moves(holdings, running_threads(dask_scheduler))

    async def fill(taker: str) -> None:
        for key in [key for shard, worker in planned if worker == taker for key in shard_keys[shard]]:
            # If a worker dies meanwhile, the shard is computed again like any other.
            await move_result(dask_scheduler, key, taker)

    await asyncio.gather(*map(fill, {worker for _, worker in planned}))
    return bool(planned)
