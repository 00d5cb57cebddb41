import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import mutual_info_score

import softcount
from softcount.methods.unsupervised import brown

GRAMMAR = [["the", "a", "this"], ["red", "old", "big", "wet"], ["cat", "dog", "fox"], ["ran", "sat", "hid"]]


@pytest.fixture(scope="module")
def sentences():
    random = np.random.default_rng(0)
    return [" ".join(map(random.choice, GRAMMAR * 2)) for _ in range(300)]


@pytest.fixture
def corpus(tmp_path, sentences):
    (tmp_path / "corpus.txt").write_text("\n".join(sentences))
    return tmp_path / "corpus.txt"


@pytest.fixture
def learn(command, corpus, one_worker):
    def call(out, *options, scheduler=one_worker, status=0):
        return command(
            "brown", corpus, "--clusters", 4, "--out", out, "--scheduler", scheduler, *options, status=status
        )

    return call


def read_paths(run):
    return [line.split("\t") for line in (run / "paths").read_text().splitlines()]


@pytest.mark.parametrize("method", ["exchange", "merge"])
def test_finds_the_parts_of_speech(learn, metrics, sentences, tmp_path, method, monkeypatch):
    monkeypatch.setattr(brown, "MERGE_WORDS", 4)
    learn(tmp_path / "run", "--method", method)
    assert "across the tree" not in (tmp_path / "run/report.html").read_text()  # so few clusters are listed once
    lines = read_paths(tmp_path / "run")
    paths = {word: path for path, word, _ in lines}
    assert {frozenset(w for w in paths if paths[w] == path) for path in paths.values()} == set(map(frozenset, GRAMMAR))
    assert {word: int(count) for _, word, count in lines} == Counter(" ".join(sentences).split())
    pairs = [(paths[left], paths[right]) for row in sentences for left, right in pairwise(row.split())]
    assert metrics(tmp_path / "run")["ami"] == pytest.approx(mutual_info_score(*zip(*pairs, strict=True)) / np.log(2))


def test_workers_and_resuming_change_nothing(learn, contents, three_workers, tmp_path, monkeypatch):
    monkeypatch.setattr(brown, "BLOCK_WORK", 50)
    learn(tmp_path / "whole", "--rounds", 3, "--tolerance", 0)
    for rounds in (1, 3):
        learn(tmp_path / "resumed", "--rounds", rounds, "--tolerance", 0, scheduler=three_workers)
    assert contents(tmp_path / "whole") == contents(tmp_path / "resumed")


def test_says_what_the_cap_left_out(learn, corpus, metrics, tmp_path):
    with corpus.open("a") as stream:
        stream.write("\n" + " ".join(f"id{number}" for number in range(600)))
    said = learn(tmp_path / "run", "--max-vocabulary", 13).out
    assert "--max-vocabulary 13 left out the rarest words: at least 600, which are 20.0% of the tokens" in said
    assert len(read_paths(tmp_path / "run")) == metrics(tmp_path / "run")["words"] == 13


def test_few_words_have_a_cluster_each(learn, corpus, tmp_path):
    corpus.write_text("to be or\n")
    assert "too few words" in learn(tmp_path / "run").out
    assert len({path for path, _, _ in read_paths(tmp_path / "run")}) == 3


@pytest.mark.parametrize("text", ["", "one\nword\neach\n", "ha ha ha\n"])
def test_refuses_a_corpus_without_neighbours(learn, corpus, tmp_path, text):
    corpus.write_text(text)
    assert "side by side" in learn(tmp_path / "run", status=2).err


@pytest.mark.parametrize("source", ["run", "run/paths"])
def test_a_paths_file_serves_as_a_run(learn, command, corpus, metrics, one_worker, tmp_path, source):
    learn(tmp_path / "run")
    paths = {word: path for path, word, _ in read_paths(tmp_path / "run")}
    scores = json.loads(command("evaluate", tmp_path / source, corpus).out)
    assert scores == pytest.approx({"ami": metrics(tmp_path / "run")["ami"], "coverage": 1})

    (tmp_path / "new.txt").write_text("The emu sat\n\n")
    command("predict", tmp_path / source, tmp_path / "new.txt", "--out", tmp_path / "out", "--scheduler", one_worker)
    assert pq.read_table(tmp_path / "out")["paths"].to_pylist() == [[paths["the"], None, paths["sat"]], []]

    cat, emu = command("lookup", tmp_path / source, "Cat", "emu", "--neighbours", 2).out.splitlines()
    assert sorted(cat.split()) == sorted(["Cat", paths["cat"], "dog", "fox"])
    assert emu == "emu  is in no cluster"
    assert softcount.load(tmp_path / source).path("fox") == paths["fox"]


def test_the_estimator(sentences, one_worker):
    model = softcount.BrownClusters(clusters=4, scheduler=one_worker).fit(sentences)
    assert set(model.neighbours("ran", 2)) == {"sat", "hid"}
    assert model.predict(["a emu"]) == [[model.path("the"), None]]
    assert model.score(sentences) == pytest.approx(model.metrics_["ami"])
    assert (model.path("emu"), model.neighbours("emu")) == (None, [])
