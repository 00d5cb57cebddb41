"""`classify --teacher llm:MODEL`, against a stand-in server."""

import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy
from chat_server import by_words, completion, serving

import softcount
from softcount.errors import InputError
from softcount.labels.language_model.saved import MODEL_CELL
from softcount.models.rows import Examples, Rows
from softcount.verbs.classify.language_model.weighing import by_its_record

KEY = "dummy-key-0123456789"
CORPUS = toy.texts(300)
TEXTS = CORPUS["text"].to_pylist()


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))
    with serving() as server:
        yield server


@pytest.fixture
def job(server, tmp_path, one_worker):
    pq.write_table(CORPUS.select(["id", "text"]), "corpus.parquet")
    (tmp_path / "names.csv").write_text("label,description\nart,paintings\nfood,\nsport,\n")
    options = f"--class-names names.csv --teacher llm:org/small --endpoint {server.url} --scheduler {one_worker}"
    return f"classify corpus.parquet {options} --rounds 1 --out run".split()


def fit(server, rows=60, **given):
    settings = {"teacher": "llm:small", "endpoint": server.url, "teacher_rows": rows, "rounds": 1}
    return softcount.Classifier(class_names=list(toy.NAMES), **settings).fit(TEXTS, **given)


def test_a_run_pays_for_nothing_twice_and_calls_agreement_no_accuracy(job, server, command, metrics, tmp_path):
    planned = command(*job, "--teacher-rows", 40, "--instructions", "Be brief.", "--dry-run").out
    assert all(words in planned for words in ("at most 40 requests", "- art: paintings", "Be brief.", "tokens"))
    assert not server.requests

    def reply(request):
        if len(server.requests) == 3:
            return completion(f"{server.rows[-1]}? Your key is {KEY}")
        return by_words(request) if len(server.requests) <= 25 else (401, KEY)

    server.reply = reply
    assert "refused the key" in command(*job, "--teacher-rows", 40, "--concurrency", 1, status=2).err
    assert "no finished model" in command("suggest", "run", "--random", "--out", "sheet.csv", status=2).err
    server.reply, server.requests[25:] = by_words, []
    first = command(*job, "--teacher-rows", 40).out
    assert len(set(server.rows)) == len(server.rows) == 40
    assert all(words in first for words in ("That is not accuracy", "reused 25", "1 of its 40", "39 model-labelled"))
    assert first.count("accuracy") == 1
    assert "accuracy" not in json.dumps(metrics("run"))

    assert "at most 20 requests" in command(*job, "--teacher-rows", 60, "--overwrite", "--dry-run").out
    command(*job[:-1], "other", "--teacher-rows", 60, "--seed", 1)
    assert len(set(server.rows)) == len(server.rows) == 60
    (file,), (cached,) = (tmp_path / "other").glob("teacher_labels-*"), (tmp_path / "cache").rglob("teacher_labels-*")
    records = list(map(json.loads, file.read_text().splitlines()))
    assert len(records) == 60
    assert not any(text in cached.read_text() for text in TEXTS)
    assert {one["how_chosen"] for one in records} == {MODEL_CELL}
    assert {(one["source"], TEXTS[one["id"] - 100] == one["text"]) for one in records} == {("org/small", True)}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    changed = command(*job, "--instructions", "Be brief.", "--overwrite", "--dry-run").out
    assert f"{file.name} are not used" in changed
    assert "at most 300 requests" in changed
    elsewhere = [part.replace("/v1", "/v2") for part in job[:-1]]
    assert "at most 60 requests" in command(*elsewhere, "third", "--teacher-rows", 60, "--dry-run").out


def test_check_rows_measure_the_teacher_and_its_answers_for_them_are_never_learned(server):
    checked, labelled, test = CORPUS[:20], CORPUS[20:26], CORPUS[100:200]
    truth = dict(zip(TEXTS, CORPUS["label"].to_pylist(), strict=True)) | {TEXTS[0]: "no idea"}
    server.reply = lambda request: completion(truth[request["messages"][-1]["content"]])
    model = fit(server, checked=checked, labelled=labelled, test=test)
    found = model.metrics_
    assert len(set(server.rows)) == len(server.rows) == 60
    assert set(TEXTS[:20]) <= set(server.rows) <= {*TEXTS[:20], *TEXTS[26:100], *TEXTS[200:]}
    assert [one["content"] for one in server.requests[0]["messages"][1:-1:2]] == TEXTS[20:23]
    assert (found["rows"]["labelled"], found["rows"]["model_labelled"]) == (26, 40)
    assert found["cross_validation"]["check_rows"] == 20
    assert found["cross_validation"]["accuracy"] > 0.7
    assert 0.9 < found["teacher"]["weight"] < 1
    assert "Its teacher has 95.0% accuracy on 20 check rows" in model.summary_.answer
    assert len(model.model_.checks.keys) <= 26
    assert model.count(TEXTS)["low"].null_count == 0
    assert KEY.encode() not in pickle.dumps(model)


def test_a_teacher_that_does_harm_is_left_out(server):
    server.reply = lambda request: completion(toy.NAMES[len(server.requests) % 2])
    taught = fit(server, labelled=CORPUS[:30])
    alone = softcount.Classifier(class_names=list(toy.NAMES), rounds=1).fit(TEXTS, labelled=CORPUS[:30])
    assert np.array_equal(taught.predict_proba(TEXTS), alone.predict_proba(TEXTS))
    assert taught.summary_.answer.startswith("The teacher's labels were left out")
    assert (len(server.rows), taught.metrics_["teacher"]["contest"]["rows"]) == (60, 20)


@pytest.mark.parametrize("model_first", [True, False])
def test_in_another_job_a_models_rows_stay_model_labelled_and_yield_to_people(model_first):
    peoples, models = (
        part.append_column("source", [[source] * 30]).append_column("how_chosen", [[cell] * 30])
        for part, source, cell in (
            (CORPUS[:30].select(["text", "label"]), "ann", "check #2.1 1/300 of 300"),
            (pa.table({"text": CORPUS["text"][15:45], "label": ["art"] * 30}), "small", MODEL_CELL),
        )
    )
    given = pa.concat_tables([models, peoples] if model_first else [peoples, models], promote_options="permissive")
    model = softcount.Classifier(method="supervised").fit(TEXTS, labelled=given)
    assert [model.metrics_["how_chosen"][kind] for kind in ("check", "picked", "model_labelled")] == [30, 0, 15]
    assert any(note.startswith("15 of the labelled rows are model-labelled") for note in model.summary_.notes)
    assert model.model_.checks.truth.sum(axis=0).tolist() == [10, 10, 10]
    with pytest.raises(InputError, match="cannot correct a count"):
        model.count(TEXTS, checked=given)


def test_a_class_that_the_teacher_never_gives_is_taken_to_be_rare(server):
    server.reply = lambda request: (by_words(request)[0], by_words(request)[1].replace("sport", "food"))
    assert fit(server, 90).metrics_["class_mix"]["sport"] < 0.03


def test_a_teachers_usual_mistake_is_allowed_for():
    def examples(labels):
        return Examples.of(Rows(np.arange(len(labels)), {}), np.array(labels), 3)

    truth = np.arange(300) % 3
    weighed = by_its_record(examples([0, 1, 2]), examples(truth), np.where(truth == 1, 0, truth))
    assert weighed.weights == pytest.approx(0.5, abs=0.02)
    assert weighed.targets[0, 1] > 5 * weighed.targets[2, 1]


def test_labels_that_come_later_keep_the_prompt_and_its_answers(server):
    first = fit(server, 30, labelled=CORPUS[:3])
    assert any(note.startswith("Too few of people's rows") for note in first.summary_.notes)
    taught = [TEXTS.index(row) for row in server.rows[:6]]
    later = fit(server, 30, checked=CORPUS.take(taught), labelled=pa.concat_tables([toy.texts(3, 1), CORPUS[:3]]))
    assert sorted(server.rows[30:]) == sorted(toy.texts(3, 1)["text"].to_pylist())
    assert server.requests[-1]["messages"][:-1] == server.requests[0]["messages"][:-1]
    assert (later.metrics_["teacher"]["reused"], later.metrics_["teacher"]["check_rows"]["rows"]) == (30, 6)


@pytest.mark.parametrize("option", ["--checked", "--dev", "--test"])
def test_no_example_repeats_a_row_that_judges(option, job, command, tmp_path):
    long, others = (" ".join(f"w{number}" for number in numbers) for numbers in (range(30), range(30, 200)))
    (tmp_path / "labels.csv").write_text(f"text,label\n{long}!,art\n{TEXTS[1].upper()},food\n{TEXTS[2]},sport\n")
    (tmp_path / "judges.csv").write_text(f"text,label\n{long} w99,art\n{TEXTS[1]},food\n{others},art\n")
    planned = command(*job, "--labelled", "labels.csv", option, "judges.csv", "--dry-run").out
    assert planned.count("[assistant]") == 1
    assert TEXTS[2] in planned


def test_a_short_run_of_nonsense_is_refused_too(server):
    server.reply = lambda request: completion("Hello")
    for words in ("as in 'Hello'", "To ask again, remove"):
        with pytest.raises(InputError, match=words):
            fit(server, 6)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("--multi-label", "leave out --multi-label"),
        ("--other none", "describe one more"),
        ("--precision 0.9", "cannot vouch"),
        ("--detach", "only this machine may send"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_sent(extra, words, job, server, command):
    assert words in command(*job, *extra.split(), status=2).err
    assert not server.requests


@pytest.mark.parametrize("form", [None, "", "http://me:hunter2@{}", "me:hunter2@{}", "http://{}?k=hunter2"])
def test_there_is_no_default_endpoint_and_none_may_hold_a_password(form, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    endpoint = form and form.format(server.url.removeprefix("http://"))
    with pytest.raises(InputError, match="endpoint") as raised:
        softcount.Classifier(teacher="llm:small", endpoint=endpoint, class_names=list(toy.NAMES)).fit(TEXTS)
    assert "hunter2" not in str(raised.value)
    assert not server.requests
