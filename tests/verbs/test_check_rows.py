"""`classify` with check rows, from `suggest` and from `--checked`."""

import numpy as np
import pandas as pd
import pytest
import toy

import softcount

ROWS = toy.texts(400).select(["text", "label"]).to_pandas()
OWN = toy.texts(9, 1).select(["text", "label"]).to_pandas()


@pytest.fixture
def fit(one_worker):
    def call(corpus=ROWS[["text"]], method="supervised", options=(), **rows):
        return softcount.Classifier(method=method, scheduler=one_worker, **dict(options)).fit(corpus, **rows)

    return call


@pytest.fixture(scope="module")
def sheet(tmp_path_factory, one_worker):
    """A filled-in sheet of 30 check rows, and then 60 picked rows that are all labelled `art`."""
    out = tmp_path_factory.mktemp("sheet") / "check.csv"
    softcount.suggest(ROWS[["text"]], random=True, count=30, out=out, scheduler=one_worker)
    drawn = pd.read_csv(out)
    checks = ROWS.loc[drawn["id"]].assign(how_chosen=drawn["how_chosen"].to_numpy())
    return pd.concat([checks, ROWS.drop(checks.index)[:60].assign(label="art", how_chosen="likely #1")])


def test_check_rows_alone_judge_and_set_the_mix_and_the_threshold(fit, sheet):
    model = fit(method="auto", options={"precision": 0.5, "rounds": 1}, labelled=pd.concat([OWN, sheet]))
    found, kept = model.metrics_, model.model_.checks
    scores = found["cross_validation"]
    assert scores["rows"] == found["precision"]["rows"] == kept.drawn.sum() == 30
    assert found["how_chosen"] == {"check": 30, "picked": 60} | dict.fromkeys(
        ("model_labelled", "skipped", "of_another_corpus", "not_in_data"), 0
    )
    assert found["class_mix"]["art"] < 0.5
    assert sum(one["rows"] for one in scores["classes"].values()) == 30
    assert all(
        one["recall_interval"][0] <= one["recall"] <= one["recall_interval"][1] for one in scores["classes"].values()
    )
    assert kept.weights.sum() == pytest.approx(400, rel=0.01)
    np.testing.assert_allclose(kept.probabilities.sum(axis=1), 1, rtol=1e-4)


def test_a_sheet_counts_the_same_within_the_data_and_given_twice(fit, sheet):
    filled = sheet.assign(label=sheet["label"].mask(np.arange(90) == 3))
    apart = fit(labelled=filled)
    scores = apart.metrics_["cross_validation"]
    assert scores["accuracy"] == scores["baseline_accuracy"]
    assert "Check rows skipped: 1." in " ".join(apart.summary_.notes)
    in_place = ROWS[["text"]].join(filled[["label", "how_chosen"]])
    twice = pd.concat([filled, filled], ignore_index=True)
    for other in (fit(pd.concat([ROWS[["text"]], filled], ignore_index=True)), fit(in_place), fit(labelled=twice)):
        np.testing.assert_allclose(np.sort(other.model_.checks.weights), np.sort(apart.model_.checks.weights))


def test_next_month_neither_old_check_rows_nor_picks_pass_for_a_sample(fit, sheet):
    model = fit(toy.texts(400, 5).select(["text"]), labelled=sheet)
    assert model.model_.checks is None
    assert model.metrics_["cross_validation"]["rows"] == 30
    assert "holds only for rows like the labelled ones" in model.summary_.answer
    assert "30 check rows were drawn from another corpus" in " ".join(model.summary_.notes)


def test_a_sheet_that_has_lost_its_column_never_judges(fit, sheet):
    model = fit(labelled=pd.concat([OWN, sheet.drop(columns="how_chosen").assign(suggested_confidence=0.5)]))
    assert model.metrics_["cross_validation"]["rows"] == 9


def test_an_own_sample_may_be_the_only_labels_and_is_never_judged_by_a_model_that_saw_it(fit):
    noise = ROWS[:90].assign(label=np.random.default_rng(0).choice(toy.NAMES, 90))
    found = fit(checked=noise, dev=OWN).metrics_
    assert (found["rows"]["labelled"], found["rows"]["empty"]) == (90, 0)
    low, high = found["cross_validation"]["accuracy_interval"]
    assert low < 1 / 3 < high


def test_check_rows_of_no_class_are_judged_too(fit):
    classes = fit(options={"other": "sport"}, checked=ROWS[:60]).metrics_["cross_validation"]["classes"]
    assert {name: one["rows"] for name, one in classes.items()} == dict.fromkeys(toy.NAMES, 20)


def test_several_labels_are_judged_by_check_rows_too(fit):
    listed = ROWS.assign(label=[[label, "even"][: 2 - at % 2] for at, label in enumerate(ROWS["label"])])
    model = fit(options={"multi_label": True}, labelled=listed[60:70], checked=listed[:60])
    scores = model.metrics_["cross_validation"]
    assert (scores["rows"], scores["classes"]["even"]["rows"]) == (60, 30)
    assert scores["classes"]["even"]["precision"] < 0.7 < scores["classes"]["art"]["precision"]
    assert model.model_.checks.drawn.sum() == 60


def test_check_rows_stand_for_the_whole_corpus_of_a_sample(fit, sheet):
    kept = fit(options={"sample": 100}, labelled=sheet).model_.checks
    assert kept.weights.sum() == pytest.approx(400, rel=0.01)
