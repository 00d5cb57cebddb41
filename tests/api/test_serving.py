"""Loading a model and predicting with it, as a service does."""

import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toy
from tiny_encoder import write_encoder

import softcount

SERVICE = """
import sys, softcount.models.kernel
softcount.models.kernel.SLOW_SECONDS = 10  # so that the test does not depend on timing
print(*softcount.load(sys.argv[1]).predict(["w1 w4 w7"]))
slow = {"dask", "distributed", "numba", "pandas", "scipy.optimize", "scipy.special", "sklearn"}
print(*sorted(slow & sys.modules.keys()))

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


def test_a_text_alone_gets_the_answer_that_it_gets_in_a_batch(model):
    texts = ["w1 w4", "w2 unheard w2 w5", *toy.texts(200)["text"].to_pylist()]
    alone = np.vstack([model.predict_proba([text]) for text in texts[:10]])
    np.testing.assert_array_equal(alone, model.predict_proba(texts)[:10])


def test_the_guides_application_answers_and_refuses(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("ticket-model")
    guide, service = (Path(__file__).parents[2] / "docs/guides/serving.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], service)

    def post(body):
        statuses, environ = [], {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        [answer] = service["application"](environ, lambda status, headers: statuses.append(status))
        return statuses[0], json.loads(answer)

    status, records = post(b'["w1 w4", "unheard of"]')
    assert (status, [record["prediction"] for record in records]) == ("200 OK", ["food", None])
    assert post(b"[]") == ("200 OK", [])
    assert post(b'"w1"') == ("400 Bad Request", {"error": "Send a JSON list of texts."})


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


def test_a_model_that_carries_its_encoder_can_be_moved_and_needs_the_original_no_more(
    tmp_path, one_worker, command, monkeypatch
):
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))
    encoder = write_encoder(tmp_path / "encoder", {f"w{word}": np.eye(3)[word % 3] for word in range(90)})
    options = {"method": "supervised", "folds": 0, "scheduler": one_worker, "out": tmp_path / "run"}
    trained = softcount.Classifier(features=f"embedding:{encoder}", **options).fit(toy.texts(30))
    expected = trained.predict_proba(["w0", "w1 w5"])
    assert "and its encoder" in command("save", tmp_path / "run", "--out", tmp_path / "saved", "--with-encoder").out
    shutil.rmtree(encoder)
    with pytest.raises(softcount.InputError, match="Cannot find"):
        trained.save(tmp_path / "too-late", with_encoder=True)

    softcount.load((tmp_path / "saved").rename(tmp_path / "moved")).save(tmp_path / "again", with_encoder=True)
    shutil.rmtree(tmp_path / "moved")
    np.testing.assert_array_equal(softcount.load(tmp_path / "again").predict_proba(["w0", "w1 w5"]), expected)
