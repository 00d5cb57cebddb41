"""Files that only the client has. tests/clusters/test_hosts.py has workers that really lack them."""

from threading import current_thread

import pytest
from samples import write_input

from softcount.engine.watcher import Watcher
from softcount.errors import RunError
from softcount.jobs import access
from softcount.store import place
from softcount.store.place import Place
from softcount.verbs.classify.spec import Spec


@pytest.mark.parametrize("hidden", ["input", "out", ""])
@pytest.mark.parametrize(
    "job", ["topics corpus.csv --topics 2 --rounds 2 --sweeps 1 --restarts 1", "cluster corpus.parquet --clusters 2"]
)
def test_the_client_stands_in_for_files_that_no_worker_can_open(
    one_worker, command, contents, tmp_path, monkeypatch, job, hidden
):
    def locate(url):
        if url.startswith(f"{tmp_path}/{hidden}") and current_thread().name.startswith(("Dask-Default", "asyncio")):
            raise OSError("not mounted")
        return unhindered(url)

    verb, name, *options = job.split()
    (tmp_path / "input").mkdir()
    write_input(data := tmp_path / "input" / name)
    command(verb, data, *options, "--out", tmp_path / "shared", "--scheduler", one_worker)
    unhindered = place._locate
    monkeypatch.setattr(place, "_locate", locate)
    said = command(verb, data, *options, "--out", tmp_path / "out", "--scheduler", one_worker).err
    assert said.count("so this machine does it for them") == (1 if hidden else 2)
    assert contents(tmp_path / "out") == contents(tmp_path / "shared")


def test_another_file_of_the_same_name_and_size_is_told_from_the_input(tmp_path):
    (file := Place.at(str(tmp_path / "corpus.txt"))).write(b"one text")
    fingerprints = {file: access._fingerprint(file)}
    access._check_same_files(fingerprints)
    file.write(b"two text")
    with pytest.raises(OSError, match="not the same file"):
        access._check_same_files(fingerprints)


@pytest.mark.parametrize(
    ("limit", "flags", "reason"), [(100, [], "stand in for an input of up to"), (1e9, ["--detach"], "without --detach")]
)
def test_what_the_client_cannot_send_is_refused_at_the_start(
    one_worker, command, tmp_path, monkeypatch, limit, flags, reason
):
    monkeypatch.setattr(access, "STAND_IN_BYTES", limit)
    monkeypatch.setattr(access, "_check_same_files", lambda fingerprints: open(tmp_path / "no mount"))  # noqa: SIM115
    write_input(data := tmp_path / "sentences.txt")
    message = command("import", data, "--out", tmp_path / "out", "--scheduler", one_worker, *flags, status=1).err
    assert "cannot read the input" in message
    assert reason in message
    assert not (tmp_path / "out").exists()


def test_workers_that_lack_an_encoders_folder_are_refused_at_the_start(one_worker, tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    job = Spec(features=(f"embedding:{folder}",), scheduler=one_worker)
    joining = access.cluster_with_scratch(job, [], Place.at(str(tmp_path / "scratch")), Watcher())
    folder.rmdir()
    with pytest.raises(RunError, match=f"cannot read the encoder {folder} .*same path on every worker"), joining:
        pass
