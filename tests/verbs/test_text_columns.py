"""Several columns, read as one text."""

import json
import tomllib

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import toy
from tiny_encoder import write_encoder

import softcount
from softcount.cli.parser import parse
from softcount.corpus.columns.column import as_in_files, select, text_of
from softcount.corpus.corpus import read_rows
from softcount.engine.launch.connection import connect_for_little
from softcount.jobs import learning
from softcount.jobs.sources import files
from softcount.jobs.values import job_text, settings_of
from softcount.store.vector_cache import VARIABLE

BOTH = ["--text-column", "title", "body"]


def tickets(rows, seed=0):
    """Id, text, title, body and label. Some rows have it all in the title, and some in the body."""
    table = toy.texts(rows, seed).to_pylist()
    for row in table[::4]:
        row |= {"title": None, "body": row["text"]}
    for row in table[1::4]:
        row |= {"title": row["text"], "body": None}
    return pa.Table.from_pylist(table)


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.setattr(
        learning, "cluster_with_scratch", lambda job, sources, scratch, watcher: connect_for_little(watcher)
    )


@pytest.fixture
def run(command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(tickets(120).drop_columns("label"), "corpus.parquet")
    pyarrow.csv.write_csv(tickets(30, 1), "labels.csv")
    return lambda *words, **status: command(*words, "--scheduler", one_worker, **status)


def job_of(*words):
    return parse(list(words)).args[0]


@pytest.mark.parametrize(
    ("line", "columns", "data"),
    [
        ("a.csv --text-column title --text-column body", ("title", "body"), ("a.csv",)),
        ("--text-column title body notes a.csv --seed 1", ("title", "body", "notes"), ("a.csv",)),
        ("--text-column body a.csv", "body", ("a.csv",)),
        ("--text-column body folder part* s3://bucket", "body", ("folder", "part*", "s3://bucket")),
        ("a.csv --text-column body body", "body", ("a.csv",)),
        ("a.csv --text-column folder --text-column mail.body", ("folder", "mail.body"), ("a.csv",)),
    ],
)
def test_the_flag_takes_columns_and_leaves_paths(tmp_path, monkeypatch, line, columns, data):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    job = job_of("classify", *line.split())
    assert (job.text_column, job.data) == (columns, data)


@pytest.mark.parametrize(("written", "recorded"), [("body", "body"), (["body"], "body"), (["a", "b"], ["a", "b"])])
def test_one_column_is_recorded_as_a_string_as_released_runs_have_it(tmp_path, written, recorded):
    (tmp_path / "job.toml").write_text(f'verb = "classify"\ntext-column = {json.dumps(written)}')
    job = job_of("run", str(tmp_path / "job.toml"))
    assert settings_of(job)["text-column"] == tomllib.loads(job_text(job))["text-column"] == recorded


def test_joined_cells_come_apart_again():
    cells = {"a": ["one\n\ntwo\n", None, "", "p\n\f\nq"], "b": [1, 2, None, None], "c": [["x", "y"], None, [], ["z"]]}
    columns = {"text": text_of(["a", "b", "c"])}
    rows = select(pa.table(cells), columns, "", 0, 0)
    assert [text.split() for text in rows["text"].to_pylist()] == [["one", "two", "1", "x", "y"], ["2"], [], [*"pqz"]]
    assert rows["text"][2].as_py() == ""
    apart = pa.table(as_in_files(rows, columns))
    assert apart.to_pydict() == {
        "a": ["one\n\ntwo\n", "", "", "p\n\n\nq"],
        "b": ["1", "2", "", ""],
        "c": ["x y", "", "", "z"],
    }
    assert select(apart, columns, "", 0, 0) == rows


@pytest.mark.parametrize(
    "estimator",
    [
        softcount.Classifier(method="em", folds=0, rounds=1),
        softcount.Classifier(multi_label=True, method="supervised"),
        softcount.Condenser(features="words"),
        softcount.Clusterer(clusters=3, restarts=1, rounds=1),
        softcount.TopicModel(topics=3, rounds=1, restarts=1),
        softcount.BrownClusters(clusters=3, rounds=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_two_columns_give_what_their_whole_text_gives(estimator):
    rows, later = tickets(40), tickets(20, 2)
    expected = estimator.fit(rows).predict_table(later)
    estimator.set_params(text_column=["title", "body"]).fit(rows.drop_columns("text"))
    assert estimator.predict_table(later.drop_columns("text")) == expected
    if isinstance(estimator, softcount.Condenser):
        assert {"title", "body"} <= set(estimator.kept_.column_names)


def test_files_of_rows_go_back_in_as_labels(run, command, metrics):
    rows = tickets(90, 3).drop_columns("text")
    labels = rows["label"].to_pylist()
    labels[6] = "sport"
    pq.write_table(rows.drop_columns("label").append_column("label", [labels]), "noisy.parquet")
    job = ["classify", "corpus.parquet", *BOTH, "--method", "em"]
    run(*job, "--labelled", "noisy.parquet", "--export", 0.5, "--out", "run")
    doubts = pyarrow.csv.read_csv("run/doubtful_labels.csv").to_pylist()
    assert (doubts[0]["title"], doubts[0]["body"]) == (rows["title"][6].as_py(), rows["body"][6].as_py())

    run("suggest", "run", "--count", 8, "--out", "next.csv")
    sheet, corpus = pyarrow.csv.read_csv("next.csv"), tickets(120).to_pylist()
    for row in sheet.to_pylist():
        assert [row[name] for name in BOTH[1:]] == [corpus[row["id"] - 100][name] or "" for name in BOTH[1:]]
    pyarrow.csv.write_csv(sheet.drop_columns("label").append_column("label", sheet["suggested_label"]), "filled.csv")

    given = ["labels.csv", "filled.csv", "run/doubtful_labels.csv", "run/pseudo_labels"]
    run(*job, "--labelled", *given, "--folds", 0, "--out", "again")
    ids = {*sheet["id"].to_pylist(), *pq.read_table("run/pseudo_labels")["id"].to_pylist()}
    assert metrics("again")["rows"]["labelled"] == 30 + len(doubts) + len(ids)


def test_a_model_takes_other_columns_and_teaches_a_model_of_others(run, command, tmp_path):
    job = ["classify", "corpus.parquet", "--labelled", "labels.csv", "--folds", 0]
    run(*job, "--method", "em", *BOTH, "--out", "parts")
    run(*job, "--method", "em", "--out", "whole")
    scores = {
        command("evaluate", model, "labels.csv", *options).out
        for model, options in [("whole", []), ("whole", BOTH), ("parts", []), ("parts", ["--text-column", "text"])]
    }
    assert len(scores) == 1
    (tmp_path / "lines.txt").write_text("\n".join(tickets(120)["text"].to_pylist()))
    run("predict", "parts", "lines.txt", "--out", "lines")
    assert pq.read_table("lines")["prediction"] == pq.read_table("parts/predictions")["prediction"]
    run(*job, "--teacher", "whole", *BOTH, "--rounds", 1, "--out", "student")
    assert softcount.load("student").text_column == ["title", "body"]


def test_an_encoder_reads_both_columns(run, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path / "vectors"))
    write_encoder(tmp_path / "encoder", {"?": np.zeros(3)} | {f"w{term}": np.eye(3)[term % 3] for term in range(90)})
    job = ["classify", "corpus.parquet", "--labelled", "labels.csv", "--method", "supervised", "--folds", 0]
    run(*job, "--features", "embedding:encoder", "--out", "whole")
    run(*job, "--features", "embedding:encoder", *BOTH, "--out", "parts")
    whole, parts = (pq.read_table(f"{name}/predictions")["confidence"] for name in ("whole", "parts"))
    np.testing.assert_allclose(parts, whole, atol=1e-5)


def test_a_line_above_the_header_may_name_one_of_the_columns(tmp_path):
    (tmp_path / "mail.csv").write_text("Title\nTitle,Body\nHi,Pay it\n")
    rows = read_rows(files([str(tmp_path / "mail.csv")]), {"text": text_of(["title", "body"])})
    assert rows["text"][0].as_py().split() == ["Hi", "Pay", "it"]


def test_import_writes_one_text(run, tmp_path):
    (tmp_path / "mail.jsonl").write_text('{"title": "Hi", "body": "Pay it."}\n{"body": "Late."}\n{"title": "Why"}')
    run("import", "mail.jsonl", *BOTH, "--keep-columns", "title", "--out", "imported")
    written = pq.read_table("imported").drop_columns("id").to_pydict()
    assert written == {"text": ["Hi\n\nPay it.", "Late.", "Why"], "title": ["Hi", None, "Why"]}


def test_an_estimator_takes_frames_pairs_and_whole_texts():
    frame = tickets(60).to_pandas()
    parts = softcount.Classifier(method="supervised", folds=0, text_column=["title", "body"])
    parts.fit(frame[["title", "body"]], frame["label"])
    expected = softcount.Classifier(method="supervised", folds=0).fit(frame).predict_proba(frame)
    for rows in (frame, frame[["title", "body"]].to_numpy(), frame["text"].tolist()):
        np.testing.assert_allclose(parts.predict_proba(rows), expected, atol=1e-6)
    with pytest.raises(softcount.InputError, match="has no column 'body'"):
        parts.predict(frame[["title"]])
    with pytest.raises(softcount.InputError, match="takes one value in this verb, not 2"):
        softcount.Tagger(text_column=["title", "body"]).fit(frame)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify labels.csv --text-column title bdy", "has no column 'bdy'"),
        ("classify labels.csv --text-column title label", "--text-column names the labels"),
        ("tag corpus.parquet --text-column title body", "both 'title' and 'body'. Give only one."),
        ("grammar corpus.parquet --text-column title --text-column body", "Give only one."),
    ],
)
def test_refusals(run, line, message):
    assert message in run(*line.split(), "--out", "run", status=2).err


def test_a_tagger_is_applied_to_one_column(run):
    softcount.Tagger(method="supervised", learner="hmm").fit([["a", "dog"]] * 4, [["DET", "NOUN"]] * 4).save("tagger")
    assert "reads one column" in run("predict", "tagger", "corpus.parquet", *BOTH, "--out", "tags", status=2).err
    clash = ["--text-column", "title", "--columns", "text=body"]
    assert "different columns" in run("predict", "tagger", "corpus.parquet", *clash, "--out", "tags", status=2).err
