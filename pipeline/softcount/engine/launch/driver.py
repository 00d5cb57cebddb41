"""Running a job's central loop as a task of the cluster, so that it outlives the client that sent it."""

import asyncio
from collections.abc import Callable
from uuid import uuid4

from distributed import fire_and_forget, worker_client

from softcount.engine.cluster import Cluster
from softcount.engine.dask_internals import scheduler_has_task
from softcount.engine.launch.connection import adopt
from softcount.engine.scheduler import POLL_SECONDS, SchedulerLink
from softcount.engine.watcher import Watcher

PRIORITY = 1000  # ahead of other jobs' passes


def hand_over(cluster: Cluster, job: Callable[[], None]) -> None:
    """Start `job` on a fit worker. If that worker dies, Dask starts it again from the top on another."""
    client, patience = cluster.client, cluster.workers.link.patience
    key, where = f"driver-{uuid4().hex}", {}
    # Workers are named only if need be: once a cluster has been empty, Dask gives such a task to no newcomer.
    if cluster.workers.has_left_out_any:
        where = {"workers": list(cluster.workers.fit), "allow_other_workers": True}

    async def submit() -> None:
        # On the event loop, so that both messages travel together. Dask would keep for ever a task that ended between.
        future = client.submit(_drive, job, patience, key=key, priority=PRIORITY, **where)
        fire_and_forget(future)  # While the future lasts, the scheduler lists even a task that has ended.
        while not await scheduler_has_task(client, key):  # Closing the client too soon could drop them.
            await asyncio.sleep(POLL_SECONDS / 10)

    cluster.workers.link.ask(submit)


def _drive(job: Callable[[], None], patience: float) -> None:
    # `worker_client` frees this task's place in the thread pool, so even a worker with one thread can run the passes.
    with worker_client() as client, adopt(SchedulerLink(client, Watcher(), foreign=True, patience=patience)):
        job()
