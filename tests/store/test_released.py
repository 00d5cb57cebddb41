"""What users stored with a released version still opens, and gives the answers that it gave."""

import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pyarrow.parquet as pq
import pytest
from retired import RETIRED

import softcount
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(autouse=True)
def own_vector_cache(monkeypatch, tmp_path):
    """Vectors that an earlier test run had cached would hide a change in how they are made."""
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def since_the_first(release):
    if release.name == "0.1.0":
        pytest.skip("Less was kept of the first release.")


def same(ours, theirs):
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return ours.keys() >= theirs.keys() and all(same(ours[name], theirs[name]) for name in theirs)
    if isinstance(theirs, list) and isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(theirs, float) and isinstance(ours, float):
        return abs(ours - theirs) <= 1e-3
    return ours == theirs


def assert_repeats_its_predictions(estimator, run):
    expected = pq.read_table(run / "expected").drop_columns("id").to_pylist()
    predicted = estimator.predict_table(next(run.glob("rows.*"))).to_pylist()
    for row, (ours, theirs) in enumerate(zip(predicted, expected, strict=True)):
        assert same(ours, theirs), f"{run.name}, row {row}: {ours} was {theirs}"


def test_this_version_has_been_frozen():
    assert (RELEASED / softcount.__version__).is_dir(), "Run released/make.py as the last step of a release."


def test_released_models_repeat_their_predictions(unpacked):
    runs = [model.parent for model in sorted(unpacked.glob("*/model")) if model.parent.name != "tuned"]
    assert runs
    for run in runs:
        assert_repeats_its_predictions(softcount.load(run), run)


def test_a_released_tuned_encoder_repeats_its_predictions(release, unpacked):
    if release.name in ("0.1.0", "0.2.0"):
        pytest.skip("It could not tune an encoder.")
    pytest.importorskip("sentence_transformers", reason="the sentence-transformers extra is not installed")
    assert_repeats_its_predictions(softcount.load(unpacked / "tuned"), unpacked / "tuned")


def test_released_checkpoints_open_or_are_refused(unpacked):
    """Any other would be taken for torn, and its run would start afresh."""
    loops = {state.parents[1] for state in unpacked.glob("*/checkpoints/**/state.zip")}
    assert loops
    for loop in loops:
        with ZipFile(max(loop.glob("round-*/state.zip"))) as archive:
            described = archive.read("state.json").decode()
        if any(f'"{name}"' in described for name in RETIRED):
            with pytest.raises(softcount.InputError, match="Resume with the version that wrote it"):
                Checkpoints(Place.at(str(loop))).latest()
        else:
            assert Checkpoints(Place.at(str(loop))).latest(), loop


def test_every_class_that_a_release_could_store_is_in_its_archive(since_the_first, release, unpacked):
    descriptions = [file.read_text() for file in unpacked.glob("*/model/model.json")]
    for file in unpacked.rglob("*.zip"):
        with ZipFile(file) as archive:
            descriptions.append(archive.read("state.json").decode())
    found = re.findall(r'"(?:record|choice)": "([^"]+)"', "".join(descriptions))
    pickled = b"".join(file.read_bytes() for file in unpacked.glob("*/estimator.pickle"))
    classes = json.loads((release / "fields.json").read_text())
    assert [name for name in classes if name not in found and name.encode() not in pickled] == []


def test_released_pickles_repeat_their_predictions(since_the_first, unpacked):
    pickles = sorted(unpacked.glob("*/estimator.pickle"))
    assert pickles
    for file in pickles:
        with file.open("rb") as stream:
            assert_repeats_its_predictions(softcount.unpickle(stream), file.parent)


@pytest.mark.parametrize("name", ["0.1.0/estimator.pickle", "0.2.0/estimator.joblib"])
def test_a_released_pickle_with_a_scikit_learn_learner_repeats_its_predictions(name):
    """Both are of the same tri-training, which only a pickle can hold."""
    with (RELEASED / name).open("rb") as stream:
        estimator = softcount.unpickle(stream)
    expected = np.where(np.eye(3)[[1, 0, 2]], 0.8177, 0.0911)
    np.testing.assert_allclose(estimator.predict_proba(["red", "door", "late"]), expected, atol=1e-4)


def test_a_released_run_serves_the_verbs_that_take_one(
    since_the_first, unpacked, command, metrics, one_worker, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(unpacked / "whole", tmp_path / "whole"))
    cluster = "--scheduler", one_worker
    assert "finished" in command("status", "run").out
    scores = json.loads(command("evaluate", "run", "test.csv").out)
    assert scores["accuracy"] == metrics("run")["test"]["accuracy"]
    command("predict", "run", "corpus.csv", "--out", "again.parquet", *cluster)
    assert same(pq.read_table("again.parquet").to_pylist(), pq.read_table("run/predictions").to_pylist())
    command("suggest", "run", "corpus.csv", "--labelled", "mislabelled.csv", "--out", "next.csv", *cluster)
    assert Path("next.csv").exists()

    job = "classify", "corpus.csv", "--labelled", "mislabelled.csv", "--method", "supervised", "--out", "run", *cluster
    assert "holds another run" in command(*job, status=2).err
    command(*job, "--overwrite")
    assert metrics("run")["method"] == "supervised"
