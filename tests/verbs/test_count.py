"""`count`, and what `predict` says of new data and of its reasons."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import toy

import softcount
from softcount.corpus import plan
from softcount.labels.picking import Offer, pick
from softcount.trained.counting import tally

SOURCES = np.array(["=A1", "<b>web</b>", ""])


def dated(rows, seed):
    """Sport is rare in January, and common in February."""
    table, random = toy.texts(rows, seed), np.random.default_rng(seed)
    is_late = random.random(rows) < np.where(np.array(table["label"]) == "sport", 0.85, 0.35)
    further = {"when": np.where(is_late, "14/2/2025", "3/1/2025"), "share": SOURCES[random.integers(3, size=rows)]}
    return pa.table({"text": table["text"], "label": table["label"], **further})


ROWS = dated(1500, 5)
CHECKS = ROWS.take(np.random.default_rng(0).choice(len(ROWS), 150, replace=False))


def true_shares(rows):
    labels = np.array(rows["label"])
    return [
        np.mean(labels[np.array(rows["when"]) == day] == name)
        for day in ("3/1/2025", "14/2/2025")
        for name in toy.NAMES
    ]


@pytest.fixture(scope="module")
def model(one_worker):
    estimator = softcount.Classifier(method="supervised", scheduler=one_worker)
    return estimator.fit(toy.texts(600).drop_columns("label"), labelled=toy.texts(60, 1))


@pytest.fixture
def run(model, command, one_worker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 20_000)  # so that tallies are added
    model.save("model")
    pq.write_table(ROWS.drop_columns("label"), "rows.parquet", row_group_size=500)
    pyarrow.csv.write_csv(CHECKS.select(["text", "label"]), "checks.csv")
    return lambda *arguments, status=0: command(*arguments, "--scheduler", one_worker, status=status)


def test_the_command_gives_the_estimators_table_and_a_page_that_names_the_change(run, model):
    job = ("count", "model", "rows.parquet", "--by", "when:month", "--checked", "checks.csv", "--out", "counts.parquet")
    assert re.search("The clearest: sport is .* in 2025-02, against .* in 2025-01", run(*job).out)
    table, expected = pq.read_table("counts.parquet"), model.count(ROWS, "when:month", CHECKS)
    assert table.column_names == expected.column_names == ["when", "label", "rows", "share", "low", "high"]
    assert table.select(range(3)).to_pylist() == expected.select(range(3)).to_pylist()
    np.testing.assert_allclose(table["low"], expected["low"], atol=1e-5)
    assert sum(table["rows"].to_pylist()) == 3 * len(ROWS)
    assert (np.array(table["low"]) < true_shares(ROWS)).all()
    assert (np.array(table["high"]) > true_shares(ROWS)).all()
    assert Path("counts.html").read_text().count('class="band"') == 3

    run(*job[:-1], "folder")
    assert pq.read_table("folder") == table
    assert Path("folder.html").exists()

    assert "--overwrite" in run(*job, status=2).err
    Path("counts.html").write_text("my notes")
    run(*job, "--overwrite")
    assert Path("counts.kept-1.html").read_text() == "my notes"


def test_with_no_check_rows_the_bounds_are_empty_and_the_advice_fills_them(run):
    job = ("count", "model", "rows.parquet", "--by", "share", "--out", "counts.csv", "--overwrite")
    said = run(*job).out
    assert "the model has no check rows" in said
    assert "their plots beside it in counts.html" in said
    header, *lines = Path("counts.csv").read_text("utf-8-sig").splitlines()
    assert header == '"input_share","label","rows","share","low","high"'
    assert [line.split(",")[0] for line in lines[::3]] == ['"<b>web</b>"', '"\'=A1"', ""]
    assert all(line.endswith(",,") for line in lines)
    assert "<b>" not in Path("counts.html").read_text()

    run(*shlex.split(re.search("`softcount (suggest .*?)`", said)[1]))
    sheet = pyarrow.csv.read_csv("check.csv")
    answers = ROWS["label"].take(sheet["id"])
    pyarrow.csv.write_csv(sheet.set_column(sheet.column_names.index("label"), "label", answers), "check.csv")
    assert "intervals from 200 check rows" in run(*job, "--checked", "check.csv").out
    pq.write_table(ROWS[:1000], "rows.parquet")
    assert "was drawn from 1,500 rows" in run(*job, "--checked", "check.csv", status=2).err


def test_check_rows_that_are_not_in_the_data_are_placed_by_their_own_columns(model):
    apart = dated(300, 6)
    placed = model.count(ROWS, "when:month", apart)
    with pytest.warns(UserWarning, match="300 of the check rows are in no known group"):
        unplaced = model.count(ROWS, "when:month", apart.select(["text", "label"]))
    np.testing.assert_allclose(placed["share"], true_shares(ROWS), atol=0.08)
    assert np.sum(np.subtract(placed["high"], placed["low"])) < np.sum(np.subtract(unplaced["high"], unplaced["low"]))


def test_rows_that_have_labels_count_as_what_they_are(model):
    table = model.count(CHECKS, "when:month", CHECKS)
    np.testing.assert_allclose(table["share"], true_shares(CHECKS), atol=1e-6)
    assert (np.subtract(table["high"], table["low"]) > 0).all()


def sheet_from(rows, count):
    picks = pick(Offer(np.unique(rows["text"], return_inverse=True)[1], len(rows)), count, 0)
    return rows.take(picks.rows).append_column("how_chosen", pa.array(picks.cells))


def test_the_copies_of_a_drawn_text_count_as_it_does(model, one_worker):
    misleading = ROWS.filter(np.array(ROWS["label"]) == "art")[:1].set_column(1, "label", pa.array(["sport"]))
    rows = pa.concat_tables([ROWS, misleading.take(np.zeros(1000, int))])
    sheet, truth = sheet_from(rows, 150), [np.mean(np.array(rows["label"]) == name) for name in toy.NAMES]
    own = softcount.Classifier(method="supervised", scheduler=one_worker).fit(rows.select(["text"]), labelled=sheet)
    for table in (model.count(rows, checked=sheet), own.count(rows)):
        np.testing.assert_allclose(table["share"], truth, atol=0.04)


def test_rows_that_are_pasted_in_twice_make_a_sample_no_surer(model):
    once, twice = (model.count(ROWS, checked=rows) for rows in (CHECKS, pa.concat_tables([CHECKS, CHECKS[:30]])))
    np.testing.assert_allclose(twice["low"], once["low"], atol=0.001)


def test_a_sheet_from_other_data_of_the_same_size_is_refused(model):
    with pytest.raises(softcount.InputError, match="not among those to count"):
        model.count(ROWS, checked=sheet_from(dated(len(ROWS), 6), 50))


def test_a_class_that_only_the_check_rows_have_is_counted(model):
    labels = np.where(np.arange(len(CHECKS)) % 5, CHECKS["label"], "cars")
    with pytest.warns(UserWarning, match="does not know 'cars'"):
        table = model.count(ROWS, checked=CHECKS.set_column(1, "label", pa.array(labels)))
    assert table["label"].to_pylist() == [*toy.NAMES, "cars"]
    assert table["share"][3].as_py() == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(
    ("checked", "message"),
    [
        (toy.texts(60, 1), "has learned from the rows"),
        (ROWS.filter(np.array(ROWS["label"]) == "art"), "no random sample"),
        (pa.table({"text": ["w0", "w1"], "label": ["Art", "food"]}), "'Art' where the model has 'art'"),
        (pa.table({"text": ["w0"], "label": ["yes"]}), "none of the model's"),
        (pa.table({"text": ["w0"], "label": [""]}), "no labelled rows"),
        (pa.table({"text": ["w0"], "label": ["art"], "how_chosen": ["unsure #1"]}), "no check rows"),
    ],
)
def test_rows_that_cannot_check_the_counts_are_refused(model, checked, message):
    with pytest.raises(softcount.InputError, match=message):
        model.count(ROWS, checked=checked)


def test_too_many_groups_and_other_models_are_refused_and_leave_nothing(run, monkeypatch, one_worker):
    monkeypatch.setattr(tally, "MOST_LINES", 3000)
    assert "over 1,000 groups" in run("count", "model", "rows.parquet", "--by", "text", "--out", "c.csv", status=2).err
    softcount.BrownClusters(clusters=3, scheduler=one_worker).fit(toy.texts(20)).save("words")
    assert "A model of brown" in run("count", "words", "rows.parquet", "--out", "c.csv", status=2).err
    assert "needs a run of classify" in run("predict", "words", "rows.parquet", "--explain", "--out", "c", status=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["checks.csv", "model", "rows.parquet", "words"]


def test_several_labels_a_row_are_each_counted_and_explained(one_worker):
    def paired(rows, seed):
        first, second = (
            toy.texts(rows, seed),
            toy.texts(rows, seed + 1).take(np.random.default_rng(0).permutation(rows)),
        )
        pairs = list(zip(first.to_pylist(), second.to_pylist(), strict=True))
        texts, labels = (
            [f"{a['text']} {b['text']}" for a, b in pairs],
            [list({a["label"], b["label"]}) for a, b in pairs],
        )
        return pa.table({"text": texts, "label": labels})

    rows, options = paired(900, 0), {"multi_label": True, "method": "supervised", "scheduler": one_worker}
    model = softcount.Classifier(**options).fit(rows.select(["text"]), labelled=paired(90, 2))
    table = model.count(rows, checked=rows[:200])
    np.testing.assert_allclose(table["share"], 5 / 9, atol=0.06)
    [row] = model.predict_table(["w0 w3 w6 w9 w12 w1 w4 w7 w10 w13 unheard"], explain=True).to_pylist()
    assert {int(word[1:]) % 3 for word in row["explanation"].split(", ")} == {0, 1}, row


def test_predict_explains_and_is_silent_on_fresh_rows_of_the_same_kind(run):
    assert run("predict", "model", "rows.parquet", "--explain", "--out", "p.parquet").out.endswith("to p.parquet.\n")
    rows = pq.read_table("p.parquet").to_pylist()
    words = [row["explanation"].split(", ") for row in rows]
    assert all(set(some) <= set(text.split()) for some, text in zip(words, ROWS["text"].to_pylist(), strict=True))
    assert (
        np.mean([toy.NAMES[int(some[0][1:]) % 3] == row["prediction"] for some, row in zip(words, rows, strict=True)])
        > 0.9
    )


def test_predict_says_that_a_promise_has_lapsed_when_a_fifth_of_the_rows_are_new(run, model):
    promising = softcount.load("model")
    predictor = replace(model.model_.predictor, threshold=0.5, wanted=dict.fromkeys(toy.NAMES.tolist(), 0.95))
    promising.model_ = replace(model.model_, predictor=predictor)
    promising.save("promising")
    new = [f"tyre{number % 4} brake w{number % 90}" for number in range(100)]
    pq.write_table(pa.table({"body": ROWS["text"].to_pylist()[:400] + new}), "next month.parquet")
    said = run("predict", "promising", "next month.parquet", "--text-column", "body", "--out", "p.csv").out
    assert "promise of 95% precision has lapsed" in said
    assert "may show a new class: brake, tyre" in said
    assert "softcount suggest 'next month.parquet' --random --count 200 --text-column body --out check.csv" in said
    for predict in (promising.predict, promising.predict_table):
        with pytest.warns(UserWarning, match="has lapsed.* brake, tyre"):
            predict(ROWS["text"].to_pylist()[:400] + new)


def test_a_runs_own_check_rows_speak_for_its_corpus_in_any_order_and_for_no_other(one_worker):
    options = {"method": "supervised", "scheduler": one_worker}
    model = softcount.Classifier(**options).fit(ROWS.select(["text"]), checked=CHECKS.select(["text", "label"]))
    whole, [reported, *_] = model.count(ROWS).to_pylist(), model.summary_.results
    assert {row[0]: tuple(row[2:4]) for row in reported.rows} == {
        one["label"]: (f"{one['share']:.1%}", "{low:.1%} to {high:.1%}".format(**one)) for one in whole
    }
    by_month = model.count(ROWS[::-1], "when:month")
    np.testing.assert_allclose(by_month["share"], true_shares(ROWS), atol=0.08)
    np.testing.assert_allclose(model.count(ROWS, "when:month", CHECKS)["low"], by_month["low"], atol=1e-4)
    for other in (ROWS[:1000], dated(len(ROWS), 6), pa.concat_tables([ROWS, dated(100, 6)])):
        with pytest.warns(UserWarning, match="speak only for the whole corpus"):
            assert model.count(other)["low"].null_count == 3
    fresh = ROWS.filter(~np.isin(ROWS["text"], CHECKS["text"]))[:40]
    both = model.count(ROWS, checked=fresh)
    assert np.sum(np.subtract(both["high"], both["low"])) < 1.1 * sum(one["high"] - one["low"] for one in whole)
