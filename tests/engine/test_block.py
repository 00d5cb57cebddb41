"""Shards that are too large for the workers' memory: each is written once, and removed when Dask lets go of it."""

import logging
from pathlib import Path

import dask.config
import numpy as np
import psutil
import pyarrow as pa
import pytest
from distributed import LocalCluster
from scipy import sparse
from waiting import until

from softcount.engine.launch.connection import LOOPBACK, connect
from softcount.engine.shard_file import ShardFile
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher


def filled(number):
    return np.random.default_rng(number).normal(size=50_001)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Two workers on which any array is large, and two arrays fill the memory."""
    monkeypatch.setattr("softcount.engine.workers.MEMORY_SHARE", 0.001)
    quiet = {"processes": False, "scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
    each = {"threads_per_worker": 1, "memory_limit": "100MB", "local_directory": tmp_path}
    memory = {"target": 0.009, "spill": False, "pause": False}
    with (
        dask.config.set({f"distributed.worker.memory.{name}": value for name, value in memory.items()}),
        LocalCluster(n_workers=2, **each, **LOOPBACK, **quiet) as one,
    ):
        yield one


def files(folder):
    return {file: file.stat().st_mtime_ns for file in Path(folder).rglob("shard-*")}


def test_a_mapped_shard_is_the_same_and_its_arrays_are_aligned_and_writable(tmp_path):
    shard = {
        "odd": np.ones(3, np.int8),
        "by columns": np.asfortranarray(np.arange(12.0).reshape(3, 4)),
        "strided": np.arange(10)[::2],
        "empty": np.zeros((0, 3)),
        "matrix": sparse.csr_array(np.eye(3)),
        "words": pa.array(["red", None, "fox"]),
    }
    file = ShardFile(shard, str(tmp_path))
    mapped = file.mapped()
    assert mapped.pop("words") == shard["words"]
    assert (mapped.pop("matrix") != shard["matrix"]).nnz == 0
    for name, array in mapped.items():
        np.testing.assert_array_equal(array, shard[name], strict=True)
        assert array.flags.behaved
    mapped["odd"][:] = 0
    assert file.mapped()["odd"].all()
    del file, mapped, array
    assert not files(tmp_path)


def test_large_shards_are_written_once_however_often_they_spill_and_are_removed_after(site, tmp_path):
    expected = Shards.here(*map(filled, range(8))).sum("total", np.sum)
    site.scale(1)
    until(lambda: len(site.scheduler.workers) == 1)
    with connect(site.scheduler_address, None, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", range(8)).map(filled).cache("fill")
        assert shards.sum("total", np.sum) == expected
        written = files(tmp_path)
        assert [shards.sum("total", np.sum) for _ in range(3)] == [expected] * 3
        assert len(written) == 8
        assert files(tmp_path) == written
        [worker] = site.workers.values()
        assert len(worker.data.disk) >= 3
        assert worker.data.spilled_total.disk < 5000
        del shards
        until(lambda: not any(tmp_path.rglob("shard-*")))


def test_a_block_that_moves_takes_its_shards_along(site, tmp_path):
    def filled_once(number):
        (tmp_path / f"made-{number}").touch(exist_ok=False)
        return filled(number)

    with connect(site.scheduler_address, None, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", range(8)).map(filled_once).cache("fill")
        before = shards.sum("total", np.sum)
        gone, left = sorted(site.workers.values(), key=lambda worker: -len(worker.data))
        cluster.client.retire_workers([gone.address])
        assert shards.sum("total", np.sum) == before
        assert len(files(left.local_directory)) == 8
    until(lambda: not any(tmp_path.rglob("shard-*")))


def test_a_small_part_of_a_large_shard_does_not_keep_its_file_open(site, tmp_path):
    with connect(site.scheduler_address, None, Watcher()) as cluster:
        large = Shards.spread(cluster, "numbers", range(4)).map(filled).cache("fill")
        small = large.map(lambda array: array[:3]).cache("cut")
        assert small.gather("first", np.take, 0) == [filled(number)[0] for number in range(4)]
        assert len(files(tmp_path)) >= 4
        assert not [file for file in psutil.Process().open_files() if Path(file.path) in files(tmp_path)]


def test_a_shard_stays_in_memory_if_the_disk_is_full(site, tmp_path, monkeypatch):
    def full(**where):
        raise OSError("No space left on device")

    monkeypatch.setattr("softcount.engine.shard_file.mkstemp", full)
    with connect(site.scheduler_address, None, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", range(3)).map(filled).cache("fill")
        assert shards.gather("first", np.take, 0) == [filled(number)[0] for number in range(3)]
    assert not files(tmp_path)
