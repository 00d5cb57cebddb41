"""Each of Dask's private parts that the engine uses, on a real cluster. A failure here means that Dask has changed."""

import asyncio
import logging
import operator
import os
import socket
import time
from urllib.request import urlopen

import psutil
import pytest
from distributed import Client, LocalCluster, get_worker
from distributed.core import Status

from softcount.engine import dask_internals as internals

SCHEDULER = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def start(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        **SCHEDULER,
    )


@pytest.fixture(scope="module")
def site():
    with start(2) as cluster:
        yield cluster


@pytest.fixture
def client(site):
    with Client(site.scheduler_address, set_as_default=False) as client:
        yield client


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_cores_and_the_memory_are_within_the_machines():
    assert 1 <= internals.usable_cores() <= os.cpu_count()
    assert 1 << 20 < internals.usable_memory() <= psutil.virtual_memory().total


def test_logs_are_silenced_for_a_block(monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed"), "handlers", [handler := logging.StreamHandler()])
    with internals.logs_silenced(logging.CRITICAL):
        assert handler.level == logging.CRITICAL
    assert handler.level == logging.NOTSET


def test_a_port_that_never_replies_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(OSError):  # noqa: PT011
        internals.HandshakeTimeoutClient(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.1, set_as_default=False)


def test_a_client_starts_through_the_method_that_the_timeout_wraps(site):
    class Recording(internals.HandshakeTimeoutClient):
        async def _start(self, timeout=None, **options):
            self.given_timeout = timeout
            return await super()._start(timeout, **options)

    with Recording(site.scheduler_address, timeout=20, set_as_default=False) as client:
        assert client.given_timeout == 20


def test_a_closed_client_is_told_from_a_connected_one(site, client):
    assert internals.scheduler_address(client) == site.scheduler_address
    client.close()
    assert internals.scheduler_address(client) is None
    with pytest.raises(internals.CONNECTION_ERRORS):
        client.submit(int)


def test_a_gather_runs_on_the_clients_event_loop(client):
    gathering = client.gather([client.submit(operator.add, 1, 2)], asynchronous=True)
    assert internals.start_on_event_loop(client, gathering).result(20) == [3]


def test_a_function_is_called_on_the_clients_event_loop(client):
    loops = []
    internals.call_on_event_loop(client, lambda: loops.append(asyncio.get_running_loop()))
    eventually(lambda: loops)


def test_a_paused_worker_is_listed_as_such(site, client):
    def statuses():
        return {address: one.status for address, one in client.sync(internals.worker_listings, client).items()}

    running, paused = site.workers.values()
    paused.memory_manager.memory_pause_fraction = False  # or its monitor would resume it
    site.loop.add_callback(setattr, paused, "status", Status.paused)
    try:
        eventually(lambda: statuses() == {running.address: "running", paused.address: "paused"})
        assert [internals.is_paused(worker) for worker in (running, paused)] == [False, True]
        assert not internals.is_closing(paused)
    finally:
        site.loop.add_callback(setattr, paused, "status", Status.running)
    eventually(lambda: set(statuses().values()) == {"running"})


def test_a_workers_heartbeats_show_in_its_listing(site, client):
    def listing():
        return client.sync(internals.worker_listings, client)[site.workers[0].address]

    first = listing()
    assert (first.threads, internals.heartbeat_seconds(2)) == (1, 0.5)
    eventually(lambda: listing().last_heard > first.last_heard)


def test_the_scheduler_has_a_task_only_once_it_is_submitted(client):
    assert not client.sync(internals.scheduler_has_task, client, "new")
    future = client.submit(int, key="new")
    eventually(lambda: client.sync(internals.scheduler_has_task, client, future.key))


@pytest.mark.parametrize("size", [3, 3 << 20])
def test_a_request_reaches_a_worker_from_a_client_through_the_scheduler_and_from_a_worker(site, client, size):
    async def reply(depot, content):
        return depot.encode() + content if depot else None

    one, other = site.workers.values()
    internals.serve_requests(one, reply)
    for depot, expected in [("a", b"a" + bytes(size)), ("", None)]:
        arguments = (one.address, depot, bytes(size))
        assert client.sync(internals.request, client, *arguments) == expected
        assert client.sync(internals.request_through_scheduler, client, *arguments) == expected
        assert site.sync(internals.request, other, *arguments) == expected


def test_a_coroutine_gives_back_its_thread_and_sees_that_it_is_cancelled(site, client):
    async def hold():
        internals.give_back_thread(worker := get_worker(), "hold")
        while not internals.is_cancelled(worker, "hold"):
            await asyncio.sleep(0.01)

    worker = site.workers[0]
    holding = client.submit(hold, key="hold", workers=[worker.address])
    eventually(lambda: "hold" in worker.state.tasks)
    assert client.submit(abs, -1, workers=[worker.address]).result(20) == 1
    holding.release()
    eventually(lambda: "hold" not in worker.state.tasks)


def test_a_worker_gets_the_result_of_any_task(site, client):
    one, other = site.workers.values()
    future = client.submit(bytes, 50, key="partition", workers=[one.address])
    future.result(20)
    assert [site.sync(internals.task_result, worker, future.key) for worker in (one, other)] == [bytes(50)] * 2
    with pytest.raises(LookupError):
        site.sync(internals.task_result, other, "unknown")


def test_an_adaptive_cluster_is_recognised():
    with start(0) as site, Client(site.scheduler_address, set_as_default=False) as client:
        assert not client.run_on_scheduler(internals.is_adaptive)
        site.adapt(minimum=0, maximum=0, interval="10ms")
        eventually(lambda: client.run_on_scheduler(internals.is_adaptive))


def test_the_dashboard_loads_at_its_first_visit_and_is_then_found(site, client):
    port = internals.serve_dashboard_on_demand(site.scheduler)
    assert client.run_on_scheduler(internals.dashboard_listener) is None
    with urlopen(internals.dashboard_link("127.0.0.1", port), timeout=30) as page:
        assert b"Bokeh" in page.read()
    expected = internals.Listener(socket.gethostname(), "127.0.0.1", port, prefix="", encrypted=False)
    assert client.run_on_scheduler(internals.dashboard_listener) == expected


def test_a_refused_batch_job_is_returned_with_its_complaint(tmp_path, monkeypatch):
    pytest.importorskip("dask_jobqueue")
    from softcount.engine.launch.slurm import Job, SlurmCluster

    (sbatch := tmp_path / "sbatch").write_text("#!/bin/sh\necho 'No such queue' >&2\nexit 1\n")
    sbatch.chmod(0o755)
    monkeypatch.setattr(Job, "submit_command", str(sbatch))
    with SlurmCluster(cores=1, memory="1GB", scheduler_options=SCHEDULER | {"dashboard": False}) as cluster:
        cluster.scale(2)
        assert [job.refusal for job in internals.submitted_jobs(cluster)] == ["No such queue"] * 2
