"""Jobs that outlive their client, and `status` and `cancel`."""

import json
import os
import signal
from itertools import permutations

import psutil
import pytest
from waiting import until

from softcount.engine.checks import Check
from softcount.engine.launch.connection import connect
from softcount.engine.launch.driver import hand_over
from softcount.engine.watcher import Watcher


@pytest.fixture
def status(command):
    return lambda folder: json.loads(command("status", folder, "--json").out)


def ended(status, folder):
    return until(lambda: (now := status(folder))["state"] not in ("queued", "running") and now)


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGTERM])
def test_a_detached_job_survives_the_worker_that_drives_it(site, trial, command, status, check_finished, end):
    site.staff(1)
    command(*trial.arguments(site.file, "--detach", "--overwrite"))
    first = until(trial.checkpoints)[0]
    for worker in site.workers.values():
        worker.send_signal(end)
        worker.wait(30)
    site.staff(0)
    assert status(trial.out)["state"] == "queued"
    (mark := first.parent.parent / "not-started-afresh").touch()
    site.staff(1)
    assert ended(status, trial.out)["state"] == "finished"
    assert mark.exists()
    check_finished(trial)


def test_a_worker_that_is_left_out_does_not_drive_the_job(site, tmp_path):
    site.staff(2)
    for unfit, fit in permutations(worker.pid for worker in site.workers.values()):
        check = Check(lambda unfit=unfit: 1 / (os.getpid() - unfit), "see the files", "")
        with connect(str(site.file), None, Watcher(), [check]) as cluster:
            hand_over(cluster, lambda: (tmp_path / str(os.getpid())).touch())
        [driver] = until(lambda: list(tmp_path.iterdir()))
        driver.unlink()
        assert driver.name == str(fit)


def test_status_follows_a_job_and_cancel_stops_it_resumably(site, trial, command, status):
    def tasks():
        return set(site.client.run_on_scheduler(lambda dask_scheduler: list(map(str, dask_scheduler.tasks))))

    of_other_tests = tasks()
    command(*trial.arguments(site.file, "--detach", "--rounds", 100_000))
    assert "in use" in command(*trial.arguments(site.file, "--rounds", 100_000), status=2).err
    now = until(lambda: (now := status(trial.out))["rate"] and now)
    assert (now["state"], now["rounds"], now["loop"]) == ("running", 100_000, "em")
    assert now["seconds_remaining"] == pytest.approx((100_000 - now["round"]) / now["rate"])
    assert "Remaining:" in command("status", trial.out).out

    assert "Cancelled" in command("cancel", trial.out).out
    stopped = status(trial.out)
    assert (stopped["state"], trial.litter()) == ("cancelled", [])
    assert "nothing to cancel" in command("cancel", trial.out).out
    until(lambda: tasks() <= of_other_tests)

    (mark := trial.out / "checkpoints/em/not-started-afresh").touch()
    command(*trial.arguments(site.file, "--detach", "--rounds", 100_000))
    until(lambda: status(trial.out)["round"] > stopped["round"])
    command("cancel", trial.out)
    assert mark.exists()


def test_a_job_in_the_background_reports_its_error(trial, command, status):
    command(*trial.arguments("embedded", "--detach", "--text-column", "body"))
    now = ended(status, trial.out)
    assert now["state"] == "failed"
    assert "'body'" in now["error"]


def test_a_job_in_the_background_stops_tidily_on_sigterm(trial, command, status):
    before = set(psutil.Process().children())
    command(*trial.arguments("embedded", "--detach", "--rounds", 100_000))
    [process] = set(psutil.Process().children()) - before
    try:
        until(trial.checkpoints)
    finally:
        process.terminate()
    process.wait(30)
    assert (status(trial.out)["state"], trial.litter()) == ("interrupted", [])


def test_a_chain_runs_detached(site, trial, command, status, check_finished, tmp_path):
    (tmp_path / "job.toml").write_text(f"""
        out = "{tmp_path}/chain"
        steps.fit = {{ verb = "classify", data = "{trial.data}", method = "em", rounds = 24, tolerance = 0, folds = 0 }}
        steps.apply = {{ verb = "predict", run = "{{fit}}", data = "{trial.data}" }}
    """)
    command("run", tmp_path / "job.toml", "--detach", "--scheduler", site.file)
    now = ended(status, tmp_path / "chain")
    assert (now["state"], now["step"]) == ("finished", "apply")
    trial.out = tmp_path / "chain/fit"
    check_finished(trial)
