"""pandas frames: their indexes, those of nothing but numbers, and suggestions for a run that was fitted on one."""

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
import toy
from distributed import Client
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import softcount

FLOWERS, SPECIES = load_iris(return_X_y=True, as_frame=True)
ROWS = toy.texts(90).to_pandas()[["text", "label"]].set_axis(pd.RangeIndex(7, 97, name="id"))
FEW = ROWS.assign(label=ROWS["label"][:12])


@pytest.fixture(scope="module", autouse=True)
def client(one_worker):
    with Client(one_worker) as client:
        yield client


def classifier(**options):
    return softcount.Classifier(method="supervised", folds=0, **options)


@pytest.mark.parametrize(
    "rows",
    [ROWS, ROWS["text"], ROWS.reset_index().set_index(["text", "id"]), dask.dataframe.from_pandas(ROWS, npartitions=2)],
    ids=["frame", "series", "levels", "dask"],
)
def test_a_named_index_is_a_column(rows, tmp_path):
    classifier(out=tmp_path).fit(rows, labelled=ROWS)
    assert pd.read_parquet(tmp_path / "predictions")["id"].tolist() == list(range(7, 97))


def test_a_series_of_trees_is_known_for_one_whatever_its_index():
    trees = pd.Series(["(S (NP (N dogs)) (VP (V bark)))"], index=pd.Index([4], name="id"))
    assert softcount.Grammar()._source(trees).column_names == ["tree", "id"]


def test_an_array_of_texts_and_numbers_is_refused():
    with pytest.raises(softcount.InputError, match="mixes texts and numbers"):
        classifier().fit(FLOWERS.assign(colour="blue").to_numpy(), SPECIES)


def test_rows_that_would_be_misread_are_refused():
    model = classifier().fit(ROWS)
    causes = {"is one string": {"text": "a text"}, "path is empty": "", "surrogate": ["cut \ud83d"]}
    for cause, rows in causes.items():
        with pytest.raises(softcount.InputError, match=cause):
            model.predict(rows)
    with pytest.raises(softcount.InputError, match="path is empty"):
        classifier().fit(ROWS, labelled="")


def test_an_index_is_not_among_all_the_feature_columns():
    model = classifier(feature_columns="*").fit(FLOWERS.rename_axis("plant"), SPECIES)
    assert len(model.model_.inputs) == 4


@pytest.mark.parametrize("last", [classifier(), softcount.Condenser(), softcount.Clusterer(clusters=3, restarts=1)])
def test_a_scalers_frame_is_as_good_as_its_array(last):
    arrays = make_pipeline(StandardScaler(), clone(last)).fit(FLOWERS, SPECIES)
    frames = make_pipeline(StandardScaler().set_output(transform="pandas"), clone(last))
    frames.fit(FLOWERS.rename_axis("plant"), SPECIES)
    np.testing.assert_array_equal(frames.predict(FLOWERS), arrays.predict(FLOWERS))
    assert frames[-1].feature_names_in_.tolist() == FLOWERS.columns.tolist()


def test_the_numbers_of_a_frame_are_known_by_name_and_leave_out_its_id_and_label(tmp_path):
    model = classifier(out=tmp_path / "run").fit(FLOWERS.assign(id=range(150), label=SPECIES))
    model.save(tmp_path / "model")
    expected = model.predict_proba(FLOWERS.to_numpy())
    for twin in (model, softcount.load(tmp_path / "model")):
        np.testing.assert_array_equal(twin.predict_proba(FLOWERS.iloc[:, ::-1]), expected)
        with pytest.raises(softcount.InputError, match="These do not: height"):
            twin.predict(FLOWERS.assign(height=1))
    with pytest.warns(UserWarning, match="taken in order"):
        np.testing.assert_array_equal(softcount.load(tmp_path / "run").predict_proba(FLOWERS), expected)
    assert not hasattr(model.set_params(out=None).fit(ROWS), "n_features_in_")


def test_topics_have_names_and_can_come_as_a_frame():
    model = softcount.TopicModel(topics=2, rounds=1, restarts=1).set_output(transform="pandas")
    mixtures = model.fit_transform(ROWS)
    assert mixtures.columns.tolist() == model.get_feature_names_out().tolist() == ["topicmodel0", "topicmodel1"]
    assert mixtures.index.equals(ROWS.index)
    np.testing.assert_array_equal(model.predict(ROWS), model.transform(ROWS).to_numpy().argmax(axis=1))


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ({"data": FEW}, 19),
        ({"data": dask.dataframe.from_pandas(FEW, npartitions=2)}, 19),
        ({"data": ROWS["text"].tolist(), "y": FEW["label"]}, 12),
        ({"data": ROWS["text"], "labelled": ROWS[:12]}, 19),
    ],
    ids=["frame", "dask", "y", "labelled"],
)
def test_suggest_takes_again_the_rows_that_were_fitted_in_memory(rows, first, tmp_path):
    run, out = tmp_path / "run", tmp_path / "next.csv"
    classifier(out=run).fit(rows["data"], rows.get("y"), labelled=rows.get("labelled"))
    with pytest.raises(softcount.InputError, match="in memory"):
        softcount.suggest(run, out=out)
    softcount.suggest(run, out=out, count=90, **rows)
    assert sorted(pd.read_csv(out)["id"]) == list(range(first, first + 78))


def test_suggest_does_not_forget_labelled_rows_that_were_in_memory(command, one_worker, tmp_path):
    ROWS[["text"]].reset_index().to_parquet(corpus := tmp_path / "corpus.parquet")
    ROWS[:12].to_csv(labels := tmp_path / "labels.csv")
    classifier(out=tmp_path / "run").fit(corpus, labelled=ROWS[:12])
    job = ["suggest", tmp_path / "run", "--count", 90, "--out", tmp_path / "next.csv", "--scheduler", one_worker]
    assert "--labelled" in command(*job, status=2).err
    command(*job, "--labelled", labels)
    assert sorted(pd.read_csv(tmp_path / "next.csv")["id"]) == list(range(19, 97))


def test_suggest_takes_a_frame_of_numbers(tmp_path):
    rows = FLOWERS.assign(label=SPECIES[::10])
    classifier(out=tmp_path / "run").fit(rows)
    with pytest.warns(UserWarning, match="taken in order"):
        softcount.suggest(tmp_path / "run", data=rows, count=5, out=tmp_path / "next.jsonl")
    assert len(pd.read_json(tmp_path / "next.jsonl", lines=True)) == 5
