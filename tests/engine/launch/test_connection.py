"""Which cluster a job gets, and how it is refused."""

import asyncio
import logging
import os
import socket
import time
from dataclasses import replace
from threading import Event
from urllib.request import urlopen

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, Security, Worker, worker_client
from waiting import until

from softcount.engine.checks import Check
from softcount.engine.dask_internals import dashboard_listener
from softcount.engine.launch import dashboard
from softcount.engine.launch.connection import LOOPBACK, connect
from softcount.engine.libraries import version_mismatch, versions
from softcount.engine.scheduler import SchedulerLink
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import InputError, RunError

LOCAL = {"processes": False, "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}


class Links(Watcher):
    link = None

    def __init__(self):
        self.notes = []

    def note(self, message):
        self.notes.append(message)

    def dashboard(self, link):
        self.link = link


def listening():
    return {one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN}


def test_the_embedded_cluster_listens_on_loopback_only_and_its_dashboard_loads():
    before, watcher = listening(), Links()
    with connect(None, 2, watcher) as cluster:
        assert cluster.workers.threads() == [2]
        for _ in range(2):
            with urlopen(watcher.link, timeout=30) as page:
                assert b"Bokeh" in page.read()
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
    assert listening() <= before


def test_the_embedded_cluster_closes_while_a_shard_is_still_running(tmp_path, monkeypatch):
    def long(folder):
        (folder / "began").touch()
        until((folder / "may-end").exists, seconds=25)
        (folder / "ended").touch()

    monkeypatch.setattr("softcount.engine.cluster.DRAIN_SECONDS", 0.1)
    with connect(None, 1, Watcher()) as cluster:
        running = Shards.spread(cluster, "folders", [tmp_path]).map(long).cache("long")
        until((tmp_path / "began").exists)
    (tmp_path / "may-end").touch()
    until((tmp_path / "ended").exists, seconds=10)
    del running


def test_the_callers_client_is_used_and_left_open(one_worker):
    with Client(one_worker) as client:
        with connect(None, None, Watcher()) as cluster:
            assert cluster.client is client
        assert client.status == "running"


class Impatient(Watcher):
    """Makes a failure of what would be a hang."""

    def __init__(self):
        self.deadline = time.monotonic() + 30

    def check(self):
        assert time.monotonic() < self.deadline


def test_a_run_may_itself_be_a_task_on_the_only_thread(one_worker):
    def run():
        with connect(None, None, Impatient()) as cluster:
            return Shards.spread(cluster, "numbers", [1, 2]).sum("total", int)

    def run_after_seceding():
        with worker_client():
            return run()

    with Client(one_worker) as client:
        assert [client.submit(task).result() for task in (run, run_after_seceding)] == [3, 3]


def test_an_asynchronous_client_is_refused_on_its_own_loop_and_used_from_a_thread(one_worker):
    def run():
        with connect(None, None, Impatient()) as cluster:
            return cluster.client, Shards.spread(cluster, "numbers", [1, 2]).sum("total", int)

    async def main():
        async with Client(one_worker, asynchronous=True) as client:
            with pytest.raises(InputError, match="to_thread"):
                run()
            assert await asyncio.to_thread(run) == (client, 3)

    asyncio.run(main())


def test_a_worker_that_restarts_unseen_at_the_same_address_is_checked_and_used_again():
    async def restart(old):
        port = old.port
        await old.close()
        return await Worker(site.scheduler_address, host="127.0.0.1", port=port, dashboard_address="127.0.0.1:0")

    quiet = {"processes": False, "scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=1, **LOOPBACK, **quiet) as site,
        connect(site.scheduler_address, None, Impatient()) as cluster,
    ):
        numbers, asleep = Shards.spread(cluster, "numbers", [1, 2]), Event()
        cluster.client.loop.add_callback(asleep.wait, 30)
        site.workers[0] = site.sync(restart, site.workers[0])
        asleep.set()
        assert numbers.sum("total", int) == 3


def test_the_time_for_which_the_client_is_suspended_is_not_the_schedulers_silence(cluster, monkeypatch):
    async def question():
        time.sleep(1.1)
        return await cluster.client.nthreads()

    monkeypatch.setattr("softcount.engine.scheduler.SCHEDULER_SECONDS", 1)
    assert replace(cluster.workers.link, patience=0).ask(question)


def test_a_scheduler_that_does_not_answer_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        (tmp_path / "mute.toml").write_text(f'kind = "existing"\naddress = "{address}"\nstart-seconds = 0.3')
        with pytest.raises(RunError, match=f"No Dask scheduler answers at {address}"):
            connect(str(tmp_path / "mute.toml"), None, Watcher()).__enter__()


def test_a_scheduler_without_workers_is_refused(tmp_path):
    (tmp_path / "empty.toml").write_text('kind = "embedded"\nstart-seconds = 1\noptions.n_workers = 0')
    with pytest.raises(RunError, match=r"has no workers\. Start some"):
        connect(str(tmp_path / "empty.toml"), None, Watcher()).__enter__()


def test_a_failed_check_names_the_worker_and_the_mend(one_worker, tmp_path):
    check = Check((tmp_path / "absent").read_text, "read the input", "Mount it.")
    with pytest.raises(RunError, match=r"Worker tcp://127.0.0.1:\d+ cannot read the input \(.*absent.*\)\. Mount it\."):
        connect(one_worker, None, Watcher(), [check]).__enter__()


def test_workers_that_are_all_out_of_memory_end_the_run(tmp_path):
    (tmp_path / "tiny.toml").write_text('kind = "embedded"\npatience-seconds = 0.5\noptions.memory_limit = "1MB"')
    with connect(str(tmp_path / "tiny.toml"), 1, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", range(3))
        with pytest.raises(RunError, match="out of memory"):
            any(shards.sum("zero", lambda n: 0) for _ in range(1000))


def test_shards_spill_to_disk_and_come_back_aligned(tmp_path):
    memory = "dask.distributed.worker.memory = { target = 0.01, spill = false, pause = false }"
    (tmp_path / "small.toml").write_text(f'kind = "embedded"\noptions.memory_limit = "100MB"\n{memory}')
    with connect(str(tmp_path / "small.toml"), 1, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", range(8)).map(lambda n: np.full(50_000, n)).cache("fill")
        assert shards.gather("look", lambda shard: (shard[0], shard.flags.behaved)) == [(n, True) for n in range(8)]
        assert sum(cluster.client.run(lambda dask_worker: len(dask_worker.data.disk)).values()) >= 3


def test_only_libraries_that_both_sides_have_can_differ():
    ours = versions()
    assert {"Python", "numba", "numpy", "pyarrow", "scikit-learn", "scipy"} <= ours.keys()
    assert version_mismatch({"Python": ours["Python"]}, ours) is None
    assert version_mismatch(ours | {"Python": "3.0"}, ours).startswith(
        f"has Python 3.0, while this has Python {ours['Python']}"
    )


@pytest.mark.parametrize(("most", "patience"), [(1, 60), (0, 0.1)])
def test_an_adaptive_cluster_is_given_time_to_start_a_worker(tmp_path, most, patience):
    quiet = {"scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp://", **LOCAL, **quiet) as adaptive:
        adaptive.adapt(minimum=0, maximum=most, interval="20ms", wait_count=50)
        text = f'kind = "existing"\naddress = "{adaptive.scheduler_address}"\nstart-seconds = 1\n'
        (file := tmp_path / "adaptive.toml").write_text(f"{text}patience-seconds = {patience}")
        if most:
            with connect(str(file), None, Watcher()) as cluster:
                assert Shards.spread(cluster, "numbers", range(4)).sum("total", int) == 6
        else:
            with pytest.raises(RunError, match=r"adaptive cluster .* has started no worker in 1\.1 s"):
                connect(str(file), None, Watcher()).__enter__()


def test_the_link_is_to_where_the_dashboard_listens_and_not_to_the_scheduler(monkeypatch):
    """As in the TLS recipe, the two have different addresses. Here both are on loopback."""
    pytest.importorskip("cryptography")
    options = {"host": "127.0.0.2" if psutil.LINUX else "127.0.0.1", "scheduler_kwargs": {"http_prefix": "/dask"}}
    with (
        LocalCluster(
            n_workers=0, protocol="tls://", security=(keys := Security.temporary()), **LOCAL, **options
        ) as site,
        Client(site.scheduler_address, security=keys, set_as_default=False) as client,
    ):
        dashboard.announce(SchedulerLink(client, watcher := Links()))
        with urlopen(watcher.link, timeout=30) as page:
            assert b"Bokeh" in page.read()
        assert not watcher.notes

        distant = replace(dashboard_listener(site.scheduler), machine="head-node")
        monkeypatch.setattr(SchedulerLink, "ask", lambda self, question: distant)
        dashboard.announce(SchedulerLink(client, watcher))
        assert watcher.notes[0].endswith(f"ssh -L {distant.port}:127.0.0.1:{distant.port} head-node")


def test_a_scheduler_without_a_dashboard_gives_no_link(one_worker):
    with connect(one_worker, None, watcher := Links()):
        assert watcher.link is None


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Makes a cluster file, given the script that stands in for sbatch."""
    pytest.importorskip("dask_jobqueue")
    monkeypatch.setenv("PATH", str(tmp_path))

    def file(sbatch):
        for name, script in {"sbatch": sbatch, "scancel": "true"}.items():
            if script:
                (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
                os.chmod(tmp_path / name, 0o700)
        (tmp_path / "slurm.toml").write_text(
            'kind = "slurm"\nworkers = 2\nstart-seconds = 1\n[options]\ncores = 1\nmemory = "1GB"\n'
            'scheduler_options = { host = "127.0.0.1", dashboard_address = "127.0.0.1:0", dashboard = false }'
        )
        return str(tmp_path / "slurm.toml")

    return file


@pytest.mark.parametrize(
    ("sbatch", "cause"),
    [
        ("echo 'sbatch: error: invalid partition' >&2; exit 1", "sbatch: error: invalid partition"),
        ("echo Welcome", "Could not parse job id"),
        (None, "No such file or directory: 'sbatch'"),
    ],
)
def test_a_refused_sbatch_is_one_line(slurm, caplog, sbatch, cause):
    with pytest.raises(RunError, match=f"^No job could be submitted to Slurm .*{cause}.*$"):
        connect(slurm(sbatch), None, Watcher()).__enter__()
    assert not [record for record in caplog.records if record.exc_info]


def test_the_run_waits_for_the_jobs_that_slurm_did_accept(slurm, tmp_path):
    file = slurm(f"set -C; true 2>&- > {tmp_path}/first && echo 17 && exit; echo 'Too many jobs' >&2; exit 1")
    with pytest.raises(RunError, match="has no workers"):
        connect(file, None, watcher := Links()).__enter__()
    assert watcher.notes == ["Slurm refused 1 of 2 jobs (Too many jobs)."]


def test_the_embedded_scheduler_never_gives_up_its_worker_however_long_the_process_is_suspended():
    with connect(None, 2, Links()) as cluster:
        assert cluster.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.worker_ttl) is None
