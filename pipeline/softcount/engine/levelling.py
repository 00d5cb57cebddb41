"""Sharing the cached shards out among the workers.

Dask takes a task to its shard, and will not move a large shard for the sake of one short task. So a worker that
joins a run would stay idle, although a move pays for itself over the rounds to come.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from distributed import Scheduler

MOVES_A_WORKER = 16  # between two passes, so that no pass waits long


def moves(holdings: Mapping[str, Sequence[int]], threads: Mapping[str, int]) -> list[tuple[int, str]]:
    """Shards and their new workers: from the most burdened to the least, for as long as that shortens a pass."""
    held = {worker: list(holdings.get(worker, ())) for worker in threads}
    planned, received = [], dict.fromkeys(threads, 0)
    while held:
        giver = max(held, key=lambda worker: len(held[worker]) / threads[worker])
        taker = min(held, key=lambda worker: (len(held[worker]) + 1) / threads[worker])
        if (len(held[taker]) + 1) / threads[taker] >= len(held[giver]) / threads[giver]:
            break
        if received[taker] == MOVES_A_WORKER:
            break
        held[taker].append(shard := held[giver].pop())
        planned.append((shard, taker))
        received[taker] += 1
    return planned


async def level(keys: list[tuple[str, int]], dask_scheduler: Scheduler) -> bool:
    """Runs on the scheduler, and says whether it moved anything. The values of one shard go together."""
    values: dict[int, list[Any]] = defaultdict(list)
    for key in keys:
        if (task := dask_scheduler.tasks.get(key)) and task.who_has:
            values[key[1]].append(task)
    holdings = defaultdict(list)
    for shard, tasks in sorted(values.items()):
        largest = max(tasks, key=lambda task: task.nbytes)
        holdings[min(worker.address for worker in largest.who_has)].append(shard)
    planned = moves(holdings, {worker.address: worker.nthreads for worker in dask_scheduler.running})

    async def fill(taker: str) -> None:
        for task in [task for shard, worker in planned if worker == taker for task in values[shard]]:
            givers = [worker.address for worker in task.who_has or () if worker.address != taker]
            # If a worker dies meanwhile, the shard is computed again like any other.
            if givers and not await dask_scheduler.gather_on_worker(taker, {task.key: givers}):
                for giver in givers:
                    await dask_scheduler.delete_worker_data(giver, [task.key], "level")

    await asyncio.gather(*map(fill, {worker for _, worker in planned}))
    return bool(planned)
