"""The passes: their order, their bits, and what they leave behind."""

import time
from functools import reduce
from operator import add

import numpy as np
import pytest
from distributed import Client
from threadpoolctl import threadpool_info

from softcount.engine.cluster import FAN_IN, Cluster
from softcount.engine.parcel import wrap
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.models.counts import RowCounts
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place


@pytest.mark.parametrize("count", [1, FAN_IN, FAN_IN**2 + 3])
def test_a_sum_takes_the_shards_in_order(cluster, count):
    assert Shards.spread(cluster, "numbers", range(count)).sum("list", lambda n: [n]) == list(range(count))


def test_a_sum_has_the_same_bits_on_one_worker_and_on_three(one_worker, three_workers):
    random = np.random.default_rng(0)
    arrays = [random.normal(size=100_001) * 10.0 ** random.integers(-8, 8) for _ in range(20)]

    def statistics(array, weights):
        return np.array([array.sum(), array @ weights])

    leaves = [statistics(array, arrays[0]) for array in arrays]
    tree = reduce(add, (reduce(add, leaves[at : at + FAN_IN]) for at in range(0, 20, FAN_IN)))
    for address in (one_worker, three_workers):
        with Client(address, set_as_default=False) as client:
            shards = Shards.spread(Cluster(client, Watcher()), "arrays", arrays)
            assert shards.sum("statistics", statistics, arrays[0]).tobytes() == tree.tobytes()


def test_arrays_arrive_aligned_and_writable_and_blas_has_one_thread(cluster):
    def inspect(shard):
        return shard[1], shard[1].flags.behaved, {pool["num_threads"] for pool in threadpool_info()}

    shards = Shards.spread(cluster, "arrays", [(b"odd", np.ones(200_001))])
    [(back, behaved, threads)] = shards.gather("inspect", inspect)
    assert (behaved, back.flags.behaved, threads) == (True, True, {1})


def test_views_compose(cluster):
    letters = Shards.spread(cluster, "letters", "abc")
    both = letters.map(str.upper).cache("upper").zip(letters.zip(letters.map(ord))).numbered()
    assert both.gather("look", lambda shard: shard)[2] == (2, ("C", ("c", 99)))


def test_a_repeated_pass_sees_its_new_arguments(cluster):
    shards = Shards.spread(cluster, "numbers", [1, 2])
    assert [shards.sum("times", lambda n, by: n * by, by) for by in (1, 10)] == [3, 30]


def test_advance_carries_each_shards_state(cluster, tmp_path):
    def step(shard, state):
        state = (state or 0) + shard
        return state, state

    shards, states = Shards.spread(cluster, "numbers", [1, 10]), Checkpoints().shard_states(Place.at(str(tmp_path)))
    assert [shards.advance("step", step, states, round) for round in (1, 2, 3, 3, 4, 5)] == [11, 22, 33, 33, 44, 55]
    assert len(list(tmp_path.rglob("*.zip"))) == 3 * 2


@pytest.mark.parametrize("kind", [InputError, TimeoutError])
def test_a_tasks_error_reaches_the_caller(cluster, kind):
    def fail(number):
        if number == 2:
            raise kind("row 2")

    shards = Shards.spread(cluster, "numbers", range(4)).map(fail).cache("read")
    with pytest.raises(kind, match="row 2"):
        shards.gather("use", bool)


def test_abandoning_waits_for_the_running_task_and_drops_the_rest(cluster, tmp_path):
    def slow(number):
        (tmp_path / f"began-{number}").touch()
        time.sleep(0.3)
        (tmp_path / f"ended-{number}").touch()

    held = Shards.spread(cluster, "numbers", range(20)).map(slow).cache("slow")
    while not any(tmp_path.iterdir()):
        time.sleep(0.01)
    cluster.abandon()
    assert len(list(tmp_path.glob("began-*"))) == len(list(tmp_path.glob("ended-*"))) < len(held)


def test_dask_knows_the_size_of_a_record():
    assert wrap([RowCounts(np.arange(1000), np.ones((1000, 10)))]).size == 88_000


def test_passes_are_named_and_grouped_by_round(cluster):
    shards = Shards.spread(cluster, "numbers", range(3))
    for done in range(2):
        cluster.watcher.rounds("grouping", done, 2)
        shards.sum("e-step", abs)

    def prefixes(dask_scheduler):
        spans = dask_scheduler.extensions["spans"].spans_search_by_name
        return {
            name[2]: {group.prefix.name for span in found for group in span.groups}
            for name, found in spans.items()
            if name[1:2] == ("grouping",) and len(name) == 3
        }

    each = {"model", "e-step", "sum"}
    assert cluster.client.run_on_scheduler(prefixes) == {"round 1": each, "round 2": each}
