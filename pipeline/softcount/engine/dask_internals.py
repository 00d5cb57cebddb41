"""Every use of Dask's private or undocumented parts, each with the reason that the public interface will not do.

Any release of Dask may change these. `tests/engine/test_dask_internals.py` tries each one on a real cluster.
Dask fills in a parameter named `dask_scheduler` or `dask_worker` when it runs a function there.
"""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from math import inf
from socket import gethostname
from typing import Any, TypeVar

from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, SpecCluster, Worker, WorkerPlugin, rejoin, secede
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError
from distributed.core import Status
from distributed.scheduler import heartbeat_interval
from distributed.system import MEMORY_LIMIT
from distributed.utils import format_dashboard_link, silence_logging_cmgr
from tornado import web

T = TypeVar("T")

RESTART_SECONDS = 10  # for a nanny to kill its worker, after which the scheduler goes on without either

CONNECTION_ERRORS = (ClosedClientError, CommClosedError)
"""What a client raises once it has lost its scheduler. Dask exports neither from its top level."""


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


# The client


class HandshakeTimeoutClient(Client):
    """A client whose timeout also covers the handshake. Dask's would wait for ever on a port that never replies."""

    def start(self, **options: Any) -> None:
        """One that fails is closed at once. If the garbage collector closed it, a later start could deadlock."""
        try:
            super().start(**options)  # type: ignore[no-untyped-call]
        except Exception:
            self.close()  # type: ignore[no-untyped-call]
            raise

    async def _start(self, timeout: Any = None, **options: Any) -> Any:
        return await asyncio.wait_for(super()._start(timeout, **options), timeout + 1)  # type: ignore[no-untyped-call]


def start_on_event_loop(client: Client, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Start a coroutine on the client's event loop and return at once, so that the caller can poll or cancel it."""
    return asyncio.run_coroutine_threadsafe(coroutine, client.loop.asyncio_loop)  # type: ignore[union-attr]


def scheduler_address(client: Client) -> str | None:
    """The scheduler's address, or None if the connection is lost. `scheduler_info` would need a reply from it."""
    return None if client.scheduler is None else str(client.scheduler.address)


@dataclass(frozen=True)
class WorkerListing:
    """What the scheduler knows of a worker."""

    status: str  # "running", or "paused" for lack of memory
    threads: int
    last_heard: float  # by the scheduler's clock
    memory: float  # its limit in bytes, which may be infinite
    folder: str  # its own. A worker that is restarted on a fixed port has the same address, but a new folder


async def worker_listings(client: Client) -> dict[str, WorkerListing]:
    """The workers, by address, but for those that are starting or being retired.

    The public `scheduler_info` hides a failure to reach the scheduler.
    """
    identity = await client.scheduler.identity(n_workers=-1)  # type: ignore[union-attr]
    workers = identity["workers"].items()
    return {
        address: WorkerListing(
            one["status"], one["nthreads"], one["last_seen"], one["memory_limit"] or inf, one["local_directory"]
        )
        for address, one in workers
        if one["status"] in ("running", "paused")
    }


def heartbeat_seconds(workers: int) -> float:
    """How often each worker tells the scheduler that it is alive, which is less often in a larger cluster."""
    return heartbeat_interval(workers)


async def scheduler_has_task(client: Client, key: Any) -> bool:
    """Whether a submitted task has reached the scheduler. Its future says "pending" both before and after."""
    states = await client.scheduler.get_task_status(keys=[key])  # type: ignore[union-attr]
    return bool(states[key])


async def restart_workers(client: Client, addresses: list[str]) -> None:
    """Do to these workers what the scheduler does to one that is silent for longer than its `worker-ttl`.

    Only whoever starts a scheduler can set that, and the public `restart_workers` refuses a worker with no nanny.
    """
    await client.scheduler.restart_workers(  # type: ignore[union-attr]
        workers=addresses, timeout=RESTART_SECONDS, wait_for_workers=False, on_error="return", stimulus_id="softcount"
    )


async def grant_resource(client: Client, address: str, name: str, amount: int) -> None:
    """Give a running worker a resource. Dask would offer it the tasks that wait for one only if it had just joined."""
    await client.run(_add_resource, name, amount, workers=[address])
    await client.run_on_scheduler(_offer_waiting_tasks, address)


async def _add_resource(name: str, amount: int, dask_worker: Worker) -> None:
    await dask_worker.set_resources(**{name: amount})


def _offer_waiting_tasks(address: str, dask_scheduler: Scheduler) -> None:
    waiting = dask_scheduler.bulk_schedule_unrunnable_after_adding_worker(dask_scheduler.workers[address])
    dask_scheduler.transitions(waiting, stimulus_id="softcount")


# A worker


class HastyWorker(Worker):
    """A worker that closes without waiting for its running tasks. `LocalCluster` has no way to ask for that."""

    async def close(self, *arguments: Any, **options: Any) -> Any:
        options["executor_wait"] = False
        return await super().close(*arguments, **options)


class HastyNanny(Nanny):
    """The same for a worker in a process of its own, which is killed if it has not closed within a second."""

    async def close(self, timeout: float | None = None, reason: str = "nanny-close") -> Any:
        return await super().close(timeout or 1, reason)


@contextmanager
def thread_given_back() -> Iterator[None]:
    """If this thread is running a Dask task, let its worker run other tasks meanwhile.

    Only `secede`'s exceptions tell that there is no task (ValueError), or that it has seceded already (KeyError).
    """
    with ExitStack() as stack:
        with suppress(ValueError, KeyError):
            secede()
            stack.callback(rejoin)
        yield


def is_cancelled(worker: Worker, key: Any) -> bool:
    """Whether nobody wants a running task any more. Dask lets such a task run on, and does not tell it."""
    task = worker.state.tasks.get(key)
    return task is None or task.state == "cancelled" or worker.status in (Status.closing, Status.closed)


def is_running(run: str, dask_worker: Worker) -> bool:
    """Whether the worker is running a task of this run. The scheduler forgets a cancelled task before it has ended."""
    return any(run in str(task.key) for task in dask_worker.state.executing)


def add_plugin(worker: Worker, plugin: WorkerPlugin) -> None:
    """Give one worker a plugin. The public `register_plugin` would reach those without softcount too, for ever."""
    worker.loop.add_callback(worker.plugin_add, plugin, "softcount")


# The scheduler


def is_adaptive(dask_scheduler: Scheduler) -> bool:
    """Whether the cluster scales itself. The only sign is that the scheduler is asked how many workers it wants."""
    return any("adaptive_target" in requests for requests in dask_scheduler.counters["op"].components)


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
