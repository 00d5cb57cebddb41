"""No file that a user has changed is overwritten."""

import json
from pathlib import Path

import pytest
from samples import write_input

from softcount.engine.watcher import Watcher
from softcount.store.edits import replacing
from softcount.store.parts import CONLLU
from softcount.store.place import Place
from softcount.store.runs.parts_folder import open_parts
from softcount.store.runs.run import Manifest, open_run

MINE = b"my correction\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edit(name):
    with open(name, "ab") as stream:
        stream.write(MINE)
    return Path(name).read_bytes()


def kept():
    return {file.name: file.read_bytes() for file in Path().rglob("*.kept-*")}


def finish(rounds=1, overwrite=False, names=("doubts.csv", "paths")):
    """Write a run whose files depend on its rounds, and return its notes."""
    manifest = Manifest({"rounds": rounds}, {})
    with open_run(Place.at("run"), manifest, f"rounds = {rounds}\n", overwrite, Watcher()) as run:
        for name in names:
            (run.scratch / name).write(f"after {rounds}\n".encode())
            run.publish(name)
        run.write("report.html", f"after {rounds}\n".encode())
        run.finish({"rounds": rounds})
    return run.notes


def test_files_that_nobody_has_edited_are_replaced_in_silence():
    assert finish() + finish() + finish(2) + finish(1, overwrite=True) + finish(3) == []
    assert (Path("run/doubts.csv").read_text(), kept()) == ("after 3\n", {})


@pytest.mark.parametrize("name", ["doubts.csv", "job.toml", "report.html"])
def test_a_repeat_leaves_an_edited_file_and_later_runs_still_know_of_the_edit(name):
    finish()
    mine = edit(f"run/{name}")
    [note] = finish()
    assert f"{name} has been edited" in note
    assert (Path("run", name).read_bytes(), kept()) == (mine, {})
    finish(2)
    assert list(kept().values()) == [mine]


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["doubts.csv", "paths", "job.toml", "report.html", "metrics.json"])
def test_each_edit_is_kept_beside_the_new_result(name, overwrite):
    finish()
    expected = {}
    for number in (1, 2):
        other_name = f"{Path(name).stem}.kept-{number}{Path(name).suffix}"
        expected[other_name] = edit(f"run/{name}")
        [note] = finish(1 + number, overwrite)
        assert f"kept as {other_name}" in note
        assert MINE not in Path("run", name).read_bytes()
    assert kept() == expected


def test_an_edited_file_that_the_new_run_does_not_write_is_kept():
    finish()
    mine = edit("run/doubts.csv")
    finish(overwrite=True, names=())
    assert kept() == {"doubts.kept-1.csv": mine}


def test_a_users_own_file_with_the_name_of_a_result_is_kept():
    finish(names=())
    edit("run/doubts.csv")
    finish()
    assert kept() == {"doubts.kept-1.csv": MINE}


def test_in_a_run_that_recorded_no_digests_any_file_may_have_been_edited():
    finish()
    manifest = json.loads(Path("run/run.json").read_text())
    del manifest["digests"]
    Path("run/run.json").write_text(json.dumps(manifest))
    mine = edit("run/doubts.csv")
    finish()
    assert kept()["doubts.kept-1.csv"] == mine
    assert "paths.kept-1" not in kept()  # It is the same as the new one.


def test_a_lone_file_is_spared_only_if_it_was_edited_and_its_replacement_is_whole():
    def write(content):
        with replacing(Place.at("out.csv"), notes := []) as stream:
            stream.write(content)
        return notes

    assert write(b"first") + write(b"second") == []
    mine = edit("out.csv")
    with pytest.raises(TypeError):
        write(None)
    assert (Path("out.csv").read_bytes(), kept()) == (mine, {})
    assert "kept as out.kept-1.csv" in write(b"third")[0]
    assert (Path("out.csv").read_bytes(), kept()) == (b"third", {"out.kept-1.csv": mine})


def test_corrected_conllu_in_a_folder_of_predictions_is_kept():
    def write():
        with open_parts(Place.at("out"), "predictions", True, Watcher()) as claimed:
            (claimed.scratch / CONLLU).write(b"tags\n")

    write()
    write()
    mine = edit(f"out/{CONLLU}")
    write()
    assert kept() == {"predictions.kept-1.conllu": mine}


def test_the_commands_keep_a_users_edits_and_say_so(command, one_worker):
    for name in ("corpus.csv", "labels.csv"):
        write_input(Path(name))
    lines = {
        "run/doubtful_labels.csv": "classify corpus.csv --labelled labels.csv --method em --folds 2 --out run",
        "next.csv": "suggest run --count 5 --out next.csv",
        "all.csv": "predict run corpus.csv --out all.csv",
    }
    for name, line in lines.items():
        arguments = *line.split(), "--scheduler", one_worker
        command(*arguments)
        mine = edit(name)
        if line.startswith("classify"):
            assert "doubtful_labels.csv has been edited" in command(*arguments).out
            assert Path(name).read_bytes() == mine
        other_name = f"{Path(name).stem}.kept-1.csv"
        assert f"kept as {other_name}" in command(*arguments, "--overwrite").out
        assert kept()[other_name] == mine
        assert MINE not in Path(name).read_bytes()
    assert len(kept()) == len(lines)
