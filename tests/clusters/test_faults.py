"""Each fault ends in the bits of an undisturbed run, or in a clear error from which the same command recovers."""

import os
import shutil
import signal
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saboteur import Saboteur
from waiting import until

import softcount
from softcount.cli.parser import parse
from softcount.engine.launch.connection import connect
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import Cancelled, InputError, RunError
from softcount.methods.rounds import Loop, iterate
from softcount.store.place import Place

EMBEDDED = Path(__file__).parents[2] / "cluster_config/embedded.toml"


def freeze(site):
    """Stop the workers where they are, so that what happens next happens in the midst of a pass."""
    for worker in site.workers.values():
        worker.suspend()


def thaw(site):
    for worker in site.workers.values():
        worker.resume()


def interrupt():
    raise KeyboardInterrupt


def shards_held(site):
    counts = site.client.run(lambda dask_worker: len(dask_worker.data))
    return {name: counts[address] for address, name in site.names().items()}


def test_a_worker_is_killed_during_a_pass(site, trial, check_finished):
    site.staff(2)
    held = {}

    def kill_the_fuller():
        site.kill(max(held, key=held.get))
        thaw(site)

    trial.run(site.file, 3, lambda: (held.update(shards_held(site)), freeze(site)), kill_the_fuller)
    assert min(held.values()) > 0
    check_finished(trial)


def test_a_frozen_worker_is_given_up_and_a_late_one_is_given_work(site):
    def nap(shard):
        time.sleep(0.1)
        return os.getpid()

    site.staff(2)
    [(address, name), _], watcher = site.names().items(), Saboteur(None, None, None)
    with connect(str(site.cluster_file(patience=3)), None, watcher) as cluster:
        shards = Shards.spread(cluster, "numbers", range(16)).map(float).cache("floats")
        assert len(set(shards.gather("where", nap))) == 2
        site.workers[name].suspend()
        try:
            assert shards.sum("total", abs) == 120
        finally:
            site.kill(name)
        assert watcher.notes[-1] == f"Worker {address} has been silent for 3 s. The job goes on without it."
        site.staff(2)
        until(lambda: len(set(shards.gather("where", nap))) == 2)


def test_a_suspended_client_holds_up_no_other_job(site, trial):
    site.staff(1)
    client = trial.spawn(site.file, "--rounds", 100_000)
    until(trial.checkpoints)
    client.suspend()
    until(lambda: not any(site.client.processing().values()))
    assert site.client.submit(abs, -1).result(20) == 1


def test_a_shard_that_ends_every_worker_it_meets_ends_the_run(tmp_path):
    file = tmp_path / "cluster.toml"
    file.write_text('kind = "embedded"\noptions.processes = true\ndask.distributed.scheduler.allowed-failures = 1')
    with connect(str(file), 1, Watcher()) as cluster, pytest.raises(RunError, match="Workers keep dying, last tcp://"):
        Shards.spread(cluster, "numbers", [1]).sum("total", os._exit)


def test_a_cancel_is_heard_while_every_worker_is_frozen(site, trial, command):
    def cancel():
        (trial.out / ".cancel").touch()

    try:
        with pytest.raises(Cancelled):
            trial.run(site.cluster_file(patience=600), 3, lambda: freeze(site), cancel)
    finally:
        thaw(site)
    assert "State: cancelled" in command("status", trial.out).out


def test_a_sampler_whose_workers_are_replaced_draws_the_same_topics(site, corpus, contents, tmp_path):
    """Its shards have a state of their own, which no other method's do."""

    def sample(out, saboteur):
        job = ["topics", corpus, "--topics", 3, "--rounds", 5, "--sweeps", 1, "--restarts", 1, "--out", tmp_path / out]
        parse([*map(str, job), "--scheduler", str(site.file)])(saboteur)
        return contents(tmp_path / out)

    saboteur = Saboteur(3, lambda: freeze(site), lambda: (site.staff(0), site.staff(1)))
    assert sample("disturbed", saboteur) == sample("calm", Watcher())
    assert not saboteur.in_pass


def test_all_workers_are_lost_and_the_newcomer_has_another_softcount(site, trial, command, tmp_path, check_finished):
    with pytest.raises(RunError, match=r"no workers for 0\.5 s"):
        trial.run(site.cluster_file(patience=0.5), 3, lambda: site.staff(0))
    shutil.copytree(Path(softcount.__file__).parent, tmp_path / "other/softcount")
    (tmp_path / "other/softcount/patch.py").write_text("PATCHED = True")
    site.staff(1, PYTHONPATH=str(tmp_path / "other"))
    [stranger] = site.names()
    message = command(*trial.arguments(site.file), status=1).err
    site.staff(0)
    assert f"Worker {stranger} has softcount" in message
    assert "Install the same one there" in message
    assert trial.run("embedded") == 3
    check_finished(trial)


def test_a_worker_with_another_pyarrow_is_left_out(site, trial, command, check_finished):
    site.staff(2)
    [worker, _] = site.names()
    pretend = "import pyarrow; pyarrow.__version__ = {!r}".format
    executed = partial(site.client.run, lambda dask_worker: dask_worker.state.executed_count, workers=[worker])
    before = executed()
    site.client.run(exec, pretend("21.0.0"), {}, workers=[worker])
    try:
        message = command(*trial.arguments(site.file)).err
    finally:
        site.client.run(exec, pretend(pa.__version__), {}, workers=[worker])
    assert f"Worker {worker} has pyarrow 21.0.0, while this has pyarrow {pa.__version__}" in message
    assert "The job goes on without it." in message
    assert executed() == before
    check_finished(trial)


@pytest.mark.parametrize(("option", "ability"), [("data", "read the input"), ("out", "write to memory://unshared")])
def test_a_worker_cannot_reach_what_only_the_client_has(site, trial, command, option, ability):
    Place.at("memory://corpus.parquet").write(trial.data.read_bytes())
    setattr(trial, option, {"data": "memory://corpus.parquet", "out": "memory://unshared"}[option])
    message = command(*trial.arguments(site.file), status=1).err
    assert any(f"Worker {address} cannot {ability}" in message for address in site.names())
    assert "Use a path that all machines share" in message


def test_a_client_without_a_certificate_is_turned_away(site, trial, command):
    assert "certificates" in command(*trial.arguments(site.address), status=1).err
    assert not trial.out.exists()


def test_a_second_run_is_refused_until_the_client_is_killed(site, trial, command, check_finished):
    client = trial.spawn(site.file)
    until(trial.checkpoints)
    client.suspend()
    assert "in use by another run" in command(*trial.arguments(site.file, "--overwrite"), status=2).err
    client.kill()
    client.wait()
    until(lambda: not any(shards_held(site).values()))
    assert "State: lost" in command("status", trial.out).out
    assert trial.run(site.file) > 0
    check_finished(trial)


def test_the_scheduler_is_lost(own_site, site, trial, check_finished):
    own_site.staff(1)
    with pytest.raises(RunError, match=r"scheduler.*The same command resumes"):
        trial.run(own_site.address, 3, lambda: freeze(own_site), own_site.scheduler.kill)
    assert not trial.litter()
    assert trial.run(site.file) == 3
    check_finished(trial)


def test_ctrl_c_leaves_no_process(site, trial, command, check_finished):
    client = trial.spawn(EMBEDDED, "--workers", 1)
    until(trial.checkpoints)
    family = client.children(recursive=True)
    listening = [one for process in (client, *family) for one in process.net_connections() if one.status == "LISTEN"]
    os.killpg(client.pid, signal.SIGINT)
    messages = client.communicate(timeout=60)[1]
    assert (client.returncode, messages.splitlines()[-1][:23]) == (130, "softcount: Interrupted."), messages
    assert "Traceback" not in messages, messages
    assert family
    until(lambda: not any(map(alive, family)), seconds=10)
    assert {one.laddr.ip for one in listening} == {"127.0.0.1"}
    assert not trial.litter()
    assert "State: interrupted" in command("status", trial.out).out
    assert trial.run(site.file) > 0
    check_finished(trial)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's file size, which only Linux can")
def test_the_disk_fills_up(site, trial, check_finished):
    """A limit on file size fails a write half-way, as a full disk does: first a checkpoint, then the predictions."""

    def limit(processes, size):
        for process in processes:
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    client = trial.spawn(site.file)
    until(trial.checkpoints)
    limit([client], 2000)
    message = client.communicate(timeout=60)[1].splitlines()[-1]
    assert (client.returncode, message.rpartition("/")[2]) == (1, "state.zip: File too large")
    assert not trial.litter()
    last = trial.checkpoints()[-1]

    limit(site.workers.values(), 2000)
    try:
        with pytest.raises(OSError, match=r"part-\d+\.parquet: .*File too large"):
            trial.run(site.file, 0, lambda: pytest.fail(f"did not resume from {last}"))
    finally:
        limit(site.workers.values(), psutil.RLIM_INFINITY)
    assert not trial.litter()
    assert not {"metrics.json", "predictions", "model"} & set(os.listdir(trial.out))
    trial.run(site.file)
    check_finished(trial)


def test_the_last_checkpoint_is_torn(site, trial, check_finished):
    with pytest.raises(KeyboardInterrupt):
        trial.run(site.file, 5, interrupt)
    last = trial.checkpoints()[-1]
    last.write_bytes(last.read_bytes()[:-100])
    assert trial.run(site.file) == 4
    check_finished(trial)


def test_an_input_file_changes(site, trial, tmp_path):
    rows, trial.data = pq.read_table(trial.data), tmp_path / "changing.parquet"
    pq.write_table(rows, trial.data)
    with pytest.raises(InputError, match="data files changed during the run"):
        trial.run(site.file, 3, lambda: pq.write_table(rows.take(np.arange(len(rows))[::-1]), trial.data))
    kept = [file.read_bytes() for file in trial.checkpoints()]
    with pytest.raises(InputError, match=r"data files were different, or have changed since.*--overwrite"):
        trial.run(site.file)
    assert [file.read_bytes() for file in trial.checkpoints()] == kept
    assert not (trial.out / "predictions").exists()


def test_memory_is_flat_over_100_rounds(site):
    """Whoever kept the model or the counts of each round would grow by 128 MB.

    The model is over 1 MB, since a scheduler keeps a log of its last thousand smaller messages.
    """
    processes, used = [psutil.Process(), site.scheduler, *site.workers.values()], {}
    with connect(str(site.file), None, Watcher()) as cluster:
        shards = Shards.spread(cluster, "numbers", [0.25, 0.75])

        def step(model, round):
            used[round] = np.array([process.memory_info().rss for process in processes])
            return shards.sum("e-step", np.multiply, model), {}

        iterate(lambda: np.ones(200_000), step, Loop(100))
    assert (used[100] - used[20]).max() < 50e6
