"""What is learned without labels, back in `classify`."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

from softcount.features.text.tokeniser import Tokeniser
from softcount.features.words.prefixes import PrefixAnalyser
from softcount.features.words.word_clusters import WordClusters

PATHS = "".join(f"{('0', '10', '11')[word % 3]}\tw{word}\t1\n" for word in range(90))


@pytest.fixture
def run(command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(toy.write_task(tmp_path))
    return lambda line, status=0: command(*line.split(), "--scheduler", one_worker, status=status)


@pytest.fixture
def classify(run):
    task = "classify corpus.parquet --labelled labelled.parquet --test test.parquet --folds 0 --out classifier"
    return lambda options, status=0: run(f"{task} {options}", status)


@pytest.mark.parametrize(
    ("earlier", "options"),
    [
        ("cluster --clusters 3 --restarts 1", "--method supervised --features run:earlier"),
        ("topics --topics 3 --rounds 1", "--method supervised --features run:earlier"),
        ("topics --topics 3 --rounds 1", "--method em --rounds 1 --features words run:earlier"),
        (None, "--method supervised --features run:earlier/paths"),
    ],
)
def test_a_classifier_carries_the_run_that_gave_its_features(
    run, classify, command, metrics, tmp_path, earlier, options
):
    if earlier:
        run(f"{earlier} corpus.parquet --out earlier")
    else:
        (tmp_path / "earlier").mkdir()
        (tmp_path / "earlier/paths").write_text(PATHS)
    classify(options)
    accuracy = metrics("classifier")["test"]["accuracy"]
    assert accuracy > 0.85  # the words alone give about 0.6
    shutil.rmtree("earlier")
    run("predict classifier corpus.parquet --out again")
    assert pq.read_table("again")["prediction"] == pq.read_table("classifier/predictions")["prediction"]
    assert json.loads(command("evaluate", "classifier", "test.parquet").out)["accuracy"] == accuracy


def test_a_changed_run_is_not_resumed_from(run, classify):
    run("brown corpus.parquet --clusters 3 --rounds 1 --out words")
    classify("--method supervised --features run:words")
    run("brown corpus.parquet --clusters 4 --rounds 1 --out words --overwrite")
    assert "features files were different" in classify("--method supervised --features run:words", status=2).err
    assert (
        "brown, cluster or topics"
        in run("cluster corpus.parquet --clusters 2 --features run:classifier --out c", 2).err
    )


def test_a_word_counts_for_each_prefix_of_its_path():
    words, paths = pa.array(["a", "b", "c"], pa.large_string()), ["0000000", "0000001", "1"]
    clusters = WordClusters.of(words, np.ones(3, int), np.arange(3), paths)
    bags = PrefixAnalyser(Tokeniser(), clusters=clusters).bags(pa.array(["a b unknown a", ""], pa.large_string()))
    assert bags.terms.to_pylist() == ["000000", "0000000", "0000001"]
    assert bags.counts.toarray().tolist() == [[3, 2, 1], [0, 0, 0]]


@pytest.mark.parametrize("options", ["", "--clusters 3 --features lsa --dimensions 3"])
def test_cluster_then_label(classify, metrics, options):
    classify(f"--method cluster-then-label {options}")
    assert metrics("classifier")["test"]["accuracy"] > 0.8


def test_a_cluster_takes_its_labelled_majority(run, tmp_path):
    places = [0, 1, 2, 100, 101, 0.5, 2.1, 99, 102]
    labels = ["near", "near", "odd", "far", "far", None, None, None, None]
    pq.write_table(pa.table({"vector": [[float(x), 1.0] for x in places], "label": labels}), "rows.parquet")
    run("classify rows.parquet --vector-column vector --method cluster-then-label --clusters 2 --out run")
    predicted = pq.read_table("run/predictions")["prediction"].to_pylist()
    assert predicted == ["near" if place < 50 else "far" for place in places]
