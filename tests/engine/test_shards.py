"""The passes: their order, their bits, and what they leave behind."""

import time
from threading import Thread

import numpy as np
import pytest
from distributed import Client, get_worker
from scipy import sparse
from threadpoolctl import threadpool_info
from waiting import until

from softcount.engine import graphs
from softcount.engine.launch.connection import connect
from softcount.engine.parcel import Parcel
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import Cancelled, InputError
from softcount.models.counts import RowCounts
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place


@pytest.fixture
def three(three_workers):
    with connect(three_workers, None, Watcher()) as cluster:
        yield cluster


def where(shard):
    return get_worker().address


def held(client):
    """The number of results that the workers hold."""
    return sum(client.run(lambda dask_worker: len(dask_worker.data)).values())


@pytest.mark.parametrize("count", [1, 2, 67])
def test_a_sum_takes_the_shards_in_order(three, count):
    assert Shards.spread(three, "numbers", range(count)).sum("list", lambda n: [n]) == list(range(count))


def test_a_sum_has_the_same_bits_on_one_worker_on_three_and_with_no_cluster(cluster, three):
    random = np.random.default_rng(0)
    arrays = [random.normal(size=100_001) * 10.0 ** random.integers(-8, 8) for _ in range(20)]

    def statistics(array, weights):
        return np.array([array.sum(), array @ weights])

    everywhere = [Shards.here(*arrays), *(Shards.spread(runner, "arrays", arrays) for runner in (cluster, three))]
    assert len({shards.sum("statistics", statistics, arrays[0]).tobytes() for shards in everywhere}) == 1


def test_a_pass_has_a_task_for_each_block_which_depends_on_the_block_that_it_reads(cluster):
    def dependencies(key, dask_scheduler):
        return {task.key for task in dask_scheduler.tasks[key].dependencies if task.prefix.name != "model"}

    numbers = Shards.spread(cluster, "numbers", range(60))
    floats = numbers.map(float).cache("floats")
    assert floats.sum("total", int) == 1770
    [read], [made] = numbers.sources, floats.sources
    assert len(made.blocks) == 8
    for source, block in zip(read.blocks, made.blocks, strict=True):
        assert cluster.client.run_on_scheduler(dependencies, block.key) == {source.key}


def test_a_worker_with_little_memory_gets_small_blocks():
    assert [graphs.block_size(1000, 2, gigabytes * 1e9, []) for gigabytes in (0.1, 1, 3, 64)] == [1, 2, 4, 8]


def test_blocks_get_smaller_when_the_cluster_grows(cluster, monkeypatch):
    shards = Shards.spread(cluster, "numbers", range(37))
    monkeypatch.setattr(graphs, "TASKS_A_THREAD", 16)
    smaller = shards.map(float).cache("floats")
    assert (shards.sources[0].block_size, smaller.sources[0].block_size) == (8, 2)
    assert shards.zip(smaller).gather("pairs", tuple) == [(n, n) for n in range(37)]


def test_every_worker_gets_work(three):
    def slow(number):
        time.sleep(0.05)
        return where(number)

    assert len(set(Shards.spread(three, "numbers", range(12)).gather("where", slow))) == 3


def test_a_result_is_a_copy_even_within_one_process():
    with connect(None, 1, Watcher()) as cluster:
        shards = Shards.spread(cluster, "arrays", [np.zeros(3)])
        shards.gather("same", np.asarray)[0][0] = shards.sum("same", np.asarray)[1] = 1
        assert shards.sum("total", np.sum) == 0


def test_a_long_pass_reports_its_progress(one_worker):
    class Progress(Watcher):
        def tasks(self, name, done, total):
            seen.append((name, done, total))

    seen = []
    with connect(one_worker, None, Progress()) as cluster:
        slept = Shards.spread(cluster, "naps", [0.06] * 10).map(time.sleep).cache("sleep")
        assert slept.sum("count", lambda nothing: 1) == 10
    assert any(name == "sleep" and 0 < done < total for name, done, total in seen)
    assert seen[-1] == ("count", 10, 10)


def test_a_layer_is_freed_when_nothing_can_read_it_and_all_at_the_end(cluster):
    client = cluster.client
    with connect(None, None, Watcher()) as inner:
        first = Shards.spread(inner, "numbers", range(5)).map(float).cache("first")
        second = first.map(abs).cache("second")
        assert second.sum("total", int) == 10
        until(lambda: held(client) == 10)
        del first
        until(lambda: held(client) == 5)
    until(lambda: held(client) == 0)


def test_the_end_of_a_run_leaves_the_callers_client_its_own_results(one_worker):
    with Client(one_worker) as client:
        own = client.submit(abs, -7)
        with connect(None, None, Watcher()) as cluster:
            numbers = Shards.spread(cluster, "numbers", [1, 2, 3])
            last = numbers.cache("middle").cache("last")  # No future holds the middle layer.
            assert last.sum("total", int) == 6
        until(lambda: client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks) in ([own.key], [])))
        assert client.who_has([own])[own.key]


def test_passes_may_come_from_several_threads(three):
    shards, totals = Shards.spread(three, "numbers", range(9)).cache("copy"), {}
    threads = [Thread(target=lambda by=by: totals.update({by: shards.sum("times", np.multiply, by)})) for by in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == {1: 36, 2: 72}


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


def test_a_cancel_is_heard_during_a_pass_which_ends_its_running_shard_and_drops_the_rest(one_worker, tmp_path):
    class Cancelling(Watcher):
        def check(self):
            if any(tmp_path.iterdir()):
                raise Cancelled

    def slow(number):
        (tmp_path / f"began-{number}").touch()
        time.sleep(0.3)
        (tmp_path / f"ended-{number}").touch()

    with pytest.raises(Cancelled), connect(one_worker, None, Cancelling()) as cluster:
        Shards.spread(cluster, "numbers", range(64)).gather("slow", slow)
    assert len(list(tmp_path.glob("began-*"))) == len(list(tmp_path.glob("ended-*"))) < graphs.LARGEST_BLOCK


def test_dask_knows_the_size_of_a_record():
    assert Parcel.of([RowCounts(np.arange(1000), np.ones((1000, 10)))]).size == 88_000
    assert Parcel.of(sparse.csr_array(np.ones((100, 100)))).size >= 120_000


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
