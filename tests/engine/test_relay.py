"""Files that workers reach through the client. tests/clusters/test_hosts.py has workers that really lack them."""

import io

import numpy as np
import pytest
from samples import write_input

from softcount.engine.checks import Check
from softcount.engine.launch.connection import connect
from softcount.engine.relay import files
from softcount.engine.relay.serving import Relayed, serve
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import RunError
from softcount.store.place import Place
from softcount.tasks.run import access
from softcount.tasks.verbs.classify.spec import Spec


@pytest.fixture
def relaying(one_worker, tmp_path):
    """Runs a function on a worker for which the file `input` and the folder `out` are relayed."""
    relayed = Relayed(frozenset([f"{tmp_path}/input"]), frozenset([f"{tmp_path}/out"]))
    with connect(one_worker, None, Watcher(), [Check(lambda: 1 / 0, "see them", "", relayed)]) as cluster:
        yield lambda function: Shards.spread(cluster, "folder", [Place.at(str(tmp_path))]).gather("try", function)[0]


def test_a_relayed_file_reads_as_the_real_one_and_no_block_is_sent_twice(relaying, tmp_path, monkeypatch):
    def read(folder):
        random, pieces = np.random.default_rng(0), []
        with (folder / "input").open() as stream:
            for offset, size in random.integers(0, 30_000, (20, 2)).tolist():
                pieces += [stream.seek(offset), stream.read(size), stream.tell(), stream.readline()]
            return [*pieces, stream.seek(-5, io.SEEK_END), stream.read()]

    def counted(relayed, method, *arguments):
        methods.append(method)
        return serve(relayed, method, *arguments)

    methods = []
    monkeypatch.setattr(files, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr("softcount.engine.passes.serve", counted)
    (tmp_path / "input").write_bytes(np.random.default_rng(0).bytes(25_000))
    assert relaying(read) == relaying(read) == read(Place.at(str(tmp_path)))
    assert methods.count("cat_file") == 3


def test_a_relayed_file_is_written_whole_or_not_at_all(relaying, tmp_path, monkeypatch):
    def write(folder):
        (folder / "out/deep/whole").write(bytes(range(256)) * 10)
        with pytest.raises(KeyError), (folder / "out/broken").writing() as stream:  # noqa: PT012
            stream.write(bytes(2000))
            raise KeyError
        return (folder / "out").local, (folder / "elsewhere").local, (folder / "out").names()

    monkeypatch.setattr(files, "WRITTEN_AT_ONCE", 1000)
    assert relaying(write) == (False, True, ["deep"])
    assert (tmp_path / "out/deep/whole").read_bytes() == bytes(range(256)) * 10


@pytest.mark.parametrize(
    ("method", "names"),
    [
        ("cat_file", ["other"]),
        ("cat_file", ["out/../other"]),
        ("cat_file", ["outer/file"]),
        ("rm", ["input"]),
        ("mv", ["out/file", "input"]),
        ("chmod", ["out/file"]),
    ],
)
def test_the_client_serves_only_the_jobs_own_files(tmp_path, method, names):
    relayed = Relayed(frozenset([f"{tmp_path}/input"]), frozenset([f"{tmp_path}/out"]))
    path, *others = (f"{tmp_path}/{name}" for name in names)
    with pytest.raises(PermissionError, match="not among the job's files"):
        serve(relayed, method, path, tuple(others), {})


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
def test_what_cannot_be_relayed_is_refused_at_the_start(
    one_worker, command, tmp_path, monkeypatch, limit, flags, reason
):
    monkeypatch.setattr(access, "RELAY_BYTES", limit)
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
