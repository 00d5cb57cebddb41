"""Labelled rows that are blank, weightless or plentiful mislead neither the model nor what the run says."""

import numpy as np
import pyarrow as pa
import pytest
import toy

import softcount


@pytest.fixture
def fit(one_worker):
    def call(labelled, corpus=None, dev=None, test=None, **options):
        corpus = corpus or toy.texts(300).select(["text"])
        classifier = softcount.Classifier(scheduler=one_worker, rounds=2, **options)
        return classifier.fit(corpus, labelled=labelled, dev=dev, test=test)

    return call


def rows(count, seed):
    return toy.texts(count, seed).select(["text", "label"])


@pytest.mark.parametrize("seed", range(2, 5))
def test_many_labels_from_outside_a_small_corpus_find_no_rows_without_a_class(fit, seed):
    assert not fit(rows(18, 1), dev=rows(90, seed)).metrics_.get("no_class", {}).get("clear")


def test_labelled_rows_with_no_text_make_no_class(fit):
    blank = pa.table({"text": [" ", ""], "label": ["zed", "zed"]}).cast(rows(1, 1).schema)
    model = fit(pa.concat_tables([rows(18, 1), blank]))
    assert list(model.classes_) == list(toy.NAMES)
    assert "Left out 2 of the labelled rows, which have no text." in model.summary_.notes


def test_a_student_heeds_the_weights_and_is_scored_on_its_teachers_rows(fit, tmp_path):
    fit(rows(18, 1), out=tmp_path / "teacher")
    wrong = rows(600, 2)
    wrong = wrong.set_column(1, "label", pa.array(np.roll(wrong["label"].to_pylist(), 1)).cast(wrong["label"].type))
    labelled = pa.concat_tables([rows(18, 1), wrong]).append_column("w", pa.array([1.0] * 18 + [1e-6] * 600))
    dev = rows(90, 3)
    dev = pa.concat_tables([dev, dev.set_column(1, "label", pa.array(["unseen"] * 90, dev["label"].type))])
    metrics = fit(labelled, dev=dev, teacher=tmp_path / "teacher", weight_column="w").metrics_
    assert metrics["dev"]["accuracy"] > 0.85
    assert metrics["dev"]["rows"] == metrics["teacher"]["dev"]["rows"] == 90
