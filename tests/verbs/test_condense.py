import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from sklearn.base import clone

import softcount

METHODS = ["scnn", "cnn", "editing", "semi-supervised-editing", "knn"]


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    folder = toy.write_task(tmp_path_factory.mktemp("task"))
    labelled = toy.texts(60, 1).to_pandas()
    labelled.assign(id="row-" + labelled["id"].astype(str))[["id", "text", "label"]].to_csv(folder / "labels.csv")
    return folder


@pytest.fixture
def run(command, task, tmp_path, one_worker):
    def call(*options, verb="condense", out="run", labelled=True, status=0):
        rows = [task / "corpus.parquet", "--test", task / "test.parquet"]
        of_text = verb == "condense" and not {"--features", "--feature-columns", "--vector-column"} & set(options)
        rows += ["--dimensions", 8] * of_text
        rows += ["--labelled", task / "labels.csv"] * labelled
        return command(verb, *rows, "--out", tmp_path / out, "--scheduler", one_worker, *options, status=status)

    return call


def blobs(rows, seed=0):
    labels = np.arange(rows) % 3
    return 500 * np.eye(3, 4)[labels] + 100 * np.random.default_rng(seed).standard_normal((rows, 4)), labels


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_every_class_and_predicts_the_corpus(run, metrics, tmp_path, method):
    assert "Rows kept" in run("--method", method).out
    kept, found = pd.read_parquet(tmp_path / "run/kept"), metrics(tmp_path / "run")
    assert found["test"]["accuracy"] > 0.8
    assert kept["label"].value_counts().to_dict() == {c: sum(n.values()) for c, n in found["kept"]["classes"].items()}
    assert set(kept["label"]) == set(toy.NAMES)
    assert pq.read_table(tmp_path / "run/predictions").shape == (600, 3)


def test_kept_rows_have_their_own_ids_texts_and_labels(run, task, tmp_path):
    run("--margin", 0.9, "--budget", 70, "--keep-columns", "title")
    kept = pd.read_parquet(tmp_path / "run/kept")
    assert list(kept) == ["id", "label", "origin", "title", "text"]
    assert len(kept) == 70
    given = kept[kept["origin"] == "labelled"].merge(pd.read_csv(task / "labels.csv"), on=["id", "text", "label"])
    corpus = toy.texts(600).to_pandas().astype({"id": str})
    taken = kept[kept["origin"] == "pseudo-labelled"].merge(corpus, on=["id", "text", "title"])
    assert len(given) + len(taken) == 70
    assert len(taken) > 10
    assert np.mean(taken["label_x"] == taken["label_y"]) > 0.9


@pytest.mark.parametrize("labelled", [True, False])
def test_a_few_prototypes_match_their_teacher_and_then_need_it_no_more(run, command, metrics, task, tmp_path, labelled):
    run("--method", "em", "--folds", 0, verb="classify", out="teacher")
    run("--teacher", tmp_path / "teacher", "--budget", 30, labelled=labelled)
    scores = metrics(tmp_path / "run")["test"]
    assert scores["teacher_accuracy"] == metrics(tmp_path / "teacher")["test"]["accuracy"]
    assert scores["accuracy"] > scores["teacher_accuracy"] - 0.04
    shutil.rmtree(tmp_path / "teacher")
    assert softcount.load(tmp_path / "run").evaluate(task / "test.parquet")["accuracy"] == scores["accuracy"]


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("condense", ["--margin", 0.8]),
        ("classify", ["--method", "label-propagation", "--anchors", 50]),
        ("classify", ["--method", "self-training", "--learner", "knn", "--rounds", 2]),
    ],
)
def test_the_same_bits_on_one_worker_and_on_three(
    command, contents, one_worker, three_workers, tmp_path, verb, options
):
    points, labels = blobs(3000)
    known = pa.array(labels, mask=np.arange(3000) >= 60)
    pq.write_table(
        pa.table({"v": list(np.tile(points, 8)), "label": known}), tmp_path / "rows.parquet", use_dictionary=False
    )
    for out, scheduler in (("one", one_worker), ("three", three_workers)):
        job = [tmp_path / "rows.parquet", "--vector-column", "v", "--out", tmp_path / out, "--scheduler", scheduler]
        command(verb, *job, *options)
    assert len(list((tmp_path / "one/predictions").glob("part-*"))) > 1
    assert contents(tmp_path / "one") == contents(tmp_path / "three")
    assert np.mean(pd.read_parquet(tmp_path / "one/predictions")["prediction"].astype(int) == labels) > 0.95


def test_more_rounds_continue_a_finished_run(run, contents, tmp_path):
    options = ["--margin", 0.8, "--tolerance", 0]
    run(*options, out="continued")
    for out in ("continued", "unbroken"):
        run(*options, "--rounds", 3, out=out)
    assert contents(tmp_path / "continued") == contents(tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--budget", 2], "each of the 3 classes"),
        (["--k", 1], "always sure"),
        (["--method", "cnn", "--threshold", 0.5], "no use for --threshold"),
        (["--guide", 1], "--guide has no effect without --teacher"),
        (["--feature-columns", "title", "Label"], "names the labels"),
        (["--feature-columns", "title", "--categorical-columns", "titel"], "Did you mean 'title'"),
        (["--vector-column", "text"], "row 1, column 'text'"),
        (["--features", "embedding"], "embedding:MODEL"),
    ],
)
def test_refusals(run, options, message):
    assert message in " ".join(run(*options, status=2).err.split())


def test_rows_that_no_label_reaches_are_null_and_counted(command, one_worker, tmp_path):
    near, labels = blobs(90)
    rows = pa.table({"v": list(np.vstack([near, near[:30] + 1e5])), "label": [*labels[:12].tolist(), *[None] * 108]})
    pq.write_table(rows, tmp_path / "rows.parquet")
    options = ["--vector-column", "v", "--method", "label-propagation", "--scheduler", one_worker]
    assert "reaches 30 rows" in command("classify", tmp_path / "rows.parquet", *options, "--out", tmp_path / "run").out
    predictions = pq.read_table(tmp_path / "run/predictions")
    assert predictions["prediction"].to_pylist() == [*map(str, labels), *[None] * 30]
    assert predictions["confidence"].null_count == 30


def test_a_table_gives_one_model_from_parquet_and_from_a_german_spreadsheet(one_worker, tmp_path):
    points, labels = blobs(150)
    frame = pd.DataFrame(
        {
            "size": points[:, 0].round(2) * 10,
            "zone": labels % 2 + 1,
            "colour": np.where(points[:, 1] > 250, "red", "blue"),
        }
    )
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05).assign(label=labels)
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_csv(tmp_path / "rows.csv", sep=";", decimal=",")
    model = softcount.Condenser(feature_columns="*", categorical_columns="zone", scheduler=one_worker)
    first, second = (clone(model).fit(tmp_path / name) for name in ("rows.parquet", "rows.csv"))
    assert first.kept_ == second.kept_
    assert "Taken as categories: 'zone', 'colour'." in second.summary_.notes
    assert first.kept_.column_names[3:] == ["size", "zone", "colour"]
    assert first.predict_table(tmp_path / "rows.csv") == second.predict_table(frame)
    assert first.evaluate(frame)["accuracy"] > 0.9


def test_the_estimator_takes_a_matrix(one_worker, tmp_path):
    (points, labels), (test, truth) = blobs(300), blobs(100, 1)
    model = softcount.Condenser(k=3, scheduler=one_worker).fit(points, [*labels[:30], *[None] * 270])
    assert model.score(test, truth) > 0.95
    assert np.allclose(model.kept_["vector"].to_pylist(), points[model.kept_["id"]])
    model.save(tmp_path / "model")
    assert np.array_equal(softcount.load(tmp_path / "model").predict_proba(test.tolist()), model.predict_proba(test))
    with pytest.raises(softcount.InputError, match="has 3 features"):
        model.predict(test[:, :3])


def test_auto_takes_vectors_and_tables(one_worker):
    (points, labels), (test, truth) = blobs(200), blobs(100, 1)
    known = [*labels[:24], *[None] * 176]
    for form, options in ((np.asarray, {}), (pd.DataFrame, {"feature_columns": "*"})):
        model = softcount.Classifier(scheduler=one_worker, **options).fit(form(points), known)
        assert model.score(form(test), truth) > 0.95


def test_a_small_central_fit_starts_no_cluster_and_gives_the_same_bits(one_worker, monkeypatch):
    rows = toy.texts(150)
    clustered = softcount.Condenser(method="cnn", dimensions=5, scheduler=one_worker).fit(rows)
    monkeypatch.setattr("softcount.engine.launch.connection.LocalCluster", None)
    here = softcount.Condenser(method="cnn", dimensions=5).fit(rows)
    assert here.predict_table(rows) == clustered.predict_table(rows)
