"""The partitions of a Dask frame, as shards."""

import logging

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import LocalCluster

from softcount.engine.launch.connection import LOOPBACK, connect
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher

FRAME = dd.from_pandas(pd.DataFrame({"number": range(12)}), npartitions=6)


def test_partitions_are_computed_again_when_their_worker_is_lost_even_if_one_thread_is_left():
    quiet = {"processes": False, "scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK, **quiet) as site,
        connect(site.scheduler_address, None, Watcher()) as cluster,
    ):
        shards = Shards.of_frame(cluster, FRAME)
        assert shards.sum("count", len) == 12
        fuller = max(site.workers.values(), key=lambda worker: len(worker.data))
        site.sync(fuller.close)
        assert shards.sum("numbers", lambda part: part["number"].tolist()) == list(range(12))


def test_partitions_that_dask_joins_are_each_read_once(cluster, tmp_path):
    FRAME.assign(a=0, b=0, c=0).to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    narrow = dd.read_parquet(tmp_path)[["number"]].assign(label="")
    shards = Shards.of_frame(cluster, narrow)
    assert len(shards) < narrow.npartitions
    assert shards.sum("numbers", lambda part: part["number"].tolist()) == list(range(12))


def test_an_error_in_the_frame_reaches_the_caller(cluster):
    with pytest.raises(ZeroDivisionError):
        Shards.of_frame(cluster, FRAME.map_partitions(lambda part: 1 / 0, meta=FRAME._meta)).sum("count", len)
