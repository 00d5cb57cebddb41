"""Whole runs on the votes of several sources."""

import csv
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import toy

ACCURACIES = {"ann": 0.9, "bo": 0.7, "=cy": 0.45}


def read(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def write(name, rows):
    with Path(name).open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def truth(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, random = toy.texts(120, 1), np.random.default_rng(0)
    texts = [text if at % 2 else f"hm {at}" for at, text in enumerate(rows["text"].to_pylist())]
    pq.write_table(rows.select(["id"]).append_column("text", [texts]), "corpus.parquet")
    labels = dict(zip(map(str, rows["id"].to_pylist()), rows["label"].to_pylist(), strict=True))
    classes = sorted(set(labels.values()))
    votes = [
        {"id": id, "source": source, "label": label if random.random() < accuracy else random.choice(classes)}
        for id, label in labels.items()
        for source, accuracy in ACCURACIES.items()
    ]
    write("votes.csv", votes)
    return labels


def test_votes_are_weighed_and_reported_and_the_doubtful_ones_can_be_corrected(truth, command, one_worker, metrics):
    job = ["classify", "corpus.parquet", "--method", "supervised", "--scheduler", one_worker, "--labelled", "votes.csv"]
    said = command(*job, "--out", "run").out
    sources, disputed = metrics("run")["sources"], metrics("run")["disputed"]
    assert sorted(sources, key=lambda name: -sources[name]["accuracy"]) == list(ACCURACIES)
    assert (sources["bo"]["coverage"], metrics("run")["rows"]["labelled"]) == (1, 120)
    assert sources["=cy"]["confusions"]
    assert len(set(disputed["most"][0]["answers"].values())) > 1
    assert "agreement with the sources' combined labels" in " ".join(said.split())
    assert "The most disputed rows" in Path("run/report.html").read_text()
    assert np.mean([row["label"] == truth[row["id"]] for row in read("run/combined_labels.csv")]) > 0.9

    assert "give that file last among --labelled" in Path("run/report.html").read_text()
    doubts = [row | {"label": row["looks_like"]} for row in read("run/doubtful_labels.csv")]
    assert {Path(row["file"]).name for row in doubts} == {"votes.csv"}
    write("run/doubtful_labels.csv", doubts)
    assert "Later answers replaced" in command(*job, "run/doubtful_labels.csv", "--folds", 0, "--out", "again").out
    combined = {row["id"]: row["label"] for row in read("again/combined_labels.csv")}
    assert len(combined) == 120
    assert all(combined[row["id"]] == row["label"] for row in doubts)


def test_answers_of_yes_or_no_teach_and_score_only_their_own_labels(truth, command, one_worker, metrics):
    classes = sorted(set(truth.values()))
    asked = [
        {"id": id, "source": source, "label": name, "answer": "accept" if name == label else "reject"}
        for at, (id, label) in enumerate(truth.items())
        for name in [classes[at // 3 % len(classes)]]
        for source in "pq"
    ]
    write("asked.csv", asked)
    pq.write_table(toy.texts(120, 1).select(["id", "text"]), "corpus.parquet")
    options = "--multi-label", "--method", "supervised", "--scheduler", one_worker, "--out", "run"
    command("classify", "corpus.parquet", "--labelled", "asked.csv", *options)
    assert list(metrics("run")["sources"]) == ["p", "q"]
    assert metrics("run")["cross_validation"]["precision"] > 0.8
    predicted = pq.read_table("run/predictions").to_pylist()
    assert np.mean([row["prediction"] == [truth[str(row["id"])]] for row in predicted]) > 0.8


def test_agreement_with_rules_is_not_called_accuracy(truth, command, one_worker, metrics):
    write("rules.csv", [{"id": id, "source": label + n, "label": label} for id, label in truth.items() for n in "12"])
    options = "--method", "supervised", "--scheduler", one_worker, "--out", "run"
    said = " ".join(command("classify", "corpus.parquet", "--labelled", "rules.csv", *options).out.split())
    assert "its accuracy is unknown" in said
    assert "% agreement with the rules in cross-validation" in said
    assert metrics("run")["cross_validation"]["against"] == "rules"


def test_a_text_that_two_places_of_origin_share_leaves_the_labels_as_given(truth, command, one_worker, metrics):
    rows = [{"id": id, "source": "web" if int(id) % 2 else "mail", "label": label} for id, label in truth.items()]
    write("labels.csv", [*rows, rows[0] | {"source": "chat", "label": min(set(truth.values()) - {rows[0]["label"]})}])
    options = "--method", "supervised", "--folds", 0, "--scheduler", one_worker, "--out", "run"
    said = command("classify", "corpus.parquet", "--labelled", "labels.csv", *options).out
    assert "too little to be weighed" in " ".join(said.split())
    assert not Path("run/combined_labels.csv").exists()
