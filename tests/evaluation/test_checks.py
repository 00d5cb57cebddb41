import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from scipy.stats import entropy

from softcount.metrics.words import presence, sample_bias


@pytest.fixture
def checked(command, metrics, one_worker, tmp_path):
    def run(labelled, test):
        toy.write_task(tmp_path)
        for name, table in (("labelled", labelled), ("test", test)):
            pq.write_table(table, tmp_path / f"{name}.parquet")
        job = [word for name in ("labelled", "test") for word in (f"--{name}", tmp_path / f"{name}.parquet")]
        job += ["--method", "em", "--scheduler", one_worker, "--out", tmp_path / "run"]
        return command("classify", tmp_path / "corpus.parquet", *job).out, metrics(tmp_path / "run")["checks"]

    return run


def relabelled(rows, label):
    return rows.set_column(4, "label", pa.array([label] * len(rows)))


def test_clean_rows_raise_no_alarm(checked):
    _, checks = checked(toy.texts(30, 1), toy.texts(90, 2))
    assert not checks.pop("sample_bias")["clear"]
    assert checks == {"texts_with_conflicting_labels": 0, "test_rows_also_labelled": 0, "unseen_test_labels": []}


def test_leaks_conflicts_and_unseen_labels_are_told(checked):
    labelled = pa.concat_tables([toy.texts(30, 1), relabelled(toy.texts(30, 1)[3:4], "sport")])
    labelled = labelled.set_column(0, "id", pa.array(range(31)))  # or else the last row would correct the fourth
    shouted = labelled[:5].set_column(1, "text", pa.compute.utf8_upper(labelled["text"][:5]))
    printed, checks = checked(labelled, pa.concat_tables([shouted, relabelled(toy.texts(2, 3), "cars")]))
    answer = printed.splitlines()[0]
    assert "5 of the test rows are among the labelled rows too, and accuracy on the others is 0.0%" in answer
    assert "2 test rows count as wrong because no labelled row has their label: 'cars'" in answer
    assert "different labels in labelled rows 4 and 31" in printed
    assert checks["texts_with_conflicting_labels"] == 1


def test_test_rows_that_are_near_copies_of_labelled_ones_are_told(checked):
    labelled = toy.texts(30, 1)
    retweets = labelled.set_column(1, "text", pa.array([f"RT {text}" for text in labelled["text"].to_pylist()]))
    printed, checks = checked(labelled, pa.concat_tables([retweets, toy.texts(30, 2)]))
    assert checks["test_rows_also_labelled"] == 30
    assert "30 of the test rows are copies or near copies of labelled rows" in printed.splitlines()[0]


def test_a_biased_sample_is_told_with_its_words(checked):
    rows = toy.texts(30, 1)
    rows = rows.set_column(1, "text", pa.array([f"{text} dear sir" for text in rows["text"].to_pylist()]))
    printed, checks = checked(rows, toy.texts(30, 2))
    assert set(checks["sample_bias"]["words"][:2]) == {"dear", "sir"}
    assert "differ from the corpus's" in printed


def test_the_divergence_is_scipys():
    matrix = toy.counts(20_020)[0]
    found = sample_bias(matrix[:20], matrix[20:], 0)
    assert found.divergence == pytest.approx(entropy(presence(matrix[:20]), presence(matrix[20:]), base=2), rel=0.01)
    assert np.min(found.random) * 0.8 < found.divergence < np.max(found.random) * 1.2
