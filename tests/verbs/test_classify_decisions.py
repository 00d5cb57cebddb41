"""`--precision`, `--other`, doubtful labels, and the order of the report."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

import softcount
from softcount.report.classes import class_counts
from softcount.report.progress import progress
from softcount.trained.counting.count import Counted

NAMES = np.array(["art", "food", "sport", "other", "other"])


def rows(count, seed):
    """Five subjects, each leaning towards its own words. The last two are no class."""
    matrix, subjects = toy.counts(count, seed, classes=5, terms=40, length=30)
    texts = [" ".join(f"w{term}" for term in np.repeat(np.arange(40), row)) for row in matrix.toarray().astype(int)]
    return pa.table({"text": texts, "label": NAMES[subjects]})


def with_class(table):
    return table.filter(np.array(table["label"]) != "other")


@pytest.fixture(scope="module")
def routed(one_worker, tmp_path_factory):
    run = tmp_path_factory.mktemp("routed") / "run"
    estimator = softcount.Classifier(other="other", precision=0.9, rounds=2, out=run, scheduler=one_worker)
    corpus = rows(600, 0).select(["text"])
    return estimator.fit(corpus, labelled=with_class(rows(50, 1)), dev=rows(200, 2), test=rows(400, 3)), run


def test_accepted_rows_meet_the_precision_and_are_never_of_no_class(routed):
    estimator, run = routed
    test, loaded = rows(400, 3), softcount.load(run)
    found = loaded.predict_table(test).to_pandas()
    right = found.prediction == np.array(test["label"])
    assert right[found.accepted].mean() == estimator.metrics_["test"]["accepted"]["precision"] > 0.87
    assert found.accepted.mean() > 0.5
    threshold = estimator.metrics_["precision"]["threshold"]
    assert found.accepted.equals((found.confidence >= threshold) & (found.prediction != "other"))
    assert right[np.array(test["label"]) == "other"].mean() > 0.8
    assert found.confidence[found.prediction == "other"].max() < 0.5
    assert estimator.metrics_["classes"] == ("art", "food", "sport")
    assert loaded.predict(test).tolist() == found.prediction.tolist()
    np.testing.assert_allclose(loaded.predict_proba(test).sum(axis=1), 1)
    assert loaded.predict_table([""])["accepted"].to_pylist() == [False]


def test_a_label_for_no_class_is_not_taken_for_a_missing_one(command, one_worker, tmp_path):
    model = softcount.Classifier(method="supervised", folds=0, other="none", scheduler=one_worker)
    model.fit(with_class(rows(30, 1))).save(tmp_path / "model")
    (tmp_path / "test.csv").write_text("text,label\nw0,art\nw1,food\n" + "w3,none\n" * 3)
    assert '"rows": 5' in command("evaluate", tmp_path / "model", tmp_path / "test.csv").out


def test_the_report_counts_every_row_and_puts_the_methods_last(routed):
    estimator, run = routed
    written = pq.read_table(run / "predictions").to_pandas()
    assert estimator.metrics_["predicted"] == written.prediction.value_counts().to_dict()
    assert estimator.metrics_["precision"]["accepted_share"] == written.accepted.mean()
    titles = " ".join(re.findall("<h2.*?>(.*?)</h2>", (run / "report.html").read_text()))
    assert re.match("How many.*Precision and.*worst first.*confusions.*example.*unlike.*was made.*candidates", titles)
    words = estimator.metrics_["no_class"]["groups"][0]["words"].split(", ")[:3]
    assert {int(word[1:]) % 5 for word in words} <= {3, 4}


def test_a_row_that_surely_has_no_class_is_not_suggested_as_uncertain(routed, tmp_path, one_worker):
    given = {"data": rows(300, 0).select(["text"]), "labelled": rows(50, 1), "scheduler": one_worker}
    softcount.suggest(routed[1], out=tmp_path / "next.csv", count=3, uncertain=True, **given)
    with open(tmp_path / "next.csv", encoding="utf-8-sig") as stream:
        picked = [row for row in csv.DictReader(stream) if row["how_chosen"] == "unsure #1"]
    surest = routed[0].predict_proba([row["text"] for row in picked]).max(axis=1)
    assert [float(row["suggested_confidence"]) for row in picked] == pytest.approx(surest, abs=0.006)
    assert surest.max() < 0.9


def test_rows_of_an_unlabelled_class_get_low_confidence_unasked_and_are_not_in_the_class_mix(one_worker):
    corpus = rows(800, 0)
    estimator = softcount.Classifier(rounds=2, class_mix={"art": 1, "food": 1, "sport": 1}, scheduler=one_worker)
    corpus = corpus.filter(np.arange(800) % 5 < 4)
    estimator.fit(corpus.select(["text"]), labelled=with_class(rows(75, 1)))
    found, known = estimator.predict_table(corpus).to_pandas(), np.array(corpus["label"]) != "other"
    assert found.confidence[~known].mean() < 0.4 < 0.75 < found.confidence[known].mean()
    assert (found.prediction == np.array(corpus["label"]))[known].mean() > 0.93
    assert "left out of learning and of the class mix" in " ".join(estimator.summary_.notes)


def test_picked_rows_that_crowd_together_do_not_make_the_rest_look_like_no_class(one_worker):
    corpus, few, picked = rows(800, 0), rows(40, 1), rows(500, 2).filter(np.arange(500) % 5 == 0)

    def labelled(table, how):
        """Each class has two or three subjects."""
        labels = np.where(np.isin(table["label"], ["art", "other"]), "art", "food")
        return pa.table(
            {"text": table["text"], "label": labels, "how_chosen": pa.array([how] * len(table), pa.string())}
        )

    both = pa.concat_tables([labelled(few, None), labelled(picked, "likely #1")])
    estimator = softcount.Classifier(rounds=2, scheduler=one_worker).fit(corpus.select(["text"]), labelled=both)
    assert estimator.model_.predictor.membership is None


def test_without_dev_rows_the_threshold_allows_for_labelled_rows_of_no_class(one_worker):
    estimator = softcount.Classifier(other="other", precision=0.9, method="em", rounds=2, scheduler=one_worker)
    given = rows(500, 0)
    estimator.fit(given.select(["text"]), [*given["label"].to_pylist()[:150], *[None] * 350])
    assert estimator.metrics_["rows"] == {"labelled": 90, "seed_words": 0, "unlabelled": 350, "empty": 0}
    accepted = estimator.evaluate(rows(400, 3))["accepted"]
    assert accepted["share"] > 0.5
    assert accepted["precision"] > 0.87


def test_too_few_labels_accept_nothing_and_say_how_many_would_do(one_worker):
    estimator = softcount.Classifier(precision=0.99, method="em", rounds=1, scheduler=one_worker)
    estimator.fit(with_class(rows(150, 0)).select(["text"]), labelled=with_class(rows(50, 1)))
    assert estimator.summary_.answer.startswith("No row is accepted")
    assert estimator.metrics_["precision"]["more_rows"] >= 200
    assert not any(estimator.predict_table(rows(9, 2))["accepted"].to_pylist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"precision": 90}, "precision"),
        ({"precision": 0.9, "folds": 0}, "--dev"),
        ({"other": "Other"}, "Did you mean 'other'"),
        ({"other": "other", "rename_labels": {"food": "art", "sport": "art"}}, "Only one class"),
    ],
)
def test_what_cannot_work_is_refused(options, message, one_worker):
    with pytest.raises(softcount.InputError, match=message):
        softcount.Classifier(**options, scheduler=one_worker).fit(rows(30, 0))


def test_a_run_ranks_all_its_doubtful_labels_as_text(one_worker, tmp_path):
    given = with_class(rows(300, 1))
    labels, flipped = np.array(given["label"]), np.arange(0, 180, 7)
    labels[flipped] = labels[flipped + 1]
    labelled = pa.table({"text": [f"={text}" for text in given["text"].to_pylist()], "label": labels})
    estimator = softcount.Classifier(method="em", rounds=2, out=tmp_path / "run", scheduler=one_worker)
    estimator.fit(with_class(rows(300, 0)).select(["text"]), labelled=labelled)
    with open(tmp_path / "run" / "doubtful_labels.csv", encoding="utf-8-sig", newline="") as stream:
        doubts = list(csv.DictReader(stream))
    assert len({int(row["row"]) - 1 for row in doubts} ^ set(flipped)) <= 3
    assert list(doubts[0]) == ["row", "id", "file", "label", "looks_like", "chance_wrong", "text"]
    assert doubts == sorted(doubts, key=lambda row: -float(row["chance_wrong"]))
    assert all(row["text"].startswith("'=w") for row in doubts)


def test_no_class_is_cut_from_the_counts_and_the_largest_is_first():
    counts = {f"c{size}": size for size in range(150)}
    counted = Counted([], pa.table({}), tuple(counts), True, np.array([150]), np.full((1, 150), 1 / 150))
    table = class_counts(counts, counted, None, {})
    assert [row[0] for row in table.rows] == [f"c{size}" for size in reversed(range(150))]


@pytest.mark.parametrize(("final", "explained"), [(0.8, False), (0.83, True)])
def test_a_curve_that_does_not_end_at_the_headline_says_why(final, explained):
    rounds = [{"test_accuracy": 0.7}, {"test_accuracy": 0.8}]
    [curve] = progress({"method": "auto", "class_mix": {}, "rounds": rounds, "test": {"accuracy": final}})
    assert ("83.0%, because" in curve.caption) == explained
