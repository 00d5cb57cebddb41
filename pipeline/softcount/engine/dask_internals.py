"""Every use of Dask's private or undocumented parts, each with the reason that the public interface will not do.

Any release of Dask may change these. `tests/engine/test_dask_internals.py` tries each one on a real cluster.
Dask fills in a parameter named `dask_scheduler` or `dask_worker` when it runs a function there.
"""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from socket import gethostname
from typing import Any, TypeVar

from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, Scheduler, SpecCluster, Worker
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError
from distributed.core import Status
from distributed.system import MEMORY_LIMIT
from distributed.utils import format_dashboard_link, silence_logging_cmgr
from tornado import web

T = TypeVar("T")

CONNECTION_ERRORS = (ClosedClientError, CommClosedError)
"""What a client raises once it has lost its scheduler. Dask exports neither from its top level."""

_UNFINISHED = ("waiting", "ready", "executing", "cancelled", "resumed")  # a cancelled task runs to its end


# This process


def usable_cores() -> int:
    """The number of cores, within any container's limit, which `os.cpu_count` ignores."""
    return int(CPU_COUNT)


def usable_memory() -> int:
    """The bytes of memory, within any container's limit. Dask's "auto" gives less to a worker with few threads."""
    return int(MEMORY_LIMIT)


def logs_silenced(level: int) -> AbstractContextManager[None]:
    """Hide Dask's log messages below `level`. The public `silence_logs` covers only clusters that are started here."""
    return silence_logging_cmgr(level)


class TokenisedByIdentity:
    """A base class for large arguments of tasks, which stops Dask from hashing their content.

    Dask names each graph by a digest of its arguments, and for a model that takes longer than most passes.
    """

    def __dask_tokenize__(self) -> int:
        return id(self)


# The client


class HandshakeTimeoutClient(Client):
    """A client whose timeout also covers the handshake. Dask's would wait for ever on a port that never replies."""

    async def _start(self, timeout: Any = None, **options: Any) -> Any:
        return await asyncio.wait_for(super()._start(timeout, **options), timeout + 1)  # type: ignore[no-untyped-call]


def is_connected(client: Client) -> bool:
    """Whether the client is open and has its scheduler. A public call would find out only by timing out."""
    return bool(client.status == "running")


def start_on_event_loop(client: Client, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Start a coroutine on the client's event loop and return at once, so that the caller can poll or cancel it."""
    return asyncio.run_coroutine_threadsafe(coroutine, client.loop.asyncio_loop)  # type: ignore[union-attr]


def scheduler_address(client: Client) -> str | None:
    """The scheduler's address, or None if the connection is lost. `scheduler_info` would need a reply from it."""
    return None if client.scheduler is None else str(client.scheduler.address)


async def worker_statuses(client: Client) -> dict[str, str]:
    """Each worker's status, such as "running" or "paused", by address.

    The public `scheduler_info` hides a failure to reach the scheduler, and returns its last answer instead.
    """
    identity = await client.scheduler.identity(n_workers=-1)  # type: ignore[union-attr]
    return {address: worker["status"] for address, worker in identity["workers"].items()}


async def scheduler_has_task(client: Client, key: Any) -> bool:
    """Whether a submitted task has reached the scheduler. Its future says "pending" both before and after."""
    states = await client.scheduler.get_task_status(keys=[key])  # type: ignore[union-attr]
    return bool(states[key])


def dead_worker_address(error: KilledWorker) -> str:
    """The address of the last worker that died with the task. The error holds it in the scheduler's own record."""
    return str(error.last_worker.address)


# A worker


def has_unfinished_task(key_part: str, dask_worker: Worker) -> bool:
    """Whether the worker has yet to finish a task with `key_part` in its key.

    Only the worker knows: the scheduler forgets a released task at once, even while it is still running.
    """
    tasks = dask_worker.state.tasks
    return any(key_part in str(key) and task.state in _UNFINISHED for key, task in tasks.items())


# The scheduler


def is_adaptive(dask_scheduler: Scheduler) -> bool:
    """Whether the cluster scales itself. The only sign is that the scheduler is asked how many workers it wants."""
    return any("adaptive_target" in requests for requests in dask_scheduler.counters["op"].components)


def running_threads(scheduler: Scheduler) -> dict[str, int]:
    """The threads of each running worker, by address. The public `nthreads` counts paused workers too."""
    return {worker.address: worker.nthreads for worker in scheduler.running}


def holders(scheduler: Scheduler, key: Any) -> list[str]:
    """The addresses of the workers that hold a task's result now. A client's `who_has` could be out of date."""
    task = scheduler.tasks.get(key)
    if task is None or not task.who_has:
        return []
    return [worker.address for worker in task.who_has]


def result_bytes(scheduler: Scheduler, key: Any) -> int:
    """The size of a result that a worker holds, read on the scheduler so that it agrees with `holders`."""
    return scheduler.tasks[key].nbytes


async def move_result(scheduler: Scheduler, key: Any, destination: str) -> None:
    """Copy a task's result to one worker and, if that succeeds, delete it from the others.

    The public `rebalance` evens out memory and not work, and `replicate` fails if a worker dies meanwhile.
    """
    sources = [address for address in holders(scheduler, key) if address != destination]
    if not sources:
        return
    failed = await scheduler.gather_on_worker(destination, {key: sources})
    if not failed:
        for source in sources:
            await scheduler.delete_worker_data(source, [key], "level")


# The dashboard


@dataclass(frozen=True)
class Listener:
    """Where a scheduler serves its dashboard."""

    machine: str
    host: str  # the address that it is bound to
    port: int
    prefix: str
    encrypted: bool


def dashboard_listener(dask_scheduler: Scheduler) -> Listener | None:
    """Where the dashboard listens, or None if there is none. Dask tells a client only the port."""
    server: Any = dask_scheduler.http_server
    for application in dask_scheduler.http_application.applications:
        if hasattr(application, "prefix"):  # only Bokeh's has one
            return Listener(
                machine=gethostname(),
                host=server.address,
                port=server.port,
                prefix=application.prefix,
                encrypted=server.ssl_options is not None,
            )
    return None


def dashboard_link(host: str, port: int) -> str:
    """The link in the user's configured format. `Client.dashboard_link` always takes the scheduler's host."""
    return str(format_dashboard_link(host, port))


def serve_dashboard_on_demand(scheduler: Scheduler) -> int:
    """Load the dashboard at its first visit, and return its port.

    Dask can only load it at start-up or never, and Bokeh takes most of a second to import.
    """

    class FirstVisit(web.RequestHandler):
        def get(self) -> None:
            from distributed.dashboard.scheduler import connect

            scheduler.http_application.applications.remove(placeholder)
            connect(scheduler.http_application, scheduler.http_server, scheduler)
            self.redirect(self.request.full_url())

    placeholder = web.Application([(".*", FirstVisit)])
    scheduler.http_application.add_application(placeholder)
    return int(scheduler.service_ports["dashboard"])


# Clusters of batch jobs, from dask-jobqueue


def submitted_jobs(cluster: SpecCluster) -> list[Any]:
    """Wait until each of the cluster's jobs has been submitted, and return them.

    `scale` submits them in the background, and `wait_for_workers` would wait for the queue as well.
    Keep no reference to a job, even in a traceback: closing the cluster fails an assertion if one is still alive.
    """

    async def submitted() -> None:
        await cluster

    cluster.sync(submitted)
    return list(cluster.workers.values())


def mark_started(job: Any) -> None:
    """Mark as running a job whose submission failed, because Dask asserts that of every job that it has started."""
    job.status = Status.running


def submission_complaint(error: Exception) -> str:
    """What the submitting command wrote to standard error. dask-jobqueue gives it only inside a longer message."""
    return str(error).rpartition("stderr:")[2].strip() or str(error)
