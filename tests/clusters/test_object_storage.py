"""Input and run folders on a real S3-compatible server."""

import os
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import fsspec
import pytest

from softcount.engine.watcher import Watcher
from softcount.errors import InputError, RunError
from softcount.store.place import Place
from softcount.store.runs import lock
from softcount.store.runs.claim import claim

pytestmark = pytest.mark.skipif(
    "SOFTCOUNT_TEST_S3" not in os.environ, reason="no S3 server in SOFTCOUNT_TEST_S3; .ci/run starts one"
)


@pytest.fixture(scope="module")
def bucket():
    fsspec.filesystem("s3").mkdir(name := f"tests-{uuid4().hex}")
    return Place.at(f"s3://{name}")


@pytest.fixture
def short_lease(monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.5)


def objects(folder):
    """SeaweedFS goes on listing an emptied folder for a while."""
    return [path[len(folder.path) + 1 :] for path in folder.system.find(folder.path) if path != folder.path]


def test_a_run_is_interrupted_resumed_and_applied(site, trial, bucket, command, check_finished, contents, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    (bucket / "corpus/rows.parquet").write(trial.data.read_bytes())
    trial.data, trial.out = bucket / "corpus", bucket / "run"
    with pytest.raises(KeyboardInterrupt):
        trial.run(site.file, 3, interrupt)
    assert "State: interrupted" in command("status", trial.out).out
    assert trial.run(site.file) == 3
    said = command("predict", trial.out, trial.data, "--out", bucket / "applied", "--scheduler", site.file)

    bucket.system.get(bucket.path, str(tmp_path / "copy"), recursive=True)
    trial.out = tmp_path / "copy/run"
    check_finished(trial)
    applied = {f"predictions/{part.name}": part.read_bytes() for part in tmp_path.glob("copy/applied/part-*")}
    assert applied
    assert applied.items() <= contents(trial.out).items()
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    logs = b"".join(log.read_bytes() for log in site.folder.glob("*.log"))
    assert b"dummy-" not in written + logs + (said.out + said.err).encode()


def test_a_missing_input_leaves_nothing(trial, bucket, command):
    trial.data, trial.out = bucket / "absent.parquet", bucket / "nothing"
    assert "There is no file or folder" in command(*trial.arguments("embedded"), status=2).err
    assert not objects(trial.out)


def test_wrong_credentials_give_one_line_without_them(trial, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-mistyped-key")
    trial.out = bucket / "forbidden"
    client = trial.spawn("embedded")
    [message] = client.communicate(timeout=60)[1].splitlines()
    assert (client.returncode, str(trial.out) in message, "dummy-" in message) == (1, True, False)


def test_names_are_not_taken_for_globs_or_prefixes(bucket):
    for name in ("a[1]/x", "a1/x", "a[1]0/x"):
        (bucket / "names" / name).write(b"")
    (bucket / "names/a[1]/x").move(bucket / "names/a[1]/y")
    assert (bucket / "names/a[1]").names() == ["y"]
    (bucket / "names/a[1]").remove()
    assert objects(bucket / "names") == ["a1/x", "a[1]0/x"]


def test_a_live_lease_keeps_a_second_run_out(bucket):
    with claim(bucket / "busy", Watcher()), pytest.raises(InputError, match="in use"):
        claim(bucket / "busy", Watcher()).__enter__()
    assert not objects(bucket / "busy")


def test_one_rival_takes_over_a_lapsed_lease(bucket, short_lease):
    silent, *rivals = (lock.lock_of(bucket / "lapsed") for _ in range(5))
    assert silent.acquire()
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda rival: rival.acquire(), rivals)) == 1
    silent.renew()
    silent.release()
    assert (silent.held(), sum(rival.held() for rival in rivals)) == (False, 1)


def test_a_run_that_lost_its_lease_writes_nothing_more(bucket):
    def work():
        with claim(bucket / "usurped", Watcher()) as claimed:
            (bucket / "usurped/.lock/000002").write(b'{"holder": "another", "time": 0}')
            (bucket / "usurped/.scratch/another/part").write(b"")
            claimed.touch()

    with pytest.raises(RunError, match="taken over"):
        work()
    assert (bucket / "usurped/.scratch/another/part").exists()
