"""What users stored with a released version still opens, and gives the answers that it gave."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import softcount
from softcount.store.checkpoints import Checkpoints
from softcount.store.model import FORMAT_VERSION
from softcount.store.place import Place


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def runs(request, tmp_path):
    with ZipFile(Path(__file__).parent / "released" / f"{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    return sorted(tmp_path.iterdir())


def test_released_checkpoints_open(runs):
    """One that did not would be taken for torn, and its run would start afresh."""
    loops = {state.parents[1] for run in runs for state in run.glob("checkpoints/**/state.zip")}
    assert len(loops) >= len(runs)
    for loop in loops:
        assert Checkpoints(Place.at(str(loop))).latest(), loop


def test_a_released_pickle_repeats_its_predictions():
    """It is of tri-training with a scikit-learn learner, which only a pickle can hold."""
    with (Path(__file__).parent / "released" / "1.pickle").open("rb") as stream:
        estimator = softcount.unpickle(stream)
    expected = np.where(np.eye(3)[[1, 0, 2]], 0.8177, 0.0911)
    np.testing.assert_allclose(estimator.predict_proba(["red", "door", "late"]), expected, atol=1e-4)


def test_released_models_repeat_their_predictions(runs):
    assert runs
    for run in runs:
        expected = pq.read_table(run / "expected").drop_columns("id")
        predicted = softcount.load(run).predict_table(next(run.glob("rows.*")))
        for name in expected.column_names:
            ours, theirs = predicted[name].to_pylist(), expected[name].to_pylist()
            if pa.types.is_floating(getattr(expected[name].type, "value_type", expected[name].type)):
                np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), atol=1e-3, err_msg=run.name)
            else:
                assert ours == theirs, run.name
