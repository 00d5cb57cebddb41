"""The passes: their order, their bits, and what they leave behind."""

import time
from threading import Thread

import numpy as np
import pytest
from distributed import Client, get_worker
from threadpoolctl import threadpool_info
from waiting import until

from softcount.engine import dask_internals, passes
from softcount.engine.launch.connection import connect
from softcount.engine.parcel import Parcel
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.engine.worker import batch, depot
from softcount.errors import Cancelled, InputError, RunError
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
    """The number of shards on the workers' shelves."""
    return sum(client.run(lambda dask_worker: sum(len(key) == 3 for key in dask_worker.data)).values())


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


def test_a_pass_has_a_task_for_each_thread_and_not_for_each_shard(three, monkeypatch):
    def tasks():
        return three.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    monkeypatch.setattr(passes, "WORTH_SHARING", 60)
    monkeypatch.setattr(passes, "TURN_SECONDS", 60)
    shards = Shards.spread(three, "numbers", range(60))
    assert len(set(shards.gather("where", where))) == 3
    before = tasks()
    assert shards.sum("total", int) == 1770
    assert tasks() - before == 3


def test_a_client_that_reaches_only_the_scheduler_gets_the_same(three_workers, monkeypatch):
    async def refused(sender, *arguments):
        if sender is client:
            raise ConnectionRefusedError
        return await request(sender, *arguments)

    request = dask_internals.request
    monkeypatch.setattr(dask_internals, "request", refused)
    with Client(three_workers) as client, connect(None, None, Watcher()) as cluster:
        shards = Shards.spread(cluster, "arrays", [np.full(100_000, n) for n in range(5)]).cache("copy")
        assert shards.sum("total", np.copy).tolist() == [10] * 100_000


def test_idle_workers_take_over_from_a_slow_one_and_its_shards_move_without_being_made_again(
    three, monkeypatch, tmp_path
):
    def make(number):
        (tmp_path / str(number)).touch(exist_ok=False)
        return number

    def slow_at_first(number):
        time.sleep(0.15 if number < 8 else 0)
        return [(number, where(number))]

    monkeypatch.setattr(passes, "WORTH_SHARING", 0.1)
    shards = Shards.spread(three, "numbers", range(24)).map(make).cache("make")
    numbers, places = zip(*shards.sum("slow", slow_at_first), strict=True)
    assert numbers == tuple(range(24))
    assert len(set(places[:8])) > 1
    monkeypatch.setattr(passes, "WORTH_SHARING", 60)
    assert len(set(shards.gather("where", where)[:8])) == 1
    until(lambda: held(three.client) == 24)


def test_a_long_pass_reports_its_progress_and_goes_on_from_turn_to_turn(one_worker, monkeypatch):
    class Progress(Watcher):
        def tasks(self, name, done, total):
            seen.append((name, done, total))

    for module in (batch, passes):
        monkeypatch.setattr(module, "TURN_SECONDS", 0.1)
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
    assert held(client) == 0


def test_a_shard_that_ends_every_worker_it_meets_ends_the_run(three):
    def fatal(number):
        """To the client, a worker whose depot has gone is as good as dead, and it is back sooner."""
        if number == 2:
            for name in [name for name, one in depot._depots.items() if one._worker is get_worker()]:
                del depot._depots[name]
        return number

    with pytest.raises(RunError, match="Workers keep dying, last tcp://"):
        Shards.spread(three, "numbers", range(6)).sum("total", fatal)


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
        Shards.spread(cluster, "numbers", range(20)).gather("slow", slow)
    assert len(list(tmp_path.glob("began-*"))) == len(list(tmp_path.glob("ended-*"))) < 20


def test_dask_knows_the_size_of_a_record():
    assert Parcel.of([RowCounts(np.arange(1000), np.ones((1000, 10)))]).size == 88_000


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

    each = {"e-step"}
    assert cluster.client.run_on_scheduler(prefixes) == {"round 1": each, "round 2": each}
