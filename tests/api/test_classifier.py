import pickle

import dask.dataframe
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import toy
from distributed import Client
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import softcount
from softcount.jobs.options import LearningJob
from softcount.verbs.table import VERBS

ROWS, TEST = toy.texts(300), toy.texts(200, 2)
TEXTS, NEW = ROWS["text"].to_pylist(), TEST["text"].to_pylist()
FEW = ROWS["label"].to_pylist()[:12] + [None] * 288


@pytest.fixture(autouse=True)
def client(one_worker):
    with Client(one_worker) as client:
        yield client


def test_every_form_of_input_gives_the_same_model(tmp_path):
    table = ROWS.select(["text"]).append_column("label", [FEW])
    pq.write_table(table, tmp_path / "rows.parquet")
    expected = softcount.Classifier(method="em").fit(TEXTS, FEW).predict_proba(NEW)
    frame = table.to_pandas()
    for rows in (table, frame, dask.dataframe.from_pandas(frame, npartitions=3), tmp_path / "rows.parquet"):
        np.testing.assert_allclose(softcount.Classifier(method="em").fit(rows).predict_proba(NEW), expected, atol=1e-6)


def test_a_folder_is_read_in_its_stated_format_and_predict_warns_of_what_it_passes_over(tmp_path):
    pq.write_table(ROWS.select(["text"]).append_column("label", [FEW]), tmp_path / "rows.dat")
    (tmp_path / "README").write_text("About these rows")
    model = softcount.Classifier(method="supervised", folds=0, format="parquet", out=tmp_path / ".run").fit(tmp_path)
    with pytest.warns(UserWarning, match="Passed over.*README"):
        assert len(model.predict(tmp_path)) == len(TEXTS)


def test_labels_come_back_in_their_own_type_and_minus_one_is_a_label():
    numbers = {"art": -1, "food": 10, "sport": 2}
    model = softcount.Classifier(method="em").fit(TEXTS, list(map(numbers.get, FEW)))
    assert model.classes_.tolist() == [-1, 2, 10]
    assert model.score(NEW, list(map(numbers.get, TEST["label"].to_pylist()))) > 0.8
    assert np.isfinite(model.predict_proba(["", "unheard"])).all()


def test_it_is_saved_loaded_and_pickled_and_predicts_with_no_cluster(client, tmp_path):
    model = softcount.Classifier(method="em", out=tmp_path / "run").fit(TEXTS, labelled=ROWS[:12])
    model.save(tmp_path / "model")
    client.close()
    for twin in (
        softcount.load(tmp_path / "run"),
        softcount.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
    ):
        np.testing.assert_array_equal(twin.predict_proba(NEW), model.predict_proba(NEW))
        assert clone(twin).method == "em"


def test_it_works_in_a_pipeline_and_a_grid_search():
    steps = make_pipeline(FunctionTransformer(np.char.upper), softcount.Classifier(method="supervised", folds=0))
    search = GridSearchCV(steps, {"classifier__max_vocabulary": [2, 90]}, cv=2).fit(TEXTS, ROWS["label"].to_pylist())
    assert search.best_params_ == {"classifier__max_vocabulary": 90}


def test_any_scikit_learn_classifier_can_be_wrapped_but_not_saved(tmp_path):
    forest = ExtraTreesClassifier(15, random_state=0)
    model = softcount.Classifier(method="self-training", learner=forest, rounds=2, folds=0).fit(
        TEXTS, labelled=ROWS[:90]
    )
    assert isinstance(model.model_.predictor.scorer.scorer.estimator, ExtraTreesClassifier)
    assert model.score(NEW, TEST["label"].to_pylist()) > 0.7
    with pytest.raises(softcount.InputError, match="Pickle"):
        model.save(tmp_path / "model")


def test_seed_words_as_a_mapping():
    seeds = {name: [f"w{first + 3 * step}" for step in range(5)] for first, name in enumerate(toy.NAMES)}
    assert softcount.Classifier(method="em", seed_words=seeds).fit(TEXTS).score(NEW, TEST["label"].to_pylist()) > 0.8


def test_a_single_column_is_as_good_as_a_list():
    model, frame = softcount.Classifier(method="supervised", folds=0), ROWS[:30].to_pandas()
    expected = model.fit(frame["text"], frame["label"]).predict_proba(NEW)
    model.fit(frame[["text"]].to_numpy(), frame[["label"]])
    np.testing.assert_array_equal(model.predict_proba(np.array(NEW)[:, None]), expected)


def test_score_reads_labels_as_fit_does():
    model = softcount.Classifier(method="supervised", folds=0, label_case="fold").fit(TEXTS, FEW)
    assert model.score(TEXTS, [label and label.upper() for label in FEW]) == 1
    assert model.score(TEXTS[:2], pd.Series([FEW[0], FEW[0]], dtype="category"), sample_weight=[3, 1]) == 0.75


def test_what_cannot_be_meant_is_refused(tmp_path):
    pq.write_table(ROWS, tmp_path / "rows.parquet")
    with pytest.raises(softcount.InputError, match="pathlib"):
        softcount.Classifier().fit([str(tmp_path / "rows.parquet")], labelled=ROWS)
    with pytest.raises(softcount.InputError, match="sparse"):
        softcount.Classifier().fit(*toy.counts(30))
    with pytest.raises(NotFittedError):
        softcount.Classifier().predict(NEW)


def test_a_loaded_run_has_its_metrics(tmp_path):
    model = softcount.Classifier(method="supervised", out=tmp_path / "run").fit(TEXTS, FEW, test=TEST)
    assert softcount.load(tmp_path / "run").metrics_["test"]["accuracy"] == model.metrics_["test"]["accuracy"]


def test_every_verb_that_learns_has_a_public_estimator():
    public = [getattr(softcount, name) for name in softcount.__all__]
    learning = {spec for spec in VERBS.values() if issubclass(spec, LearningJob)}
    assert {one.spec for one in public if hasattr(one, "spec")} == learning


def test_labelled_rows_in_a_frame_may_be_a_parameter():
    labelled = pd.DataFrame({"text": TEXTS[:12], "label": np.searchsorted(toy.NAMES, FEW[:12])})
    model = softcount.Classifier(method="supervised", folds=0, labelled=labelled).fit(TEXTS)
    assert model.classes_.tolist() == [0, 1, 2]


def test_a_renamed_number_is_never_predicted():
    numbers = np.searchsorted(toy.NAMES, FEW[:12])
    for old, new in ((1, 2), (2, 1)):
        model = softcount.Classifier(method="supervised", folds=0, rename_labels={str(old): str(new)})
        assert model.fit(TEXTS[:12], numbers).classes_.tolist() == [0, new]
