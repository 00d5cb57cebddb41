"""A scheduler, two workers and a client as separate hosts, each with its own address and mounts."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hosts import Host, Network
from samples import write_input
from waiting import until

QUIET = {"OPENBLAS_NUM_THREADS": "1", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false"}
QUIET |= {f"DASK_DISTRIBUTED__COMM__TIMEOUTS__{name}": "300s" for name in ("CONNECT", "TCP")}  # outlast a partition

EVERY_VERB = """
[steps]
import = { verb = "import", data = "INPUT/sentences.txt", sentences = true }
classify = { verb = "classify", data = "INPUT/corpus.csv", labelled = "INPUT/labels.csv", method = "em", export = 0.5 }
count = { verb = "count", run = "{classify}", data = "INPUT/corpus.csv", by = "date:month" }
predict = { verb = "predict", run = "{classify}", data = "INPUT/corpus.parquet" }
cluster = { verb = "cluster", data = "INPUT/corpus.parquet", clusters = 3 }
condense = { verb = "condense", data = "INPUT/corpus.parquet", labelled = "INPUT/labels.csv" }
topics = { verb = "topics", data = "INPUT/corpus.parquet", topics = 3, rounds = 5, sweeps = 1, restarts = 1 }
brown = { verb = "brown", data = "{import}", clusters = 3 }
align = { verb = "align", data = "INPUT/pairs.txt" }
tag = { verb = "tag", data = "INPUT/sentences.txt", labelled = "INPUT/train.conllu", rounds = 1, conllu = true }
grammar = { verb = "grammar", data = "INPUT/sentences.txt", labelled = "INPUT/trees.mrg", rounds = 1 }
suggest = { verb = "suggest", run = "{classify}", out = "OUT/next.csv", count = 5 }
"""


@dataclass
class Hosts:
    network: Network
    scheduler: Host
    client: Host
    private: Path  # a folder that only the client has
    log: Path

    def start_dask(self, host, *arguments):
        host.unmount(self.private)
        listening = ["--host", host.address, "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *listening]
            return host.start(*command, stdout=log, stderr=log, env=os.environ | QUIET)

    def start_worker(self, host):
        process = self.start_dask(host, "worker", f"{self.scheduler.address}:8786", "--no-nanny", "--nthreads", 1)
        until(lambda: f"Register worker addr: tcp://{host.address}:" in self.log.read_text(), seconds=120)
        return process

    def cluster_file(self, patience):
        file = self.private / "cluster.toml"
        address = f"tcp://{self.scheduler.address}:8786"
        file.write_text(f'kind = "existing"\naddress = "{address}"\nstart-seconds = 60\npatience-seconds = {patience}')
        return file

    def softcount(self, *arguments):
        command = [sys.executable, "-m", "softcount", *arguments]
        return self.client.start(*command, stderr=subprocess.PIPE, text=True, env=os.environ | QUIET)


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with ExitStack() as exits:
        try:
            network = exits.enter_context(Network())
            scheduler, client = network.add_host(), network.add_host()
        except OSError as error:
            pytest.skip(f"cannot make network namespaces, which takes Linux, util-linux and iproute2: {error}")
        log = tmp_path_factory.mktemp("hosts") / "dask.log"
        made = Hosts(network, scheduler, client, tmp_path_factory.mktemp("private"), log)
        made.start_dask(scheduler, "scheduler")
        yield made


@pytest.fixture(scope="module")
def workers(hosts):
    two = [hosts.network.add_host(), hosts.network.add_host()]
    for host in two:
        hosts.start_worker(host)
    return two


def finished(client):
    """What a client said, once it has succeeded."""
    messages = client.communicate(timeout=300)[1]
    assert client.returncode == 0, messages
    return messages


def test_a_job_outlasts_a_partition_and_a_newcomer_that_lacks_a_mount(hosts, workers, trial, check_finished):
    client = hosts.softcount(*trial.arguments(hosts.cluster_file(patience=200)))
    until(trial.checkpoints, seconds=120)
    client.suspend()
    for host in workers:
        hosts.network.cut_off(host)
    client.resume()

    newcomer = hosts.network.add_host()
    newcomer.unmount(trial.data.parent)
    process = hosts.start_worker(newcomer)
    note = next(line for line in client.stderr if "without it" in line)
    for host in workers:
        hosts.network.reconnect(host)
    finished(client)
    process.kill()
    assert note.startswith(f"Worker tcp://{newcomer.address}:")
    assert "cannot read the input" in note
    check_finished(trial)


def test_every_verb_runs_from_a_laptop_that_reaches_only_the_scheduler(hosts, workers, command):
    def job(name):
        out = hosts.private / name
        text = EVERY_VERB.replace("INPUT", str(hosts.private)).replace("OUT", str(out))
        (file := hosts.private / f"{name}.toml").write_text(f'out = "{out}"\n{text}')
        return file

    def results(name):
        """All that the steps wrote, but for the files that name their folder or a time."""
        out, dated = hosts.private / name, {"job.toml", "run.json", "report.html", "_steps.json", ".status.json"}
        dated |= {"count.html", ".count.html.sha256"}
        found = [file for file in out.rglob("*") if file.is_file() and file.name not in dated]
        return {str(file.relative_to(out)): file.read_bytes() for file in found if "checkpoints" not in file.parts}

    for name in (
        "corpus.csv",
        "corpus.parquet",
        "labels.csv",
        "sentences.txt",
        "pairs.txt",
        "train.conllu",
        "trees.mrg",
    ):
        write_input(hosts.private / name)
    for host in workers:
        hosts.client.run(f"ip route add unreachable {host.address}")
    try:
        client = hosts.softcount("run", job("laptop"), "--scheduler", hosts.cluster_file(patience=60))
        command("run", job("embedded"))
        messages = finished(client)
    finally:
        for host in workers:
            hosts.client.run(f"ip route delete unreachable {host.address}")
    assert "No worker can read the input, so this machine does it for them" in messages
    assert {"next.csv", "tag/predictions.conllu", "predict/part-000000.parquet"} <= results("laptop").keys()
    assert results("laptop") == results("embedded")


def test_a_job_from_a_laptop_goes_on_without_a_worker_that_is_cut_off(hosts, workers, trial, check_finished):
    trial.data, trial.out = Path(shutil.copy(trial.data, hosts.private / "large.parquet")), hosts.private / "run"
    client = hosts.softcount(*trial.arguments(hosts.cluster_file(patience=4)))
    until(trial.checkpoints, seconds=120)
    client.suspend()
    hosts.network.cut_off(workers[0])
    client.resume()
    try:
        messages = finished(client)
    finally:
        hosts.network.reconnect(workers[0])
    assert f"Worker tcp://{workers[0].address}:" in messages
    assert "has been silent for 4 s" in messages
    check_finished(trial)
