"""Loading a model and predicting with it, as a service does."""

import subprocess
import sys

import pandas as pd
import pytest
import toy

import softcount

SERVICE = """
import sys, softcount.models.kernel
softcount.models.kernel.SLOW_SECONDS = 10  # however busy the machine is
print(*softcount.load(sys.argv[1]).predict(["w1 w4 w7"]))
print(*sorted({"dask", "distributed", "numba", "sklearn"} & sys.modules.keys()))

from softcount.store.names import CLASSES, stored_class
for name in CLASSES:
    stored_class(name)
for name in set(softcount.__all__) - {"suggest"}:
    getattr(softcount, name)
print(*sorted({"dask", "distributed", "sklearn"} & sys.modules.keys()))
"""


@pytest.fixture(scope="module")
def model(one_worker):
    estimator = softcount.Classifier(rounds=1, folds=0, keep_columns=["title", "prediction"], scheduler=one_worker)
    rows = toy.texts(90).drop_columns("label")
    return estimator.fit(rows.append_column("prediction", rows["body"]), labelled=toy.texts(30, 1))


def test_no_saved_model_imports_dask_or_scikit_learn_and_a_short_text_needs_no_numba(model, tmp_path):
    """If this fails, `python -X importtime` shows the chain. Import such a library inside the function that fits."""
    model.save(tmp_path / "model")
    done = subprocess.run([sys.executable, "-c", SERVICE, tmp_path / "model"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("food\n\n\n", "")


def test_predict_table_carries_the_id_and_the_kept_columns(model):
    frame = pd.DataFrame({"id": ["007", "x"], "text": ["w1 w4", ""], "title": ["a", "b"], "prediction": [1, 2]})
    table = model.predict_table(frame)
    assert table.select(range(4)).to_pydict() == {
        "id": ["007", "x"],
        "title": ["a", "b"],
        "input_prediction": [1, 2],
        "prediction": ["food", None],
    }
    assert model.predict_table(["w0", "w1"]).select(range(2)).to_pydict() == {
        "id": [0, 1],
        "prediction": ["art", "food"],
    }


@pytest.mark.parametrize("text", ["w1 w4 w7?", "w1 w4 open 24/7", "w1 w4 see https://example.org/a", "w1 " * 2000])
def test_a_string_of_several_words_is_one_text(model, text):
    assert model.predict(text).tolist() == ["food"]


def test_a_string_that_may_be_a_path_is_read_as_one_or_the_error_says_how_to_pass_a_text(model, tmp_path):
    (tmp_path / "my rows.csv").write_text("text\nw0\nw1\n")
    assert model.predict(str(tmp_path / "my rows.csv")).tolist() == ["art", "food"]
    for mistyped in ("w1", "my rows.csv", str(tmp_path / "my folder")):
        with pytest.raises(softcount.InputError, match=r"There is no file .* pass it in a list"):
            model.predict(mistyped)
