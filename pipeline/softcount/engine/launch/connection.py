"""Starting a cluster, or joining one that exists."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import dask.config
import numba  # noqa: F401  (with this loaded, light kernels are compiled however small their input is)
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS now, so that the limit on threads covers it)
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

from softcount.engine import dask_internals
from softcount.engine.checks import Check, check_scheduler
from softcount.engine.cluster import Cluster
from softcount.engine.here import Here
from softcount.engine.launch import preload
from softcount.engine.launch.dashboard import announce
from softcount.engine.launch.deployment import LAUNCHERS, Deployment, deployment_of
from softcount.engine.launch.kubernetes import uniquely_named
from softcount.engine.scheduler import SchedulerLink
from softcount.engine.watcher import Watcher
from softcount.engine.workers import Workers
from softcount.errors import InputError, RunError

CLOSE_SECONDS = 5
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",  # in-process transport would leave the worker's HTTP port open on every interface
    "dashboard_address": "127.0.0.1:0",
}
EMBEDDED_CONFIG = {
    "distributed.scheduler.worker-ttl": None,  # Dask would give up its workers after Ctrl-Z, or a laptop's sleep.
    # Each time that one of these timers fires, it takes Python's lock from the job, which shares the process.
    "distributed.admin.tick.interval": "500ms",
    "distributed.scheduler.work-stealing-interval": "1s",
    # Under Dask's setting for worker processes, glibc gives back every array, and the system must clear it again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 64 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
    "distributed.nanny.pre-spawn-environ.ARROW_DEFAULT_MEMORY_POOL": "system",
}

_outer: ContextVar[SchedulerLink | None] = ContextVar("link", default=None)


@contextmanager
def connect(
    scheduler: str | None, workers: int | None, watcher: Watcher, checks: Sequence[Check] = (), profile: bool = False
) -> Iterator[Cluster]:
    """Yield the cluster that `scheduler` names; else that of the caller's Dask client; else an embedded one."""
    deployment = deployment_of(scheduler)
    with ExitStack() as stack:
        link = None if scheduler else _callers_link(watcher)
        if link is None:
            config: dict[str, Any] = {
                "distributed.worker.profile.enabled": profile,
                "distributed.admin.low-level-log-length": 0,  # That log would keep the models of past rounds.
            }
            if deployment.kind == "embedded":
                config |= EMBEDDED_CONFIG
            stack.enter_context(dask.config.set(config))
            stack.enter_context(dask.config.set(dask.config.merge(dask.config.config, deployment.dask)))
            # A failure is reported once, by its exception, and not again in Dask's log.
            stack.enter_context(dask_internals.logs_silenced(logging.CRITICAL))
            client = stack.enter_context(_client(deployment, workers or deployment.workers, watcher))
            link = SchedulerLink(client, watcher, deployment.kind != "embedded", deployment.patience_seconds)
            if link.foreign:
                check_scheduler(link)
                announce(link)
        elif link.foreign:
            # Fits that are themselves tasks, as under joblib's Dask backend, could hold every thread that passes need.
            stack.enter_context(dask_internals.thread_given_back())
            check_scheduler(link)
        employed = stack.enter_context(Workers(link, checks).employed(deployment.start_seconds))
        stack.enter_context(adopt(link))
        stack.enter_context(threadpool_limits(1))
        yield stack.enter_context(closing(Cluster(employed)))


@contextmanager
def connect_for_little(watcher: Watcher) -> Iterator[Cluster | Here]:
    """Like `connect`, for a job too small to repay starting a cluster: use the caller's Dask client, or none."""
    if _callers_link(watcher):
        with connect(None, None, watcher) as cluster:
            yield cluster
    else:
        with threadpool_limits(1):
            yield Here()


@contextmanager
def adopt(link: SchedulerLink) -> Iterator[None]:
    """Make this the cluster that `connect` joins when none is named."""
    token = _outer.set(link)
    try:
        with link.client.as_current():
            yield
    finally:
        _outer.reset(token)


def _callers_link(watcher: Watcher) -> SchedulerLink | None:
    if outer := _outer.get():
        return replace(outer, watcher=watcher)
    try:
        client = Client.current()
    except ValueError:
        return None
    if client.asynchronous:
        raise InputError(
            "Your Dask client is asynchronous, and fitting would block its event loop. "
            "Fit in a thread: `await asyncio.to_thread(estimator.fit, ...)`."
        )
    return SchedulerLink(client, watcher, foreign=True)


@contextmanager
def _client(deployment: Deployment, workers: int | None, watcher: Watcher) -> Iterator[Client]:
    with ExitStack() as stack:
        target: Any = deployment.address or stack.enter_context(_start(deployment, workers))
        if deployment.kind == "slurm":
            target.confirm_submission(watcher)
        try:
            client = dask_internals.HandshakeTimeoutClient(  # type: ignore[no-untyped-call]
                target, timeout=deployment.start_seconds, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise RunError(
                f"No Dask scheduler answers at {deployment.address or target} ({_cause(error)}). "
                "Check --scheduler, that it is running, and for tls:// the certificates."
            ) from error
        stack.callback(_close, client)
        if deployment.kind == "embedded":
            port = dask_internals.serve_dashboard_on_demand(target.scheduler)
            watcher.dashboard(f"http://127.0.0.1:{port}/status")
        yield client


def _close(client: Client) -> None:
    with suppress(OSError):  # the scheduler has gone, and that has been reported if it matters
        client.close(timeout=CLOSE_SECONDS)


def _cause(error: BaseException) -> str:
    return str(error.__cause__ or error) or "timed out"


def _start(deployment: Deployment, workers: int | None) -> Any:
    try:
        if deployment.kind == "embedded":
            return LocalCluster(**_embedded(deployment.options, workers))
        options = uniquely_named(deployment.options) if deployment.kind == "kubernetes" else deployment.options
        cluster = resolve_name(LAUNCHERS[deployment.kind])(**options)
    except ImportError as error:
        raise InputError(f"{error}. Install softcount with its `{deployment.kind}` extra.") from error
    except Exception as error:  # the SSH and Kubernetes libraries raise many exception types of their own
        cause = " ".join(str(error).split()).rstrip(".") or repr(error)
        raise RunError(f"Cannot start the {deployment.kind} cluster: {cause}. Check the file's [options].") from error
    if workers and deployment.kind != "ssh":  # an SSH cluster's size is fixed by its list of hosts
        cluster.scale(workers)
    return cluster


def _embedded(options: dict[str, Any], workers: int | None) -> dict[str, Any]:
    """The arguments of `LocalCluster`: our defaults, overridden by the cluster file's `options`."""
    count = workers or dask_internals.usable_cores()
    size: dict[str, Any]
    if options.get("processes"):
        size = {"n_workers": count, "threads_per_worker": 1, "preload": [preload.__name__]}
        size["worker_class"] = dask_internals.HastyNanny
    else:  # Threads by default: the kernels release the GIL, and nothing is imported or copied twice.
        size = {"n_workers": 1, "threads_per_worker": count, "memory_limit": dask_internals.usable_memory()}
        size["worker_class"] = dask_internals.HastyWorker
    quiet = {"processes": False, "scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
    return LOOPBACK | size | quiet | options
