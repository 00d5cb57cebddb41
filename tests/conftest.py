"""Real in-process Dask clusters, shared by all tests."""

import json
import logging
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from distributed import LocalCluster

from softcount.cli import run
from softcount.engine.launch.connection import connect
from softcount.engine.watcher import Watcher


@contextmanager
def local_cluster(workers):
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit="8GB",  # The size of a block follows it.
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as started:
        yield started.scheduler_address


@pytest.fixture(scope="session")
def one_worker():
    """A scheduler's address."""
    with local_cluster(1) as address:
        yield address


@pytest.fixture(scope="session")
def three_workers():
    """A scheduler's address."""
    with local_cluster(3) as address:
        yield address


@pytest.fixture(autouse=True)
def every_stage_is_slow(monkeypatch):
    """So that every stage's result is stored, as it would be in a large job."""
    monkeypatch.setattr("softcount.store.checkpoints.SLOW_SECONDS", 0)


@pytest.fixture
def cluster(one_worker):
    with connect(one_worker, None, Watcher()) as cluster:
        yield cluster


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run `softcount ARGUMENTS` in this process, and check its exit status."""

    def call(*arguments, status=0):
        result = Result(run(list(map(str, arguments))), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return call


@pytest.fixture
def contents():
    """The bytes of a run's model and predictions, by name, for comparing runs bit for bit."""

    def read(folder):
        files = [file for part in ("model", "predictions") for file in (Path(folder) / part).glob("*")]
        assert files
        return {str(file.relative_to(folder)): file.read_bytes() for file in files}

    return read


@pytest.fixture
def metrics():
    return lambda folder: json.loads((Path(folder) / "metrics.json").read_text())
