"""`classify --multi-label`, on texts in which each label has its own few words."""

import csv
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tiny_encoder import write_encoder

import softcount
from softcount.corpus import plan

NAMES = np.array(["art", "food", "law", "sport"])


def rows(count, seed):
    """Label `n` has the words w(n), w(n + 4), ... w(n + 36). The words from w40 on mean nothing."""
    random = np.random.default_rng(seed)
    present = random.random((count, 4)) < [0.4, 0.3, 0.25, 0.25]
    words = [[*(np.repeat(np.flatnonzero(row), 3) + 4 * random.integers(10, size=3 * row.sum()))] for row in present]
    texts = [" ".join(f"w{word}" for word in [*own, *random.integers(40, 90, 4)]) for own in words]
    return pa.table({"text": texts, "labels": [NAMES[row].tolist() for row in present]})


@pytest.fixture
def classify(tmp_path, monkeypatch, command, one_worker):
    monkeypatch.chdir(tmp_path)
    pq.write_table(pa.table({"text": [*rows(400, 0)["text"].to_pylist(), ""]}), "corpus.parquet")
    pq.write_table(rows(200, 2), "test.parquet")
    cells = [(row["text"], ";".join(row["labels"]) or "[]") for row in rows(40, 1).to_pylist()]
    with open("labels.csv", "w", newline="") as stream:
        csv.writer(stream).writerows([("text", "labels"), *cells, ("w1", "")])

    def call(*options, out="run", scheduler=one_worker, status=0):
        given = ("corpus.parquet", "--labelled", "labels.csv", "--multi-label", "--label-separator", ";")
        return command("classify", *given, "--out", out, "--scheduler", scheduler, *options, status=status)

    return call


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))
    vectors = {f"w{word}": np.eye(5)[word % 4 if word < 40 else 4] for word in range(89, -1, -1)}
    return "embedding:" + write_encoder(tmp_path / "encoder", vectors)


def test_a_wrong_label_and_a_missing_one_are_listed_as_doubtful(classify):
    given = [(row["text"], ";".join(row["labels"]) or "[]") for row in rows(150, 1).to_pylist()]
    with open("labels.csv", "w", newline="") as stream:
        csv.writer(stream).writerows(
            [
                ("text", "labels"),
                (" ".join(f"w{word}" for word in range(40) if word % 4 != 2), "food;law;sport"),
                *given,
            ]
        )
    classify()
    with open("run/doubtful_labels.csv", encoding="utf-8-sig") as stream:
        listed = {(row["row"], row["label"], row["looks"]) for row in csv.DictReader(stream)}
    assert listed == {("1", "law", "wrong"), ("1", "art", "missing")}


def test_a_run_learns_from_the_corpus_and_is_applied_scored_and_extended(classify, command, metrics, one_worker):
    said = classify("--test", "test.parquet", "--probabilities").out
    found = metrics("run")
    assert "The unlabelled data helped: the labels alone give micro-F1" in said
    assert "Left out 1 of the rows" in said
    assert found["test"]["micro_f1"] > max(0.9, found["test"]["baseline_micro_f1"])
    assert found["rows"] == {"labelled": 40, "seed_words": 0, "unlabelled": 400, "empty": 1}

    *predicted, empty = pq.read_table("run/predictions").to_pylist()
    assert (empty["prediction"], empty["probability_art"]) == (None, None)
    assert {0, 1, 2} <= {len(row["prediction"]) for row in predicted}
    for row in predicted:
        reached = [name for name in NAMES if row[f"probability_{name}"] >= found["thresholds"][name]]
        assert row["prediction"] == sorted(reached, key=lambda name: -row[f"probability_{name}"])

    assert found["predicted"] == {name: sum(name in row["prediction"] for row in predicted) for name in NAMES}
    titles = " ".join(re.findall("<h2.*?>(.*?)</h2>", Path("run/report.html").read_text()))
    assert re.match("How many.*test rows, the worst first.*example.*was made.*threshold", titles)

    command("predict", "run", "corpus.parquet", "--probabilities", "--out", "again.parquet", "--scheduler", one_worker)
    assert pq.read_table("again.parquet") == pq.read_table("run/predictions")
    assert json.loads(command("evaluate", "run", "test.parquet").out)["micro_f1"] == found["test"]["micro_f1"]

    command("suggest", "run", "--count", 5, "--out", "next.csv", "--scheduler", one_worker)
    command("evaluate", "run", "next.csv", status=2)  # nothing is filled in yet
    scores = json.loads(command("evaluate", "run", "next.csv", "--label-column", "suggested_label").out)
    assert (scores["rows"], scores["exact_match"]) == (5, 1)


def test_near_copies_of_labelled_rows_among_the_test_rows_are_reported(classify, metrics):
    long = [row for row in rows(40, 1).to_pylist() if len(set(row["text"].split())) >= 12]
    pq.write_table(pa.Table.from_pylist([row | {"text": f"RT {row['text']}"} for row in long]), "test.parquet")
    assert "near copies" in classify("--test", "test.parquet", "--method", "supervised", "--folds", 0).out
    assert metrics("run")["checks"]["test_rows_also_labelled"] == len(long)


def test_a_continued_run_on_other_workers_gives_the_same_bits(classify, contents, three_workers, monkeypatch):
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 8000)
    classify("--tolerance", 0, "--rounds", 2)
    for rounds in (1, 2):
        classify("--tolerance", 0, "--rounds", rounds, out="other", scheduler=three_workers)
    assert contents("run") == contents("other")


def test_a_footer_is_left_out_and_a_passage_that_tells_a_label_is_kept(one_worker):
    footer, clause = (" ".join(f"{stem}{number}" for number in range(20)) for stem in ("foot", "clause"))
    table = rows(400, 0).to_pydict()
    texts = [
        "\n".join([f"{text} w{at % 50 + 40}", *[clause] * ("law" in labels), *[footer] * (at % 2)])
        for at, (text, labels) in enumerate(zip(table["text"], table["labels"], strict=True))
    ]
    model = softcount.Classifier(multi_label=True, method="supervised", folds=0, scheduler=one_worker)
    model.fit(texts, labelled={"text": texts[:150], "labels": table["labels"][:150]})
    own = "w1 w5 w41 w52 w63 w74 thanks"
    plain, with_footer, with_clause = model.predict_proba([own, f"{own}\n{footer}", f"{own}\n{clause}"])
    np.testing.assert_allclose(with_footer, plain, atol=1e-6)
    assert with_clause[2] > plain[2] + 0.1


def test_an_encoder_adds_to_the_words(classify, encoder, metrics):
    classify("--features", encoder, "--dev", "test.parquet")
    assert metrics("run")["dev"]["micro_f1"] > 0.98


def test_a_student_learns_from_an_encoder_or_a_run_and_does_not_need_it(classify, encoder, metrics):
    assert "Its teacher has micro-F1" in classify("--teacher", encoder, "--test", "test.parquet").out
    classify("--teacher", "run", "--teacher-rows", 200, "--test", "test.parquet", out="second")
    for run in ("run", "second"):
        found = metrics(run)
        assert found["test"]["gain_interval"][0] > 0
        assert "cross_validation" not in found
        assert not any("embedding" in name for name in softcount.load(run).model_.encoder.steps)


def test_what_does_not_go_with_it_is_refused(classify, command):
    assert "no use for --export" in classify("--export", 0.9, status=2).err
    assert "auto or supervised" in classify("--method", "em", status=2).err
    assert (
        "give --multi-label"
        in command("classify", "test.parquet", "--label-column", "labels", "--out", "x", status=2).err
    )


def test_in_python_labels_are_lists_of_the_type_that_they_were_given_in(one_worker, tmp_path):
    table = rows(100, 0)
    texts = table["text"].to_pylist()
    numbers = [set(np.flatnonzero(np.isin(NAMES, names)).tolist()) for names in table["labels"].to_pylist()]
    model = softcount.Classifier(multi_label=True, scheduler=one_worker).fit(texts, numbers[:80] + [None] * 20)
    assert [sorted(labels) for labels in model.predict(["w0 w4 w8 w1 w5 w9", "w50 w60", ""])] == [[0, 1], [], []]
    assert (model.classes_.tolist(), model.predict_proba(texts).shape) == ([0, 1, 2, 3], (100, 4))
    assert pickle.loads(pickle.dumps(model)).score(texts, numbers) > 0.9
    model.save(tmp_path / "model")
    assert softcount.load(tmp_path / "model").predict("w0 w4 w8") == [["0"]]

    with pytest.raises(softcount.InputError, match="not a column for each label"):
        model.fit(texts, np.zeros((100, 4)))
    with pytest.raises(softcount.InputError, match=r"--missing-labels '\[\]'"):
        model.fit(texts, numbers[:20] + [[]] * 80)


def test_labelled_rows_with_no_text_are_left_out_and_counted():
    given = pa.concat_tables([rows(20, 1), pa.table({"text": [" ", ""], "labels": [["zed"], ["art"]]})])
    model = softcount.Classifier(multi_label=True, method="supervised").fit(given)
    assert (list(model.classes_), model.metrics_["rows"]["labelled"]) == (list(NAMES), 20)
    assert "Left out 2 of the labelled rows, which have no text." in model.summary_.notes
