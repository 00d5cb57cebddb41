"""Each of Dask's private parts that the engine uses, on a real cluster. A failure here means that Dask has changed."""

import logging
import operator
import os
import socket
import time
from urllib.request import urlopen

import psutil
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_worker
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


def test_a_port_that_never_replies_times_out_and_leaves_the_client_closed():
    client = internals.HandshakeTimeoutClient.__new__(internals.HandshakeTimeoutClient)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(OSError):  # noqa: PT011
        client.__init__(f"127.0.0.1:{silent.getsockname()[1]}", timeout=1, set_as_default=False)
    assert client.status == "closed"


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


def test_a_paused_worker_is_listed_as_such(site, client):
    def statuses():
        return {address: one.status for address, one in client.sync(internals.worker_listings, client).items()}

    running, paused = site.workers.values()
    paused.memory_manager.memory_pause_fraction = False  # or its monitor would resume it
    site.loop.add_callback(setattr, paused, "status", Status.paused)
    try:
        eventually(lambda: statuses() == {running.address: "running", paused.address: "paused"})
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


def test_a_task_that_waits_for_a_resource_runs_on_the_worker_that_is_granted_it(site, client):
    waiting = client.submit(lambda: get_worker().address, resources={"ticket": 1})
    eventually(lambda: site.scheduler.unrunnable)
    client.sync(internals.grant_resource, client, site.workers[1].address, "ticket", 1)
    assert waiting.result(20) == site.workers[1].address


def test_a_running_task_sees_that_it_is_cancelled_and_is_seen_until_it_ends(client, tmp_path):
    def until_cancelled():
        (tmp_path / "began").touch()
        eventually(lambda: internals.is_cancelled(get_worker(), "long"))
        (tmp_path / "cancelled").touch()
        eventually((tmp_path / "may-end").exists)

    def is_running():
        return any(client.run(internals.is_running, "long").values())

    future = client.submit(until_cancelled, key="long")
    eventually((tmp_path / "began").exists)
    assert not (tmp_path / "cancelled").exists()
    future.cancel()
    eventually((tmp_path / "cancelled").exists)
    assert is_running()
    (tmp_path / "may-end").touch()
    eventually(lambda: not is_running())


def test_a_task_gives_its_thread_back_once_and_any_other_thread_has_none_to_give(client, tmp_path):
    def wait_for_the_next():
        with internals.thread_given_back(), internals.thread_given_back():
            (tmp_path / "began").touch()
            eventually((tmp_path / "next").exists)

    worker = min(client.nthreads())
    first = client.submit(wait_for_the_next, workers=[worker])
    eventually((tmp_path / "began").exists)
    with internals.thread_given_back():
        client.gather([first, client.submit((tmp_path / "next").touch, workers=[worker])])


def test_a_plugin_is_added_to_one_worker(site):
    internals.add_plugin(site.workers[0], plugin := WorkerPlugin())
    eventually(lambda: plugin in site.workers[0].plugins.values())
    assert plugin not in site.workers[1].plugins.values()


def test_restarting_a_worker_without_a_nanny_removes_it():
    with start(2) as site, Client(site.scheduler_address, set_as_default=False) as client:
        gone, left = (worker.address for worker in site.workers.values())
        client.sync(internals.restart_workers, client, [gone])
        assert list(client.nthreads()) == [left]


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
    from softcount.engine.launch.slurm import SlurmCluster, WorkerJob

    (sbatch := tmp_path / "sbatch").write_text("#!/bin/sh\necho 'No such queue' >&2\nexit 1\n")
    sbatch.chmod(0o755)
    monkeypatch.setattr(WorkerJob, "submit_command", str(sbatch))
    with SlurmCluster(cores=1, memory="1GB", scheduler_options=SCHEDULER | {"dashboard": False}) as cluster:
        cluster.scale(2)
        assert [job.refusal for job in internals.submitted_jobs(cluster)] == ["No such queue"] * 2
