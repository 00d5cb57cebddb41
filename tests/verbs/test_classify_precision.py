"""What `--precision` promises of single classes, and of rows that repeat."""

import json
import tomllib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import softcount
from softcount.jobs.values import job_text, make_job
from softcount.verbs.classify.spec import Spec


def rows(sizes, start=0, misled=0):
    """One word tells each row's class. But the first `misled` rows with the word of the rare class are art."""
    labels = np.repeat(["a=b", "art", "food"], sizes)
    texts = [
        f"{label.replace('=', '')} x{start + at:b}".translate({48: "o", 49: "i"}) for at, label in enumerate(labels)
    ]
    return pa.table({"text": texts, "label": np.where(np.arange(len(labels)) < misled, "art", labels)})


@pytest.fixture
def fit(one_worker):
    def fitted(precision, **given):
        estimator = softcount.Classifier(method="supervised", precision=precision, scheduler=one_worker)
        return estimator.fit(rows([5, 20, 20]).select(["text"]), **{"labelled": rows([5, 5, 5], 5000)} | given)

    return fitted


def test_a_class_that_falls_short_is_named_and_then_held_to_its_own_precision(command, metrics, one_worker, tmp_path):
    for name, table in (("few", rows([5, 5, 5], 5000)), ("dev", rows([10, 150, 150], misled=7))):
        pq.write_table(table, tmp_path / f"{name}.parquet")
    few, dev = tmp_path / "few.parquet", tmp_path / "dev.parquet"
    job = ["classify", dev, "--labelled", few, "--dev", dev, "--test", dev, "--method", "supervised"]
    job += ["--scheduler", one_worker, "--precision", "0.9"]

    said = " ".join(command(*job, "--out", tmp_path / "all").out.split())
    assert "one class falls short: 'a=b' (30% of 10 right)" in said
    found, evaluated = metrics(tmp_path / "all"), json.loads(command("evaluate", tmp_path / "all", dev).out)
    for scores in (found["precision"]["held_out"], found["test"]["accepted"], evaluated["accepted"]):
        assert scores["short_classes"] == ["a=b"]
        assert scores["classes"]["a=b"]["precision"] == pytest.approx(0.3)
    assert "fall short</h2>" in (tmp_path / "all" / "report.html").read_text()

    said = " ".join(command(*job, "--precision", "a=b=0.8", "art=0.95", "--out", tmp_path / "each").out.split())
    assert "At least 90% of those and 95% of those accepted as 'art' are right" in said
    assert "No row is accepted as 'a=b'" in said
    table = softcount.load(tmp_path / "each").predict_table(pq.read_table(dev)).to_pandas()
    assert table.accepted.equals(table.prediction != "a=b")


def test_with_no_overall_precision_only_the_named_classes_are_accepted(fit):
    estimator = fit({"art": 0.9}, dev=rows([10, 50, 50]))
    assert estimator.predict_table(["art", "food", "ab"])["accepted"].to_pylist() == [True, False, False]


def test_repeats_are_no_evidence_for_a_threshold(fit):
    copies = rows([6, 7, 7]).take(np.tile(np.arange(20), 15))
    for estimator in (fit(0.9, dev=copies), fit(0.9, labelled=copies)):
        assert estimator.metrics_["precision"]["effective_rows"] == pytest.approx(20)
        assert estimator.summary_.answer.startswith("No row is accepted")


def test_a_held_out_row_has_the_weight_of_its_repeats(fit):
    given = rows([10, 50, 50], misled=1)
    assert fit(0.9, labelled=given).metrics_["precision"]["threshold"]
    assert not fit(0.9, labelled=given.take([0] * 60 + list(range(110)))).metrics_["precision"]["threshold"]


@pytest.mark.parametrize(
    ("given", "held"),
    [
        (("0.9",), 0.9),
        ({"a=b": 0.8}, ("a=b=0.8",)),
        (["b=.8", 0.9, {"a": 0.7}, "0.90"], (0.9, "a=0.7", "b=0.8")),
        ("a=0.8", ("a=0.8",)),
    ],
)
def test_every_spelling_gives_one_setting_which_a_job_file_keeps(given, held):
    job = make_job(Spec, {"data": "a.csv", "precision": given})
    assert job.precision == held
    assert make_job(Spec, {"data": "a.csv", "precision": tomllib.loads(job_text(job))["precision"]}) == job


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"arts": 0.9}, "'arts', which is not a class. Did you mean 'art'"),
        ([0.9, 0.8], "both 0.9 and 0.8"),
        (["art=0.9", "art=0.8"], "both 0.9 and 0.8 for 'art'"),
        ({"art": 90}, "between 0 and 1"),
        (["art"], "CLASS=NUMBER"),
        (0, "between 0 and 1"),
    ],
)
def test_a_precision_that_cannot_be_meant_is_refused(given, message, fit):
    with pytest.raises(softcount.InputError, match=message):
        fit(given)
