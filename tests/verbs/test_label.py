"""`softcount.Labeller` and its server. tests/browser has the page."""

import asyncio
import csv
import errno
import json
import os
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest
import toy
from tornado.httpclient import AsyncHTTPClient

import softcount
from softcount.active.forms import OneClass
from softcount.active.work import Work
from softcount.errors import InputError, RunError
from softcount.verbs.label.server import Server
from softcount.verbs.label.views import Views

ROWS = toy.texts(240)
CORPUS = ROWS.select(["id", "text"])
TRUTH = dict(zip(ROWS["text"].to_pylist(), ROWS["label"].to_pylist(), strict=True))


@pytest.fixture
def unjudged(monkeypatch):
    monkeypatch.setattr("softcount.active.study.FEWEST_JUDGED", 10**6)


@pytest.fixture
def labeller(tmp_path, unjudged):
    with softcount.Labeller(CORPUS, out=tmp_path, class_names=toy.NAMES, encoding={"labels.csv": "cp1252"}) as opened:
        yield opened


def work_through(labeller, count, truth=TRUTH):
    rows = []
    while len(rows) < count:
        rows += labeller.next_rows()
        labeller.answer(rows[-1], truth[rows[-1].text])
    return rows


def lines_of(file):
    return list(csv.DictReader(Path(file).open(encoding="utf-8-sig", newline="")))


def test_a_sitting_from_nothing_gives_the_figures_that_classify_gives(tmp_path, monkeypatch, one_worker):
    monkeypatch.setattr("softcount.active.study.FEWEST_JUDGED", 36)
    with softcount.Labeller(CORPUS, out=tmp_path) as labeller:
        labeller.wait()
        assert [row.reason for row in labeller.next_rows(4)] == ["typical", "typical", "check", "typical"]
        for name in toy.NAMES:
            labeller.add_class(name)
        work_through(labeller, 36)
        labeller.wait()
        assert sum(labeller.study.verdict.weights.values()) == pytest.approx(1)
        figures, offered = labeller.figures, labeller.next_rows(6)
        assert [row.guess is None for row in offered] == [row.is_check for row in offered] == [0, 0, 1] * 2
        assert all(word in offered[0].text.split() for word in offered[0].guess.words)
        assert [TRUTH[row.text] for row in labeller.find("food", 3)] == ["food"] * 3
        assert all(row.guess is None for row in labeller.earlier())
        assert offered[2].key not in [row.key for row in labeller.search(offered[2].text.upper())[1]]

    model = softcount.Classifier(scheduler=one_worker).fit(CORPUS, labelled=labeller.file)
    scores = model.metrics_["cross_validation"]
    assert figures.check_rows == scores["check_rows"] == 12
    assert figures.score == pytest.approx((scores["accuracy"], *scores["accuracy_interval"]), abs=1e-3)
    shares = model.count(CORPUS).to_pydict()
    assert [one.value for one in figures.shares.values()] == pytest.approx(shares["share"], abs=1e-3)
    with softcount.Labeller(CORPUS, out=tmp_path) as again:
        assert again.curve[-1] == figures
    with softcount.Labeller(CORPUS[:200], out=tmp_path) as changed:
        assert "not the corpus from which 12" in changed.cautions[0]


def test_undo_offers_a_check_row_again_as_the_same_draw(labeller):
    rows = work_through(labeller, 3)
    before = labeller.file.read_bytes()
    assert labeller.undo().row.key == labeller.next_rows()[0].key == rows[2].key
    assert len(lines_of(labeller.file)) == 2
    work_through(labeller, 1)
    assert labeller.file.read_bytes() == before


def test_a_tab_undoes_only_its_own_steps(labeller):
    views = Views(labeller)
    first, second = (views.next(tab)["rows"][0]["key"] for tab in "ab")
    views.answer("a", first, "art")
    views.add_class("b", "music")
    views.answer("b", second, "music")
    views.answer("a", first, None)  # It has a label, so this is no step.
    with pytest.raises(InputError, match="another tab"):
        views.undo("a")
    assert [line["label"] for line in lines_of(labeller.file)] == ["art", "music"]
    assert [views.undo("b")["what"] for _ in range(2)] == ["an answer", "adding music"]
    assert [views.state(tab)["canUndo"] for tab in "ab"] == [True, False]
    assert views.undo("a")["rows"][0]["key"] == first
    assert views.undo("b")["what"] is None


def test_a_full_disk_changes_nothing(labeller, monkeypatch):
    work_through(labeller, 2)
    before, (row,) = labeller.file.read_bytes(), labeller.next_rows()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        for change in (
            lambda: labeller.answer(row, "art"),
            lambda: labeller.merge_classes("art", "food"),
            labeller.undo,
        ):
            with pytest.raises(OSError, match="No space left"):
                change()
    assert (labeller.file.read_bytes(), labeller.next_rows(), labeller.classes) == (before, [row], tuple(toy.NAMES))


def test_a_model_that_cannot_be_made_is_reported_and_leaves_the_folder_free(tmp_path, unjudged):
    begin = partial(softcount.Labeller, list(TRUTH), out=tmp_path / "work")
    with pytest.raises(RunError, match="no-such-encoder"):
        begin(features=f"embedding:{tmp_path}/no-such-encoder")
    with begin() as labeller:
        assert len(labeller.next_rows(15)) == 15


def test_a_file_that_a_spreadsheet_has_saved_is_taken_up_even_in_mid_sitting(labeller):
    work_through(labeller, 4)
    lines = [
        {name.upper(): cell for name, cell in line.items()} | {"note": "ça; va"} for line in lines_of(labeller.file)
    ]
    lines[0]["LABEL"], lines[1]["LABEL"] = "music", ""
    with labeller.file.open("w", encoding="cp1252", newline="") as stream:
        writer = csv.DictWriter(stream, list(lines[0])[::-1], delimiter=";")
        writer.writeheader()
        writer.writerows(lines[::-1])
    labeller.file.chmod(0o600)
    assert work_through(labeller, 2)[0].text == lines[1]["TEXT"]
    saved = lines_of(labeller.file)
    assert [line["note"] for line in saved] == ["ça; va"] * 4 + [""]
    assert (saved[3]["label"], labeller.classes[-1], labeller.file.stat().st_mode & 0o777) == ("music", "music", 0o600)

    labeller.file.write_text('text,label\n"unclosed')
    with pytest.raises(InputError, match=r"labels\.csv"):
        work_through(labeller, 1)
    assert labeller.file.read_text() == 'text,label\n"unclosed'


def test_answers_that_a_spreadsheet_saves_over_are_kept_beside_the_file(labeller):
    work_through(labeller, 1)
    opened = labeller.file.read_bytes()
    work_through(labeller, 2)
    whole = labeller.file.read_bytes()
    labeller.file.write_bytes(opened)
    work_through(labeller, 1)
    assert labeller.file.with_name("labels.kept-1.csv").read_bytes() == whole
    assert "without 2 of its rows" in labeller.cautions[0]

    whole, lines = labeller.file.read_bytes(), lines_of(labeller.file)
    with labeller.file.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(lines[0]))
        writer.writeheader()
        writer.writerows([lines[0] | {"label": "stale"}, *lines[1:]])
    work_through(labeller, 1)
    assert labeller.file.with_name("labels.kept-2.csv").read_bytes() == whole
    assert "changed 1 of the labels" in labeller.cautions[1]


@pytest.mark.parametrize("name", ['{"a":1}', "[{'choices': ['a']}]", '{"a": 0}'])
def test_a_class_may_not_have_a_name_that_would_be_read_back_as_another(name):
    work = Work(OneClass()).with_class("{a}")
    for change in (work.with_class, partial(work.with_renamed, "{a}")):
        with pytest.raises(InputError, match="read as an annotation"):
            change(name)


def test_awkward_rows_come_back_as_they_were_and_are_offered_once(tmp_path, unjudged):
    texts = ["=1+1", "'quoted", 'a "b",\r\nc\rd', "007", "مرحبا 😀", "copy", "COPY", "", None]
    corpus = pa.table({"text": texts, "source": ["web"] * 9})
    with softcount.Labeller(corpus, out=tmp_path, keep_columns="source") as labeller:
        labeller.add_class("=x")
        work_through(labeller, 6, dict.fromkeys(texts, "=x"))
        assert labeller.next_rows() == []
    with softcount.Labeller(corpus, out=tmp_path, keep_columns="source") as labeller:
        assert {row.text.lower(): row.label for row in labeller.earlier()} == dict.fromkeys(texts[:6], "=x")
    assert {(line["label"], line["input_source"]) for line in lines_of(labeller.file)} == {("'=x", "web")}


def test_the_same_command_does_not_bring_back_what_was_changed(tmp_path, unjudged):
    options = {"out": tmp_path, "labelled": ROWS[:6], "class_names": toy.NAMES}
    with softcount.Labeller(CORPUS, **options, source="ann") as labeller:
        with pytest.raises(InputError, match="in use"):
            softcount.Labeller(CORPUS, **options)
        labeller.rename_class("art", "arts")
        labeller.delete_class("food")
    with pytest.raises(InputError, match="another kind"):
        softcount.Labeller(CORPUS, out=tmp_path, multi_label=True)
    with softcount.Labeller(CORPUS, **options, source="bob") as labeller:
        assert labeller.classes == ("arts", "sport")
        labeller.answer(labeller.next_rows()[0], "arts")
    found = [(line["label"], line["former_label"], line["source"]) for line in lines_of(labeller.file)]
    assert found[:5] == [
        ("arts", "", ""),
        ("arts", "food", "bob"),
        ("sport", "", ""),
        ("arts", "", ""),
        ("", "food", ""),
    ]


def test_a_correction_after_a_colleague_is_the_label_that_is_learned(labeller):
    row = work_through(labeller, 3)[-1]
    me = labeller.source
    for source, label in ((me, "art"), ("colleague", "food"), (me, "sport")):
        labeller.source = source
        labeller.answer(row, label)
    labeller.wait()
    learned = labeller.study._lesson_of(labeller.work).table.to_pydict()
    assert learned["label"][learned["text"].index(row.text)] == labeller.earlier()[0].label == "sport"
    assert [line["label"] for line in lines_of(labeller.file)][2:] == ["food", "sport"]


def test_a_correction_of_a_model_labelled_row_is_not_model_labelled(tmp_path, unjudged):
    given = ROWS[:1].append_column("source", [["small"]]).append_column("how_chosen", [["model #1"]])
    with softcount.Labeller(CORPUS, out=tmp_path, class_names=toy.NAMES, labelled=given) as labeller:
        labeller.answer(labeller.earlier()[0], "sport")
    assert [line["how_chosen"] for line in lines_of(labeller.file)] == ["model #1", "searched #1"]


def test_a_new_class_is_offered_the_likeliest_earlier_rows_and_then_every_check_row(tmp_path, unjudged):
    with softcount.Labeller(CORPUS, out=tmp_path, class_names=["art", "food"]) as labeller:
        labeller.wait()
        rows = work_through(labeller, 18, {text: label.replace("sport", "art") for text, label in TRUTH.items()})
        labeller.add_class("sport")
        for text in [text for text in TRUTH if TRUTH[text] == "sport"][:8]:
            for row in labeller.search(text)[1]:
                labeller.answer(row, "sport")
        offered = labeller.may_belong("sport", 2)
    assert [TRUTH[row.text] for row in offered[:2]] == ["sport"] * 2
    assert [row.key for row in offered[2:]] == [row.key for row in rows if row.is_check]


def test_several_labels_are_guessed_and_read_by_classify(tmp_path, unjudged):
    labelled = pa.table({"text": ROWS["text"][:30], "label": [[name] * (name != "art") for name in toy.NAMES] * 10})
    with softcount.Labeller(CORPUS, out=tmp_path, multi_label=True, labelled=labelled) as labeller:
        labeller.wait()
        assert set(labeller.next_rows()[0].guess.label) <= {"food", "sport"}
        labeller.answer(labeller.next_rows()[0], ["sport", "food"])
    assert [line["label"] for line in lines_of(labeller.file)][::30] == ["[]", '["food","sport"]']


def test_several_labels_have_figures_from_a_dozen_rows(tmp_path):
    with softcount.Labeller(CORPUS[:80], out=tmp_path, multi_label=True, class_names=toy.NAMES) as labeller:
        work_through(labeller, 12, {text: [label] for text, label in TRUTH.items()})
        labeller.wait()
        assert (labeller.figures.labels, labeller.figures.measure) == (12, "micro-F1")


def test_tags_become_spans_from_which_entities_are_guessed(tmp_path, unjudged):
    texts = [f"we met {name} in w{number}" for number in range(30) for name in ("Ann", "Bob")]
    labelled = pa.table({"tokens": [text.split() for text in texts[:20]], "tags": [["O", "O", "B-PER", "O", "O"]] * 20})
    with softcount.Labeller(texts, out=tmp_path, entities=True, labelled=labelled) as labeller:
        labeller.wait()
        assert labeller.next_rows()[0].guess.label == labeller.find("PER")[0].guess.label == ((7, 10, "PER"),)
    first = json.loads(labeller.file.read_text().splitlines()[0])
    assert (first["text"], first["spans"]) == (texts[0], [{"start": 7, "end": 10, "label": "PER"}])


def test_the_server_refuses_all_but_its_own_page_with_the_token(labeller, caplog):
    async def statuses():
        server = Server(labeller, 0)
        origin, token = server.link.split("/?")

        async def status(path, query=token, body=None, **headers):
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            request = {"method": "POST" if body else "GET", "body": body, "headers": headers, "raise_error": False}
            return (await AsyncHTTPClient().fetch(f"{origin}/{path}?{query}", **request)).code

        paths, asking = ("", "style.css", "report.html", "predictions.csv", "nothing/here"), '{"tab": "a"}'
        assert [await status(path) for path in paths] == [200, 200, 404, 404, 404]
        assert {await status(path, query) for path in paths for query in ("", "token=", "token=%FF")} == {403}
        assert await status("api/next", "", asking) == await status("", Host="example.invalid") == 403
        assert await status("api/next", body=asking, Origin="http://127.0.0.1:1") == 403
        assert await status("api/next", body=asking, Sec_Fetch_Site="same-site") == 403
        assert await status("api/next", body=asking, Host="localhost:9", Origin="http://localhost:9") == 200
        for body in ("{", '{"tab": 1}', '{"tab": "a", "key": "1", "label": "art"}'):
            assert await status("api/answer", body=body) == 400
        server.stop()
        return token

    assert asyncio.run(statuses()) not in caplog.text
