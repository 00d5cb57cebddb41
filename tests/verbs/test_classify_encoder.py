"""Class names and teachers, with a tiny encoder that knows which words belong together."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tiny_encoder import write_encoder, write_settings

import softcount
from softcount.features.pretrained.windows import MOST_CHARACTERS
from softcount.store.vector_cache import VARIABLE

TOPICS = ("fruit", "sport", "music")
WORDS = 40  # of each topic. A text has two, so a few labelled rows leave most of them unseen


def word(topic, number):
    return f"{topic[0]}{chr(97 + number // 26)}{chr(97 + number % 26)}"


def rows(count, seed):
    random = np.random.default_rng(seed)
    labels = [TOPICS[at % 3] for at in range(count)]
    texts = [" ".join(word(label, number) for number in random.integers(WORDS, size=2)) for label in labels]
    return pa.table({"text": texts, "label": labels})


@pytest.fixture
def task(tmp_path, monkeypatch):
    """A folder with the rows, the names and the encoder."""
    monkeypatch.setenv(VARIABLE, str(tmp_path / "vectors"))
    monkeypatch.chdir(tmp_path)
    random, vectors = np.random.default_rng(0), {"?": np.zeros(6)}
    for axis, topic in zip(np.eye(6), TOPICS, strict=False):
        vectors |= {word(topic, number): axis + random.normal(size=6) / 5 for number in range(WORDS)} | {topic: axis}
    write_encoder(tmp_path / "encoder", vectors)
    pq.write_table(rows(600, 1).select(["text"]), "pool.parquet")
    pq.write_table(rows(9, 2), "labelled.parquet")
    pq.write_table(rows(150, 3), "test.parquet")
    (tmp_path / "names.csv").write_text("label\n" + "\n".join(TOPICS))
    return tmp_path


@pytest.fixture
def classify(task, command, one_worker):
    def run(*options, out="run", status=0):
        return command("classify", "pool.parquet", *options, "--out", out, "--scheduler", one_worker, status=status)

    return run


def test_class_names_alone_give_a_model_of_unknown_accuracy_and_rows_to_check(task, classify, command, one_worker):
    assert "accuracy is unknown" in classify("--class-names", "names.csv", "--features", "embedding:encoder").out
    scores = softcount.load("run").evaluate("test.parquet")
    assert scores["accuracy"] > 0.95
    assert scores["calibration_error"] < 0.15
    command("suggest", "run", "--count", 6, "--out", "check.csv", "--scheduler", one_worker)
    sheet = list(csv.DictReader((task / "check.csv").open(encoding="utf-8-sig")))
    assert len(sheet) == 6
    assert {row["suggested_label"] for row in sheet} == set(TOPICS)


@pytest.mark.parametrize("option", ["--features", "--teacher"])
def test_a_subject_after_the_first_window_is_read_and_rows_past_the_limit_are_counted(classify, metrics, option):
    write_settings(Path("encoder"), {"sentence_bert_config.json": {"max_seq_length": 4}})
    for name, count, seed in (("labelled", 9, 2), ("test", 30, 3), ("pool", 60, 1)):
        table = rows(count, seed).to_pydict()
        table["text"] = [f"so it is that {text}" for text in table["text"]]
        if name == "pool":
            table = {"text": [*table["text"], "x" * (MOST_CHARACTERS + 1), "<br>" * MOST_CHARACTERS + "fruit"]}
        pq.write_table(pa.table(table), f"{name}.parquet")
    said = classify("--labelled", "labelled.parquet", "--test", "test.parquet", option, "embedding:encoder").out
    found = metrics("run")
    assert found.get("teacher", found)["test"]["accuracy"] > 0.9
    assert {name: count for name, count in found["cut_rows"].items() if count} == {"data": 1}
    assert "only the first 100,000 characters of 1 of the data rows" in said
    if option == "--features":
        assert "the words and the unlabelled data together" in said


def test_descriptions_supply_a_class_that_the_labels_missed(task, one_worker):
    codes = {"fruit": 1, "sport": 2, "music": 3}
    labelled = [row for row in rows(30, 2).to_pylist() if row["label"] != "music"]
    model = softcount.Classifier(features="embedding:encoder", scheduler=one_worker).fit(
        "pool.parquet",
        labelled={"text": [row["text"] for row in labelled], "label": [codes[row["label"]] for row in labelled]},
        class_names={code: topic for topic, code in codes.items()},
    )
    test = rows(150, 3).to_pydict()
    assert np.mean(model.predict(test["text"]) == [codes[label] for label in test["label"]]) > 0.95
    assert model.metrics_["rows"]["labelled"] == 20


def test_an_encoder_that_sees_only_topics_does_not_lose_classes_that_the_words_find(task, one_worker):
    random, styles = np.random.default_rng(0), ["asking", "telling", "begging"] * 300
    texts = [
        " ".join([word(topic, random.integers(WORDS)), *(word(style, n) for n in random.integers(60, size=4))])
        for style, topic in zip(styles, random.choice(TOPICS, len(styles)), strict=True)
    ]
    labelled, test = {"text": texts[:24], "label": styles[:24]}, {"text": texts[600:], "label": styles[600:]}
    words, both = (
        softcount.Classifier(features=features, scheduler=one_worker).fit(texts[24:600], labelled=labelled, test=test)
        for features in ("words", "embedding:encoder")
    )
    assert both.metrics_["test"]["accuracy"] >= words.metrics_["test"]["accuracy"] - 0.01 > 0.9
    weights = {one["name"]: one["weight"] for one in both.metrics_["candidates"]}
    assert sum(weight for name, weight in weights.items() if "embedding" in name) < 0.5


def test_the_baseline_is_kept_if_dev_rows_speak_against_the_encoder_and_the_words_together(task, one_worker):
    random = np.random.default_rng(0)

    def noisy(labels):
        topics = np.where(random.random((len(labels), 7)) < 0.68, labels[:, None], 1 - labels[:, None])
        texts = [" ".join(word(TOPICS[topic], random.integers(WORDS)) for topic in row) for row in topics]
        return {"text": texts, "label": labels}

    corpus = noisy((random.random(1000) < 0.01).astype(int))["text"]  # Its mix is far from that of the dev rows.
    model = softcount.Classifier(features="embedding:encoder", rounds=2, scheduler=one_worker)
    found = model.fit(corpus, labelled=noisy(np.arange(160) % 2), dev=noisy(np.arange(1000) % 2)).metrics_
    assert found["reason"] == "no gain"
    assert found["dev"]["accuracy"] == found["dev"]["baseline_accuracy"]


def test_a_student_learns_from_a_part_of_the_corpus_and_needs_no_encoder(task, classify, command, metrics, one_worker):
    options = ["--labelled", "labelled.parquet", "--teacher", "embedding:encoder", "--teacher-rows", 300]
    said = classify(*options, "--test", "test.parquet")
    scores, teacher = metrics("run")["test"], metrics("run")["teacher"]
    assert "Embedding 300 rows" in said.err
    assert "for its teacher and" in said.out
    assert teacher["test"]["accuracy"] > 0.95
    assert scores["accuracy"] > max(0.95, scores["baseline_accuracy"] + 0.15)
    assert pq.read_table("run/predictions").num_rows == 600
    shutil.rmtree(task / "encoder")
    assert softcount.load("run").evaluate("test.parquet")["accuracy"] == scores["accuracy"]

    classify("--teacher", "run", "--test", "test.parquet", out="second")
    assert metrics("second")["teacher"]["test"]["accuracy"] == scores["accuracy"]
    assert metrics("second")["test"]["accuracy"] > 0.95
    (task / "more.csv").write_text("text,label\nfaa,vegetable\n")
    refused = classify("--teacher", "run", "--labelled", "more.csv", out="third", status=2)
    assert "does not know the class 'vegetable'" in refused.err


def test_a_teacher_sees_every_label_that_the_corpus_holds_and_the_student_is_only_estimated(task, one_worker):
    table = rows(600, 1).to_pydict()
    labels = table["label"][:12] + [None] * 588
    model = softcount.Classifier(teacher="embedding:encoder", teacher_rows=100, scheduler=one_worker)
    teacher = model.fit(table["text"], labels).metrics_["teacher"]
    assert (teacher["rows"], teacher["cross_validation"]["rows"]) == (112, 12)
    assert "cross_validation" not in model.metrics_
    assert "its student is estimated" in model.summary_.answer


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--teacher-rows", 5], "no effect without --teacher"),
        (["--teacher", "embedding:"], "Name the teacher's model"),
        (["--teacher", "embedding:encoder", "--method", "em"], "Leave out --method"),
        (["--teacher", "embedding:encoder", "--features", "lsa"], "only words or characters"),
        (["--class-names", "codes.csv"], "the label '7' is only a code"),
        (["--class-names", "pool.parquet"], "label"),
        ([], "--class-names"),
    ],
)
def test_what_cannot_work_is_refused(task, classify, options, message):
    (task / "codes.csv").write_text("label,description\nfruit,\n7,\n8,music\n")
    assert message in classify(*options, status=2).err


def test_names_that_the_corpus_never_uses_need_an_encoder(task, classify, metrics):
    assert "none of the words of --class-names" in classify("--class-names", "names.csv", status=2).err
    classify("--class-names", "names.csv", "--teacher", "embedding:encoder", "--test", "test.parquet")
    assert metrics("run")["test"]["accuracy"] > 0.95
