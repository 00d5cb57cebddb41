"""Which cluster a job gets, and how it is refused."""

import socket
from urllib.request import urlopen

import psutil
import pytest
from distributed import Client

from softcount.engine.connection import connect
from softcount.engine.roster import Check
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import RunError


class Links(Watcher):
    def dashboard(self, link):
        self.link = link


def listening():
    return {one.laddr for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN}


def test_the_embedded_cluster_listens_on_loopback_only_and_its_dashboard_loads():
    before, watcher = listening(), Links()
    with connect(None, 2, watcher) as cluster:
        assert cluster.roster.threads() == [2]
        for _ in range(2):
            with urlopen(watcher.link, timeout=30) as page:
                assert b"Bokeh" in page.read()
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
    assert listening() <= before


def test_the_callers_client_is_used_and_left_open(one_worker):
    with Client(one_worker) as client:
        with connect(None, None, Watcher()) as cluster:
            assert cluster.client is client
        assert client.status == "running"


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
