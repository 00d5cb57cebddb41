import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import softcount
from softcount.corpus import plan
from softcount.methods.unsupervised import clustering

METHODS = ["k-means", "naive-bayes", "gaussian-mixture", "ward", "single", "complete", "average"]


@pytest.fixture
def learn(command, one_worker, tmp_path):
    toy.write_task(tmp_path)

    def call(*options, data="corpus.parquet", out="run", scheduler=one_worker, status=0):
        return command(
            "cluster", tmp_path / data, "--out", tmp_path / out, "--scheduler", scheduler, *options, status=status
        )

    return call


@pytest.fixture
def blobs(tmp_path):
    """Four groups of vectors, after a row that has none."""
    groups = np.arange(200) % 4
    vectors = (np.random.default_rng(0).normal(size=(200, 4)) + 20 * np.eye(4)[groups]).astype(np.float32)
    pq.write_table(pa.table({"vector": [None, *vectors.tolist()]}), tmp_path / "blobs.parquet")
    return vectors, groups


def clusters_of(folder):
    return pq.read_table(folder)["cluster"].to_pylist()


@pytest.mark.parametrize("method", ["k-means", "naive-bayes", "gaussian-mixture", "ward"])
def test_finds_the_classes_of_texts(learn, command, metrics, one_worker, tmp_path, method):
    run, test = tmp_path / "run", tmp_path / "test.parquet"
    lsa = [] if method in ("k-means", "naive-bayes") else ["--dimensions", 4]
    learn("--clusters", 3, "--method", method, "--test", test, *lsa)
    scores, assigned = metrics(run), clusters_of(run / "predictions")
    assert scores["test"]["many_to_one"] > 0.8
    assert json.loads(command("evaluate", run, test).out) == scores["test"]
    assert [one["rows"] for one in scores["clusters"]] == sorted(np.bincount(assigned), reverse=True)
    for number, cluster in enumerate(scores["clusters"]):
        (leaning,) = {int(word[1:]) % 3 for word in cluster["words"]}
        assert [(assigned[row["row"]], row["row"] % 3) for row in cluster["typical"]] == [(number, leaning)] * 3
    assert softcount.load(run).top_words_ == [cluster["words"] for cluster in scores["clusters"]]
    command("predict", run, tmp_path / "corpus.parquet", "--out", tmp_path / "again", "--scheduler", one_worker)
    assert clusters_of(tmp_path / "again") == assigned


@pytest.mark.parametrize("method", ["k-means", "gaussian-mixture"])
def test_workers_and_resuming_change_nothing(learn, contents, three_workers, tmp_path, monkeypatch, method):
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 16_000)
    options = "--clusters", 5, "--method", method, "--tolerance", 0, "--restarts", 2
    learn(*options, "--rounds", 3, out="whole")
    for rounds in (1, 3):
        learn(*options, "--rounds", rounds, out="resumed", scheduler=three_workers)
    assert contents(tmp_path / "whole") == contents(tmp_path / "resumed")


def test_the_saved_dendrogram_is_scipys(learn, blobs, tmp_path):
    learn("--clusters", 4, "--method", "average", "--vector-column", "vector", data="blobs.parquet")
    merges = np.column_stack(pq.read_table(tmp_path / "run/dendrogram.parquet").columns[:4])
    np.testing.assert_allclose(merges, hierarchy.linkage(blobs[0], "average"))
    leaves = pq.read_table(tmp_path / "run/leaves.parquet").to_pydict()
    assert leaves["row"] == list(range(1, 201))
    assert clusters_of(tmp_path / "run/predictions") == [None, *leaves["cluster"]]


def test_many_rows_are_joined_as_micro_clusters(learn, blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(clustering, "EXACT_ROWS", 50)
    monkeypatch.setattr(clustering, "MICRO_CLUSTERS", 30)
    said = learn("--clusters", 4, "--method", "ward", "--vector-column", "vector", data="blobs.parquet").out
    assert "approximate: it joins 30 weighted micro-clusters" in said
    assert pq.read_table(tmp_path / "run/dendrogram.parquet")["rows"][-1].as_py() == 200
    assert adjusted_rand_score(blobs[1], clusters_of(tmp_path / "run/predictions")[1:]) == 1


@pytest.mark.parametrize("method", ["k-means", "gaussian-mixture", "single"])
def test_auto_finds_how_many_there_are(blobs, one_worker, method):
    model = softcount.Clusterer(clusters="auto", most_clusters=6, method=method, scheduler=one_worker)
    assert adjusted_rand_score(blobs[1], model.fit(blobs[0]).labels_) == 1
    assert [one["clusters"] for one in model.metrics_["candidates"]] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("method", METHODS)
def test_duplicates_leave_clusters_empty_but_finite(one_worker, method):
    texts = ["red fox", "old dog barks", ""] * 4
    model = softcount.Clusterer(clusters=4, method=method, scheduler=one_worker)
    assert sorted(model.fit_predict(texts)[:3]) == [-1, 0, 1]
    assert "too few rows differ" in model.summary_.notes[0]
    json.dumps(model.metrics_, allow_nan=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clusters 601", "too few for 601 clusters"),
        ("--clusters 1001", "<= 1000"),
        ("--clusters some", "--clusters cannot be 'some'"),
        ("--clusters 2 --method ward --start random", "These methods do: k-means"),
        ("--clusters 2 --method naive-bayes --features lsa", "need counts of terms"),
        ("--clusters 2 --method gaussian-mixture --features words", "needs dense features"),
    ],
)
def test_refuses_what_makes_no_sense(learn, options, message):
    assert message in learn(*options.split(), status=2).err
