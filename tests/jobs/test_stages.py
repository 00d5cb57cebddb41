"""Long work on the client: it is named in the status, can be stopped, and is not repeated."""

import json
import threading
import time
from dataclasses import replace
from queue import Queue

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.cli import control
from softcount.cli.control import cancel, status
from softcount.engine.watcher import Watcher
from softcount.errors import Cancelled, RunError
from softcount.jobs import interruptible, learning
from softcount.store.place import Place
from softcount.store.runs import lock
from softcount.store.runs.claim import claim, locked
from softcount.store.runs.status import Status


def test_work_that_python_cannot_interrupt_is_shown_and_cancelled_and_then_does_no_more(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.02)
    monkeypatch.setattr(interruptible, "UNWIND_SECONDS", 0.02)
    release, threads, went_on, answers = Queue(), [], [], []

    def work(watcher):
        threads.append(threading.current_thread())
        with watcher.during("baseline"):
            release.get(timeout=20)  # which blocks outside Python, as a compiled loop does
            went_on.append(True)

    def user():
        deadline = time.monotonic() + 20
        while not any("baseline" in note for note in status(str(tmp_path), False).notes):
            assert time.monotonic() < deadline
        answers.append(cancel(str(tmp_path)).answer)

    def job():
        with claim(Place.at(str(tmp_path)), Watcher()) as claimed:
            other.start()
            interruptible.interruptibly(lambda: work(claimed.watcher), claimed.watcher)

    other = threading.Thread(target=user)
    with pytest.raises(Cancelled):
        job()
    other.join()
    assert answers[0].startswith("Cancelled")
    assert json.loads(status(str(tmp_path), True).answer)["stage"] is None
    assert threads[0].is_alive()
    release.put(None)
    threads[0].join()
    assert not went_on


def test_a_frozen_job_is_said_to_be_silent_and_promises_no_time(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "SILENT_STOP_SECONDS", 0)
    with locked(folder := Place.at(str(tmp_path))):
        last = Status("running", loop="em", round=4, rounds=10, rate=1, seconds_remaining=6, updated=time.time())
        last.save(folder)
        assert status(str(tmp_path), False).notes[-1] == "Remaining: 0:00:06"
        replace(last, updated=time.time() - 120).save(folder)
        silence, progress = status(str(tmp_path), False).notes
        assert (silence[:17], progress) == ("Silent: for 0:02:", "Round: 4 of 10 (em)")
        with pytest.raises(RunError, match="has not answered"):
            cancel(str(tmp_path))
    assert (tmp_path / ".cancel").exists()


@pytest.mark.parametrize("method", ["em", "auto"])
def test_a_resumed_run_repeats_no_slow_stage_and_gives_the_same_result(
    method, tmp_path, command, contents, metrics, one_worker, monkeypatch
):
    random = np.random.default_rng(0)
    words = (random.zipf(1.5, (300, 12)) + 3 * (np.arange(300) % 2)[:, None]) % 100
    labels = [f"topic-{row % 2}" if row < 20 else None for row in range(300)]
    texts = [" ".join(f"word{number}" for number in row) for row in words]
    pq.write_table(pa.table({"text": texts, "label": labels}), tmp_path / "rows.parquet")
    job = ["classify", tmp_path / "rows.parquet", "--method", method, "--rounds", 1, "--scheduler", one_worker, "--out"]
    command(*job, tmp_path / "unbroken")

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(learning, "_predict", interrupt)
        command(*job, tmp_path / "resumed", status=130)
    for repeated in ("training.estimate_mix", "task.audit", "judging.Validation.by_folds"):
        monkeypatch.setattr(f"softcount.verbs.classify.{repeated}", interrupt)
    command(*job, tmp_path / "resumed")
    assert contents(tmp_path / "resumed") == contents(tmp_path / "unbroken")
    assert metrics(tmp_path / "resumed") == metrics(tmp_path / "unbroken")
    assert not (tmp_path / "resumed" / ".stages").exists()
