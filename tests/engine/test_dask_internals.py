"""Each of Dask's private parts that the engine uses, on a real cluster. A failure here means that Dask has changed."""

import logging
import operator
import os
import socket
import time
from urllib.request import urlopen

import dask.config
import psutil
import pytest
from dask.tokenize import tokenize
from distributed import Client, Event, KilledWorker, LocalCluster, wait
from distributed.core import Status

from softcount.engine import dask_internals as internals
from softcount.engine.parcel import Packed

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


def test_a_packed_value_is_tokenised_without_its_content():
    one, twin = Packed(b"model"), Packed(b"model")
    assert tokenize(one) == tokenize(one) != tokenize(twin)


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
    assert internals.is_connected(client)
    assert internals.scheduler_address(client) == site.scheduler_address
    client.close()
    assert not internals.is_connected(client)
    assert internals.scheduler_address(client) is None
    with pytest.raises(internals.CONNECTION_ERRORS):
        client.submit(int)


def test_a_gather_runs_on_the_clients_event_loop(client):
    gathering = client.gather([client.submit(operator.add, 1, 2)], asynchronous=True)
    assert internals.start_on_event_loop(client, gathering).result(20) == [3]


def test_a_paused_worker_is_reported_and_its_threads_are_not_counted(site, client):
    running, paused = site.workers.values()
    paused.memory_manager.memory_pause_fraction = False  # or its monitor would resume it
    site.loop.add_callback(setattr, paused, "status", Status.paused)
    try:
        expected = {running.address: "running", paused.address: "paused"}
        eventually(lambda: client.sync(internals.worker_statuses, client) == expected)
        assert internals.running_threads(site.scheduler) == {running.address: 1}
    finally:
        site.loop.add_callback(setattr, paused, "status", Status.running)
    eventually(lambda: len(internals.running_threads(site.scheduler)) == 2)


def test_the_scheduler_has_a_task_only_once_it_is_submitted(client):
    assert not client.sync(internals.scheduler_has_task, client, "new")
    future = client.submit(int, key="new")
    eventually(lambda: client.sync(internals.scheduler_has_task, client, future.key))


def test_a_released_task_is_unfinished_until_it_ends(site, client):
    def unfinished(key_part):
        return any(client.run(internals.has_unfinished_task, key_part, callback_timeout=20).values())

    began, may_end = Event("began", client), Event("may-end", client)
    future = client.submit(lambda: (Event("began").set(), Event("may-end").wait(20)), key="slow")
    assert began.wait(20)
    assert unfinished("slow")
    future.release()
    eventually(lambda: "slow" not in site.scheduler.tasks)
    assert unfinished("slow")
    assert not unfinished("another")
    may_end.set()
    eventually(lambda: not unfinished("slow"))


def test_a_result_is_found_sized_and_moved(site, client):
    source, destination = (worker.address for worker in site.workers.values())
    assert internals.holders(site.scheduler, "shard") == []
    wait(future := client.submit(bytes, 5000, key="shard", workers=[source]))
    assert internals.holders(site.scheduler, "shard") == [source]
    assert 5000 <= internals.result_bytes(site.scheduler, "shard") < 6000
    site.sync(internals.move_result, site.scheduler, "shard", destination)
    assert internals.holders(site.scheduler, "shard") == [destination]
    assert future.result() == bytes(5000)


def test_a_killed_worker_is_named():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        start(1) as site,
        Client(site.scheduler_address, set_as_default=False) as client,
    ):
        address, future = site.workers[0].address, client.submit(time.sleep, 0.5)
        eventually(lambda: client.processing()[address])
        site.sync(site.scheduler.remove_worker, address, stimulus_id="test")
        with pytest.raises(KilledWorker) as caught:
            future.result(20)
        assert internals.dead_worker_address(caught.value) == address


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
