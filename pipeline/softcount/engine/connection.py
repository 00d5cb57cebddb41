"""Starting the embedded cluster, or joining one that exists."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import dask.config
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS now, so that the limit on threads covers it)
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, default_client
from distributed.system import MEMORY_LIMIT
from threadpoolctl import threadpool_limits

from softcount.engine.cluster import Cluster
from softcount.engine.dashboard import serve_on_demand
from softcount.engine.watcher import Watcher
from softcount.errors import RunError

CONNECT_SECONDS = 10


@contextmanager
def connect(scheduler: str | None, workers: int | None, watcher: Watcher) -> Iterator[Cluster]:
    """The named scheduler; else the caller's Dask client; else an embedded cluster with a thread for each worker."""
    with _client(scheduler, workers, watcher) as client, threadpool_limits(1):
        yield Cluster(client, watcher)


def _client(scheduler: str | None, workers: int | None, watcher: Watcher) -> AbstractContextManager[Client]:
    if scheduler not in (None, "embedded"):
        return _remote(str(scheduler), watcher)
    try:
        return nullcontext(default_client())
    except ValueError:
        return _embedded(workers or CPU_COUNT, watcher)


def _remote(address: str, watcher: Watcher) -> Client:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"No Dask scheduler answers at {address} ({error}). Check --scheduler.") from error
    watcher.note(f"Dashboard: {client.dashboard_link}")
    return client


@contextmanager
def _embedded(threads: int, watcher: Watcher) -> Iterator[Client]:
    # Threads rather than processes: the kernels release the GIL, and nothing is imported or copied twice.
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=threads,
            processes=False,
            memory_limit=MEMORY_LIMIT,
            host="127.0.0.1",
            protocol="tcp://",  # in-process transport would leave the worker's HTTP port open on every interface
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        watcher.note(f"Dashboard: {serve_on_demand(cluster.scheduler)}")
        yield client
