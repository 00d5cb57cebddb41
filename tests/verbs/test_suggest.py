import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

import softcount
from softcount.corpus.columns.column import Column, Text
from softcount.corpus.columns.measurements import Number
from softcount.corpus.corpus import read_rows
from softcount.jobs.sources import files
from softcount.labels.chosen import CHOSEN_COLUMN
from softcount.methods.classification.active import worth_labelling
from softcount.verbs.suggest.sheet import as_csv, as_json_lines


@pytest.fixture
def train(command, one_worker, tmp_path):
    def run(*labelled, out="run", method=("em",)):
        job = ["--labelled", *labelled, "--method", *method, "--scheduler", one_worker, "--out", tmp_path / out]
        command("classify", toy.write_task(tmp_path) / "corpus.parquet", *job)
        return tmp_path / out

    return run


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_filled_file_goes_back_in_and_its_rows_are_not_offered_again(train, command, metrics, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    command("suggest", train(tmp_path / "labelled.parquet"), "--count", 20, "--out", first)
    rows = read(first)
    assert list(rows[0]) == ["id", "text", "label", "suggested_label", "suggested_confidence", "how_chosen"]
    assert "".join(row["how_chosen"][0] for row in rows[:9]) == "ucuucuucu"
    assert len({row["id"] for row in rows}) == 20
    assert {row["label"] for row in rows} == {""}
    with open(first, "w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows([row | {"label": toy.NAMES[(int(row["id"]) - 100) % 3]} for row in rows[:15]] + rows[15:])

    assert "may hold labels" in command("suggest", tmp_path / "run", "--out", first, status=2).err
    again = train(tmp_path / "labelled.parquet", first, out="again")
    assert metrics(again)["rows"]["labelled"] == 9 + 15
    assert "Rows picked to teach the model: 10." in (again / "report.html").read_text()
    assert "run's input" in command("suggest", again, "--out", first, "--overwrite", status=2).err
    command("suggest", again, "--count", 2000, "--out", second)
    assert {row["id"] for row in read(second)} == set(map(str, range(100, 700))) - {row["id"] for row in rows[:15]}


def test_the_next_command_names_the_run_as_the_user_did(command, one_worker, monkeypatch, tmp_path):
    monkeypatch.chdir(toy.write_task(tmp_path))
    job = ["--labelled", "labelled.parquet", "--method", "supervised", "--scheduler", one_worker, "--out", "runs/a"]
    assert "`softcount suggest runs/a " in command("classify", "corpus.parquet", *job).out
    assert "<code>softcount suggest runs/a " in (tmp_path / "runs/a/report.html").read_text()


def test_a_wrong_label_is_among_the_most_doubtful(train, command, tmp_path):
    rows = toy.texts(45, 1)
    labels = rows["label"].to_pylist()
    labels[6] = "sport"
    pq.write_table(rows.set_column(4, "label", pa.array(labels)), tmp_path / "noisy.parquet")
    printed = command("suggest", train(tmp_path / "noisy.parquet"), "--count", 1, "--out", tmp_path / "next.jsonl").out
    assert ["7", "sport", "art"] in [line.split()[:3] for line in printed.splitlines() if line.strip()[:1].isdigit()][
        :2
    ]
    assert json.loads((tmp_path / "next.jsonl").read_text())["label"] is None


def test_text_that_a_spreadsheet_would_run_or_convert_is_escaped_and_comes_back_as_it_was(tmp_path):
    risky = ["=1+1", " +cmd", "-2", "@SUM(A1)", "\tx", "007", "1/2", "1e5", "TRUE", "'=quoted"]
    texts = [*risky, "plain, with a\nbreak", "10 cats"]
    rows = pa.table({"text": texts, "suggested_label": ["=x"] * len(texts)})
    (tmp_path / "a.csv").write_bytes(as_csv(rows, {"text": Text(("text",), "")})[0])
    written = read(tmp_path / "a.csv")
    assert [row["text"] for row in written] == [f"'{text}" for text in risky] + texts[len(risky) :]
    assert {row["suggested_label"] for row in written} == {"'=x"}
    assert read_rows(files([str(tmp_path / "a.csv")]), {"text": Text(("text",), "")})["text"].to_pylist() == texts


def test_picks_are_unsure_and_from_the_regions_that_have_no_labels():
    random, regions = np.random.default_rng(0), np.arange(900) % 3
    points, first = np.eye(3)[regions] + random.normal(0, 0.2, (900, 3)), random.uniform(0.5, 1, 900)
    picked = worth_labelling(points, np.column_stack([first, 1 - first]), points[:60:3], 0, np.arange(900), 6)
    assert len(set(picked)) == 6
    assert set(regions[picked]) == {1, 2}
    assert first[picked].mean() < 0.6


def test_labels_within_the_data_are_not_set_aside(command, one_worker, tmp_path):
    rows, cluster = toy.texts(60), ["--scheduler", one_worker]
    labels = rows["label"].to_pylist()[:45]
    labels[6] = "sport"
    pq.write_table(rows[:45].set_column(4, "label", pa.array(labels)), tmp_path / "all.parquet")
    pq.write_table(rows.drop_columns("label"), tmp_path / "more.parquet")
    command("classify", tmp_path / "all.parquet", "--folds", 0, *cluster, "--out", tmp_path / "run")

    printed = command("suggest", tmp_path / "run", *cluster, "--out", tmp_path / "next.csv").out
    assert "nothing was written" in printed
    assert ["7", "sport", "art"] in [line.split()[:3] for line in printed.splitlines()]
    assert not (tmp_path / "next.csv").exists()

    result = command("suggest", tmp_path / "run", tmp_path / "more.parquet", *cluster, "--out", tmp_path / "next.csv")
    assert "add it to DATA" in " ".join(result.out.split())
    assert {int(row["id"]) for row in read(tmp_path / "next.csv")} == set(range(145, 160))


def test_decimal_commas_come_back_as_the_numbers_that_they_were(command, one_worker, tmp_path):
    sizes = np.arange(1001, 1400, 10) / 1000
    lines = [f"{size:.3f};{'ab'[at // 20] * (at % 10 == 0)}".replace(".", ",") for at, size in enumerate(sizes)]
    (tmp_path / "rows.csv").write_text("\n".join(["size;label", *lines]))
    options = ["--feature-columns", "size", "--decimal-mark", "comma", "--method", "supervised"]
    command("classify", tmp_path / "rows.csv", *options, "--out", tmp_path / "run", "--scheduler", one_worker)
    command("suggest", tmp_path / "run", "--count", 5, "--out", tmp_path / "next.csv", "--scheduler", one_worker)
    columns = {"id": Column(("id",), ""), "size": Number(("size",), "", mark="comma")}
    picked = read_rows(files([str(tmp_path / "next.csv")]), columns).to_pydict()
    assert picked["size"] == sizes[list(map(int, picked["id"]))].tolist()


def test_python_suggests_what_the_command_does(train, command, one_worker, tmp_path):
    run = train(tmp_path / "labelled.parquet")
    command("suggest", run, "--count", 7, "--out", tmp_path / "command.csv", "--scheduler", one_worker)
    summary = softcount.suggest(run, out=tmp_path / "python.csv", count=7, scheduler=one_worker)
    assert summary.answer.startswith("Wrote 7 rows")
    assert read(tmp_path / "python.csv") == read(tmp_path / "command.csv")


def test_uncertain_rows_are_among_the_least_sure_and_come_with_the_kept_columns(train, command, one_worker, tmp_path):
    run = train(tmp_path / "labelled.parquet")
    options = ["--uncertain", "--keep-columns", "title", "--count", 10, "--scheduler", one_worker]
    command("suggest", run, *options, "--out", tmp_path / "next.csv")
    rows, corpus = read(tmp_path / "next.csv"), toy.texts(600)
    least_sure = pq.read_table(run / "predictions").sort_by("confidence")["id"].to_pylist()[:40]
    assert len({int(row["id"]) for row in rows if row["how_chosen"] == "unsure #1"} & set(least_sure)) == 7
    assert [row["title"] for row in rows] == [corpus["title"][int(row["id"]) - 100].as_py() for row in rows]


def test_a_run_of_cluster_gives_rows_of_every_cluster_to_start_from(command, one_worker, tmp_path):
    corpus, cluster = toy.write_task(tmp_path, 120) / "corpus.parquet", ["--scheduler", one_worker]
    command("cluster", corpus, "--clusters", 3, "--keep-columns", "title", *cluster, "--out", tmp_path / "run")
    command("suggest", tmp_path / "run", "--count", 7, *cluster, "--out", tmp_path / "first.csv")
    rows, clusters = read(tmp_path / "first.csv"), pq.read_table(tmp_path / "run" / "predictions")["cluster"]
    assert list(rows[0]) == ["id", "text", "title", "label", "suggested_label", "cluster", "how_chosen"]
    assert len({row["id"] for row in rows}) == 7
    assert [int(row["cluster"]) for row in rows] == [clusters[int(row["id"]) - 100].as_py() for row in rows]
    assert {row["cluster"] for row in rows} == {"0", "1", "2"}


def test_random_rows_need_no_run_survive_a_workbook_and_are_no_test_rows(command, one_worker, tmp_path):
    texts = ["=1+1", "'=quoted", "007", "two\nlines", "held back", "Known", "known ", ""]
    pq.write_table(pa.table({"body": texts}), tmp_path / "corpus.parquet")
    (tmp_path / "test.csv").write_text("body,label\nheld back,a\n")
    (tmp_path / "labels.csv").write_text("body,label\nknown,a\n")
    job = ["suggest", tmp_path / "corpus.parquet", "--text-column", "body", "--out", tmp_path / "check.xlsx"]
    assert "give --random" in command(*job, status=2).err
    known = ["--test", tmp_path / "test.csv", "--labelled", tmp_path / "labels.csv"]
    assert "to count as --checked" in command(*job, *known, "--random", "--scheduler", one_worker).out
    rows = read_rows(files([str(tmp_path / "check.xlsx")]), {"text": Text(("body",), ""), **CHOSEN_COLUMN})
    assert sorted(rows["text"].to_pylist()) == sorted(texts[:4])
    assert rows["chosen"].to_pylist() == [f"check #1.{draw} 1/{5 - draw}.00 of 8" for draw in range(1, 5)]

    softcount.suggest(texts, random=True, count=2, out=tmp_path / "check.csv", scheduler=one_worker)
    assert [list(row) for row in read(tmp_path / "check.csv")] == [["id", "text", "label", "how_chosen"]] * 2


def test_find_gives_the_likeliest_rows_of_the_whole_corpus(train, command, one_worker, tmp_path, monkeypatch):
    run = train(tmp_path / "labelled.parquet", method=("supervised", "--folds", 0))  # Its probabilities do not tie.
    monkeypatch.setattr("softcount.verbs.suggest.pool.POOL_ROWS", 60)
    job = ["suggest", run, "--count", 12, "--out", tmp_path / "next.csv", "--scheduler", one_worker]
    assert "Did you mean" in command(*job, "--find", "sports", status=2).err
    command(*job, "--find", "sport")
    rows, predicted = read(tmp_path / "next.csv"), softcount.load(run).predict_table(toy.texts(600))
    likeliest = predicted.sort_by([("probability_sport", "descending")])["id"].to_pylist()[:12]
    assert len({int(row["id"]) for row in rows if row["how_chosen"] == "likely #1"} & set(likeliest)) == 8


def test_kept_lists_and_times_fit_in_either_kind_of_file():
    rows = pa.table({"text": ["a"], "tags": [["x", "y"]], "sent": pa.array([1], pa.timestamp("ns"))})
    inputs, sent = {"text": Text(("text",), "")}, "1970-01-01 00:00:00.000000001"
    assert list(csv.reader(as_csv(rows, inputs)[0].decode().splitlines()))[1] == ["a", '["x","y"]', f"'{sent}"]
    assert json.loads(as_json_lines(rows, inputs)[0]) == {"text": "a", "tags": ["x", "y"], "sent": sent}
