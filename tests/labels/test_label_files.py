"""Labels that spell one number stop a run if they share a file, and the options that the message names settle it."""

import json
import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import softcount

CODES = {"7": "goal match", "7.0": "soup salt", "7.00": "paint brush", "8": "vote law"}


def write(name, codes):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("text,label\n" + "".join(f"{text},{label}\n" for label, text in codes.items()) * 2)


@pytest.fixture
def classify(command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("codes.csv", CODES)

    def call(*arguments, status=0):
        options = ("--method", "supervised", "--folds", "0", "--out", "run", "--overwrite", "--scheduler", one_worker)
        result = command("classify", *arguments, *options, status=status)
        return " ".join(result.err.split()) if status else json.loads(Path("run/metrics.json").read_text())

    return call


def advice(message, option):
    return shlex.split(re.search(f"({option}.*?) if ", message)[1])


def test_kept_spellings_are_classes_in_the_test_file_in_predict_and_in_evaluate(classify, command, one_worker):
    write("test.csv", {"7.0": CODES["7.0"], "8.0": CODES["8"]})
    message = classify("codes.csv", status=2)
    assert "codes.csv has the labels '7' and '7.0' and '7.00'" in message
    for keep in (advice(message, "--keep-labels"), ["--keep-labels", "*"]):
        metrics = classify("codes.csv", "--test", "test.csv", *keep)
        assert (list(metrics["classes"]), metrics["test"]["accuracy"]) == (list(CODES), 1)
    assert json.loads(command("evaluate", "run", "codes.csv").out)["accuracy"] == 1
    command("predict", "run", "codes.csv", "--out", "out.parquet", "--scheduler", one_worker)
    assert pq.read_table("out.parquet")["prediction"].to_pylist() == list(CODES) * 2


def test_rows_that_only_score_a_model_are_checked(classify, command, one_worker):
    write("plain.csv", {"7": CODES["7"], "8": CODES["8"]})
    classify("plain.csv")
    assert "same number" in command("evaluate", "run", "codes.csv", status=2).err
    assert json.loads(command("evaluate", "run", "codes.csv", "--keep-labels", "*").out)["accuracy"] == 0.5
    with pytest.raises(softcount.InputError, match="same number"):
        softcount.load("run").evaluate(["goal", "soup"], ["7", "7.0"])
    options = "--clusters", 2, "--test", "codes.csv", "--out", "clusters", "--scheduler", one_worker
    assert "same number" in command("cluster", "codes.csv", *options, status=2).err


def test_renamed_spellings_are_one_class_or_several(classify):
    write("signs.csv", {"-1": "soup", "-1.0": "salt", "1": "goal", "1.0": "match"})
    merge = advice(classify("signs.csv", status=2), "--rename-labels")
    assert list(classify("signs.csv", *merge)["classes"]) == ["-1", "1"]
    assert "same number" in classify("codes.csv", "--rename-labels", "7.0=food", status=2)
    renamed = classify("codes.csv", "--rename-labels", "7=sport", "7.0=food", "7.00=art")
    assert list(renamed["classes"]) == ["8", "art", "food", "sport"]


def test_files_that_each_keep_to_one_spelling_agree(classify):
    write("both/a.csv", {"1": "goal", "2": "soup"})
    write("both/b.csv", {"1.0": "match", "2.0": "salt"})
    for source in (["both"], ["codes.csv", "--labelled", "both", "--keep-labels", "*"]):
        metrics = classify(*source, "--test", "both/b.csv")
        assert (list(metrics["classes"]), metrics["test"]["accuracy"]) == (["1", "2"], 1)


@pytest.mark.parametrize("option", ["--labelled", "--dev", "--test", "--seed-words", "--class-names"])
def test_any_file_of_labels_is_checked(classify, option):
    write("plain.csv", {"7": "goal", "8": "vote"})
    assert "codes.csv has the labels" in classify("plain.csv", option, "codes.csv", status=2)


def test_labels_from_folders_are_checked_together(classify):
    for label, text in CODES.items():
        Path(f"parts/label={label}").mkdir(parents=True)
        Path(f"parts/label={label}/a.csv").write_text(f"text\n{text}\n")
    assert "same number" in classify("parts", status=2)


def test_a_sample_of_the_corpus_is_checked_and_renamed_once(classify):
    assert "codes.csv has the labels" in classify("codes.csv", "--sample", "7", status=2)
    metrics = classify("codes.csv", "--sample", "7", "--keep-labels", "*", "--rename-labels", "8=9", "9=8")
    assert list(metrics["classes"]) == ["7", "7.0", "7.00", "9"]


def test_import_does_not_merge_them(classify, command, one_worker):
    write("other.csv", {"8.0": "vote"})
    command("import", "codes.csv", "other.csv", "--out", "rows", "--scheduler", one_worker)
    assert set(pq.read_table("rows")["label"].to_pylist()) == set(CODES)


def test_lists_of_labels_are_checked(classify, command):
    write("lists.csv", {'"7,8"': "goal vote", "7.0": "soup", "8": "vote"})
    assert "same number" in classify("lists.csv", "--multi-label", status=2)
    assert list(classify("lists.csv", "--multi-label", "--keep-labels", "*")["classes"]) == ["7", "7.0", "8"]


@pytest.mark.parametrize("kind", [(), ("--multi-label",)])
def test_a_placeholder_on_most_of_the_labelled_rows_is_refused(classify, kind):
    Path("few.csv").write_text("text,label\ngoal,a\nsoup,b\n" + "vote,N/A\n" * 3 + "law,\n")
    job = ("codes.csv", "--labelled", "few.csv", *kind)
    message = classify(*job, status=2)
    assert list(classify(*job, *advice(message, "--missing-labels"))["classes"]) == ["a", "b"]
    assert "--keep-labels N/A" in message
