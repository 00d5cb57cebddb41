"""Real `dask scheduler` and `dask worker` processes on loopback, and one job to run on them."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tomli_w
from distributed import Client, Security
from saboteur import Saboteur
from waiting import until

from softcount.cli import run
from softcount.cli.parser import parse

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
ROUNDS = 24


@pytest.fixture(scope="session", autouse=True)
def dummy_credentials():
    """For this process and all that it starts, so that no test can reach a real account."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": os.environ.get("SOFTCOUNT_TEST_S3", "http://127.0.0.1:0"),
            "AWS_ACCESS_KEY_ID": "dummy-access-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }.items():
            patch.setenv(name, value)
        yield


class Site:
    """A scheduler, its workers, and the cluster file that names it."""

    def __init__(self, folder, tls):
        self.folder, self.workers, self._exits = folder, {}, ExitStack()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.address, self._flags, self._config, security = f"tcp://127.0.0.1:{port}", LOOPBACK, {}, None
        if tls:
            made, cert, key = Security.temporary(), str(folder / "cert.pem"), str(folder / "key.pem")
            Path(cert).write_text(made.tls_client_cert)
            Path(key).write_text(made.tls_client_key)
            self.address = f"tls://127.0.0.1:{port}"
            self._flags = [*LOOPBACK, "--protocol", "tls", "--tls-ca-file", cert, "--tls-cert", cert, "--tls-key", key]
            files = {"ca-file": cert, "client": {"cert": cert, "key": key}}
            self._config = {"distributed": {"comm": {"require-encryption": True, "tls": files}}}
            security = Security(tls_ca_file=cert, tls_client_cert=cert, tls_client_key=key, require_encryption=True)
        self.scheduler = self._start("scheduler", "--port", str(port))
        self.client = Client(self.address, security=security, set_as_default=False, timeout=60)
        self.file = self.cluster_file()

    def cluster_file(self, patience=60):
        file = self.folder / f"cluster-{patience}.toml"
        values = {"kind": "existing", "address": self.address, "patience-seconds": patience, "dask": self._config}
        file.write_text(tomli_w.dumps(values))
        return file

    def staff(self, count, **environment):
        """Start or kill workers until there are so many, and wait for the scheduler to know."""
        while len(self.workers) > count:
            self.kill(next(reversed(self.workers)))
        while len(self.workers) < count:
            name, flags = os.urandom(4).hex(), ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
            self.workers[f"w{name}"] = self._start("worker", self.address, "--name", f"w{name}", *flags, **environment)
        until(lambda: set(self.names().values()) == self.workers.keys())

    def names(self):
        """By address."""
        workers = self.client.sync(self.client.scheduler.identity)["workers"]
        return {address: worker["name"] for address, worker in workers.items() if worker["status"] == "running"}

    def kill(self, name):
        _kill(self.workers.pop(name))

    def close(self):
        with self._exits, suppress(OSError):
            self.client.close(timeout=2)

    def _start(self, role, *arguments, **environment):
        quick = {"OPENBLAS_NUM_THREADS": "1", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false"}
        with (self.folder / f"{role}.log").open("a") as log:
            command = [sys.executable, "-m", "dask", role, *arguments, *self._flags]
            process = psutil.Popen(command, stdout=log, stderr=log, env=os.environ | quick | environment)
        self._exits.callback(_kill, process)
        return process


def _kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()
    process.wait()


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("site"), tls=True)) as started:
        yield started


@pytest.fixture
def site(shared_site):
    """Over TLS, with the workers that the last test left: at least one."""
    shared_site.staff(max(1, len(shared_site.workers)))
    return shared_site


@pytest.fixture
def own_site(tmp_path_factory):
    """Over plain TCP, with no workers, for a test to destroy."""
    with closing(Site(tmp_path_factory.mktemp("site"), tls=False)) as started:
        yield started


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Enough text for a few shards, on two topics that share most of their words. A few rows are labelled."""
    random, rows = np.random.default_rng(0), 4000
    topics = random.integers(2, size=rows)
    words = (random.zipf(1.3, (rows, 45)) + 3 * topics[:, None]) % 2000
    labels = [f"topic-{topic}" if row % 200 == 0 else None for row, topic in enumerate(topics)]
    file = tmp_path_factory.mktemp("corpus") / "corpus.parquet"
    pq.write_table(pa.table({"text": [" ".join(f"word{n}" for n in row) for row in words], "label": labels}), file)
    return file


@dataclass
class Validation:
    """The job, with a folder of its own."""

    data: object
    out: object
    exits: ExitStack = None

    def arguments(self, scheduler, *more):
        job = ["classify", self.data, "--method", "em", "--tolerance", 0, "--folds", 0]
        job += [] if "--rounds" in more else ["--rounds", ROUNDS]
        return [str(word) for word in (*job, "--out", self.out, "--scheduler", scheduler, *more)]

    def run(self, scheduler, round=None, before=lambda: None, during=None):
        """In this process. Returns the rounds that were done already."""
        saboteur = Saboteur(round, before, during)
        parse(self.arguments(scheduler))(saboteur)
        assert not saboteur.in_pass
        return saboteur.seen[0]

    def spawn(self, scheduler, *more):
        """As a process group of its own, as a shell would."""
        command = [sys.executable, "-m", "softcount", *self.arguments(scheduler, *more)]
        # A shell has its background jobs ignore Ctrl-C. A child inherits that, but does not inherit a handler.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
        finally:
            signal.signal(signal.SIGINT, before)
        self.exits.callback(_kill, process)
        return process

    def checkpoints(self):
        return sorted(self.out.glob("checkpoints/em/round-*/state.zip"))

    def litter(self):
        return [path.name for path in self.out.rglob(".*") if path.name not in (".status.json", ".stages")]


@pytest.fixture
def trial(corpus, tmp_path):
    with ExitStack() as exits:
        yield Validation(corpus, tmp_path / "run", exits)


@pytest.fixture(scope="session")
def undisturbed(corpus, tmp_path_factory):
    """The folder of the job on an embedded cluster."""
    out = tmp_path_factory.mktemp("undisturbed")
    assert run(Validation(corpus, out).arguments("embedded")) == 0
    assert len(list(out.glob("predictions/*"))) > 3
    return out


@pytest.fixture
def check_finished(undisturbed, contents, metrics):
    """Assert that a trial has the bits of the undisturbed run, and has left nothing else."""

    def check(trial):
        assert contents(trial.out) == contents(undisturbed)
        assert metrics(trial.out) == metrics(undisturbed)
        assert not trial.litter()

    return check
