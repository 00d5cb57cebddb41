"""The rules of the run folder, and of a folder of parts."""

import json
import time

import numpy as np
import pyarrow as pa
import pytest

from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.store.model import SavedModel
from softcount.store.parts import write_part
from softcount.store.place import Place
from softcount.store.runs.parts_folder import open_parts
from softcount.store.runs.run import Manifest, open_run
from softcount.store.runs.status import current_status


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run [1]"


def opened(out, overwrite=False, data="abc", **settings):
    manifest = Manifest({"rounds": 5, "seed": 0} | settings, {"data": data})
    return open_run(Place.at(str(out)), manifest, "job", overwrite, Watcher())


def finish(out):
    with opened(out) as run:
        run.checkpoints.save(5, "state")
        run.write("paths", b"old")
        run.finish({})
    return snapshot(out)


def snapshot(out):
    return {str(file.relative_to(out)): file.read_bytes() for file in out.rglob("*") if file.is_file()}


@pytest.mark.parametrize("rounds", [5, 9])
def test_the_same_job_or_more_rounds_resumes(out, rounds):
    finish(out)
    with opened(out, rounds=rounds) as run:
        assert run.checkpoints.latest() == "state"
        run.checkpoints.save(6, "later")
        assert not (out / "metrics.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"seed": 1}, "seed was 0, not 1"), ({"rounds": 4}, "rounds"), ({"data": "x"}, "data files")],
)
def test_another_job_is_refused_and_changes_nothing(out, change, message):
    before = finish(out)
    with pytest.raises(InputError, match=f"{message}.*--overwrite"), opened(out, **change):
        pass
    assert snapshot(out) == before


def test_overwriting_starts_afresh_but_spares_the_users_files(out):
    finish(out)
    (out / "notes.txt").write_text("mine")
    with opened(out, overwrite=True, seed=1) as run:
        assert run.checkpoints.latest() is None
        run.finish({})
    assert set(snapshot(out)) == {".status.json", "job.toml", "metrics.json", "notes.txt", "run.json"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_rerun_removes_only_what_the_run_wrote(out, overwrite):
    def write(parts, model):
        with opened(out, overwrite=overwrite) as run:
            run.checkpoints.save(1, "state")
            for number in range(parts):
                write_part(run.scratch / "predictions", number, pa.table({"id": [number]}))
            run.publish("predictions")
            SavedModel("classify", {}, model).save(run.output("model"))
            run.finish({})

    write(2, (np.ones(2), np.ones(2)))
    mine = ["predictions/part-mine.parquet", "predictions/old/part-000000.parquet", "model/model.copy.npy"]
    mine += ["checkpoints/notes.txt", "predictions/part-000002.parquet"]
    for name in mine:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")
    write(1, (np.ones(2),))
    written = {"predictions/part-000000.parquet", "model/model.json", "model/model.0.npy"}
    assert {name for name in snapshot(out) if "/" in name and "round" not in name} == {*mine, *written}
    with pytest.raises(InputError, match=r"part-000002.parquet is not softcount's"):
        write(3, ())
    assert all((out / name).read_text() == "mine" for name in mine)


def test_the_parts_of_a_run_that_did_not_list_them_are_those_before_the_first_gap(out):
    finish(out)
    manifest = json.loads((out / "run.json").read_text()) | {"outputs": ["paths", "predictions"]}
    del manifest["parts"]
    (out / "run.json").write_text(json.dumps(manifest))
    for number in (0, 1, 7):
        write_part(Place.at(str(out / "predictions")), number, pa.table({"id": [number]}))
    with opened(out, overwrite=True) as run:
        run.finish({})
    assert [file.name for file in (out / "predictions").iterdir()] == ["part-000007.parquet"]


@pytest.mark.parametrize(("finished", "resumes_from"), [(False, "state"), (True, None)])
def test_a_command_with_overwrite_resumes_its_own_unfinished_run(out, finished, resumes_from):
    with opened(out, overwrite=True) as run:
        run.checkpoints.save(1, "state")
        if finished:
            run.finish({})
    with opened(out, overwrite=True) as run:
        assert run.checkpoints.latest() == resumes_from


def test_bad_input_costs_nothing_even_when_overwriting(out, tmp_path):
    before = finish(out)
    for folder in (out, tmp_path / "new"):
        with pytest.raises(InputError, match="no labels"), opened(folder, overwrite=True, seed=1):
            raise InputError("no labels")
    assert snapshot(out) == before
    assert not (tmp_path / "new").exists()


def test_somebody_elses_folder_or_file_is_always_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for place, message in ((tmp_path, "not a softcount run"), (tmp_path / "thesis.tex", "is a file")):
        with pytest.raises(InputError, match=message), opened(place, overwrite=True):
            pass
    assert snapshot(tmp_path) == {"thesis.tex": b"mine"}


def test_a_folder_in_use_is_always_refused(out):
    with opened(out) as run:
        with pytest.raises(InputError, match="in use"), opened(out, overwrite=True):
            pass
        assert current_status(run.folder).state == "running"


def test_what_killed_writers_left_is_swept_up(out):
    out.mkdir()
    (out / ".partial-1").write_text("half of run.json")
    with opened(out) as run:
        run.checkpoints.save(1, "state")
        (out / "checkpoints/round-000001/.partial-2").write_text("half of a shard's state")
        run.finish({})
    assert not list(out.rglob(".partial-*"))


@pytest.mark.parametrize(("fault", "state"), [(KeyboardInterrupt(), "interrupted"), (OSError("full"), "failed")])
def test_the_status_tells_how_a_run_ended(out, fault, state):
    def work():
        with opened(out) as run:
            for done in range(3):
                run.claim.watcher.rounds("em", done, 5)
            time.sleep(0.02)  # far longer than the earlier rounds, so this one sets the pace
            run.claim.watcher.save()
            now = current_status(Place.at(str(out)))
            assert now.seconds_remaining == pytest.approx(3 / now.rate)
            assert now.seconds_remaining >= 3 * 0.02
            run.checkpoints.save(2, "state")
            raise fault

    with pytest.raises(type(fault)):
        work()
    status = current_status(Place.at(str(out)))
    assert (status.state, status.round, status.error) == (state, 2, str(fault) or None)


def test_a_stage_is_kept_for_the_same_job_alone_and_leaves_an_earlier_run_whole(out):
    before = finish(out)
    for seed, given, expected in [(1, "first", "first"), (1, "second", "first"), (2, "third", "third")]:
        with opened(out, overwrite=True, seed=seed) as run:
            assert run.stages.result("class mix", lambda given=given: given) == expected
    assert snapshot(out).items() >= before.items()
    assert len(list(out.glob(".stages/*/*"))) == 1


def test_parts_appear_together_and_replace_earlier_ones_only_on_request(out):
    def write(count, overwrite=False, kind="rows"):
        with open_parts(Place.at(str(out)), kind, overwrite, Watcher()) as claimed:
            before = list(out.glob("*.parquet"))
            for number in range(count):
                write_part(claimed.scratch, number, pa.table({"id": [number]}))
            assert list(out.glob("*.parquet")) == before
        return len(list(out.rglob("*.parquet")))

    assert write(3) == 3
    with pytest.raises(InputError, match="--overwrite"):
        write(2)
    with pytest.raises(InputError, match="does not hold"):
        write(2, overwrite=True, kind="others")
    assert write(2, overwrite=True) == 2
    (out / "_softcount").write_text("unfinished rows")
    assert write(1) == 1
    mine = ["part-000001.parquet", "predictions.conllu"]
    for name in mine:
        (out / name).write_text("mine")
    assert write(1, overwrite=True) == 2
    with pytest.raises(InputError, match="Move or rename"):
        write(2, overwrite=True)
    assert all((out / name).read_text() == "mine" for name in mine)
