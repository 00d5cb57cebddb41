import csv
import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client
from tiny_encoder import write_encoder

import softcount
from softcount.corpus.corpus import read_rows
from softcount.errors import InputError
from softcount.jobs.sources import files
from softcount.labels.files import read_answers
from softcount.labels.tags import columns
from softcount.labels.tags.annotations import fine_tokeniser
from softcount.labels.tags.gold import annotated

# People and places are spelt alike, and `Ask` may precede either, so only other knowledge tells a new one's type.
LETTERS = np.random.default_rng(0).choice(list("bdgklmaeiou"), (40, 5))
PEOPLE, PLACES = np.array(["".join(letters).title() for letters in LETTERS]).reshape(2, 20).tolist()
NAMES = {"PER": PEOPLE, "LOC": PLACES}
FRAMES = [("😀 Then  ", "PER", " said no."), ("We flew to ", "LOC", "."), ("Ask ", "PER", "!"), ("Ask ", "LOC", "!")]


def rows(count, seed, names=slice(None), frames=FRAMES):
    random, made = np.random.default_rng(seed), []
    for at in range(count):
        before, label, after = frames[at % len(frames)]
        name = str(random.choice(NAMES[label][names]))
        span = {"start": len(before), "end": len(before) + len(name), "label": label}
        made.append({"text": before + name + after, "spans": [span]})
    return made


def write(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def bare(spans):
    return [{key: span[key] for key in ("start", "end", "label")} for span in spans]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.jsonl", rows(16, 1))
    write("test.jsonl", rows(80, 2))
    write("raw.jsonl", [{"text": row["text"]} for row in rows(300, 3)])


@pytest.fixture
def tag(command, one_worker):
    return lambda line, status=0: command("tag", *line.split(), "--out=run", "--scheduler", one_worker, status=status)


def read(name):
    table = read_answers(partial(read_rows, files([name])), {**columns.sentence_column(), **columns.tag_column()}, name)
    given = annotated(table, name, fine_tokeniser(columns.original_texts(table)), scored=False)
    return given.tokens.by_row(given.tags).to_pylist(), [(fault.row, fault.problem) for fault in given.faults]


def test_spans_go_in_and_come_out_and_suggestions_go_back_in(tag, command, metrics, one_worker):
    write(
        "raw.jsonl", [{"text": row["text"]} for row in rows(300, 3)] + [{"text": f"<b>Then {PEOPLE[0]} said no."}] * 30
    )
    said = tag("raw.jsonl --labelled train.jsonl --test test.jsonl").out
    found = metrics("run")
    test = found["test"]
    assert said.startswith(f"F1 {test['f1']:.1%} (precision")
    assert "The raw text helped" in said
    assert test["f1"] > 0.95 > test["baseline_f1"]
    assert [(name, scores["spans"]) for name, scores in test["types"].items()] == [("LOC", 40), ("PER", 40)]
    assert [step["step"] for step in found["rounds"]] == ["supervised", "word representations", "self-training"]
    assert found["calibrated"]
    assert found["held_out"]["types"]["PER"]["spans"] == 8
    assert json.loads(command("evaluate", "run", "test.jsonl").out).items() <= test.items()
    page = Path("run/report.html").read_text()
    assert "<small>PER</small></mark>" in page
    assert "<b>" not in page

    predicted = pq.read_table("run/predictions")
    command("predict", "run", "raw.jsonl", "--out", "again.jsonl", "--scheduler", one_worker)
    assert list(map(json.loads, Path("again.jsonl").read_text().splitlines())) == predicted.to_pylist()
    command("predict", "run", "raw.jsonl", "--out", "again.csv", "--scheduler", one_worker)
    cells = csv.DictReader(Path("again.csv").read_text("utf-8-sig").splitlines())
    assert [json.loads(row["spans"]) for row in cells] == predicted["spans"].to_pylist()

    tagger, sentences = softcount.load("run"), rows(40, 4, frames=FRAMES[1:2])
    document = "\n".join(row["text"] for row in sentences)
    spans = tagger.predict_table([document])["spans"][0].as_py()
    assert [span["text"] for span in spans] == [row["text"][11:-1] for row in sentences]
    assert all(document[span["start"] : span["end"]] == span["text"] and 0 < span["confidence"] <= 1 for span in spans)
    assert tagger.predict([]) == []
    assert tagger.predict_table([""])["spans"].to_pylist() == [[]]

    command("suggest", "run", "--count", 8, "--out", "next.jsonl", "--scheduler", one_worker)
    picked = list(map(json.loads, Path("next.jsonl").read_text().splitlines()))
    texts = [row["text"] for row in picked]
    assert len(set(texts) - {row["text"] for row in rows(16, 1)}) == 8
    assert [row["spans"] for row in picked] == tagger.predict_table(texts)["spans"].to_pylist()
    assert len(read("next.jsonl")[0]) == 8
    assert ".jsonl file" in command("suggest", "run", "--out", "next.csv", status=2).err


TEXT = "Ann Lee's in Rome"
PRODIGY = {"text": TEXT, "tokens": [{"text": "Ann", "start": 0, "end": 3, "id": 0}], "answer": "accept"}
PERSON = {"start": 0, "end": 7, "label": "PER"}
STUDIO = {"start": 0, "end": 7, "text": "Ann Lee", "labels": ["PER"]}
FORMS = {  # a row with one span, a row with none, and a row that is not annotated
    "ours": [{"text": TEXT, "spans": spans} for spans in ([PERSON], [], None)],
    "doccano": [{"text": TEXT, "label": spans} for spans in ([[0, 7, "PER"]], [], None)],
    "doccano with relations": [
        {"text": TEXT, "entities": spans}
        for spans in ([{"id": 1, "label": "PER", "start_offset": 0, "end_offset": 7}], [], None)
    ],
    "prodigy": [PRODIGY | {"spans": [PERSON]}, PRODIGY, PRODIGY | {"spans": [PERSON], "answer": "reject"}],
    "label studio": [
        {"id": at, "data": {"text": TEXT}, "annotations": given}
        for at, given in enumerate(([{"result": [{"value": STUDIO}]}] * 2, [{"result": []}], [{"was_cancelled": True}]))
    ],
    "label studio, short": [{"text": TEXT, "label": spans} for spans in ([STUDIO], [], None)],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_tools_export_gives_the_same_tags(form):
    write("export.jsonl", FORMS[form])
    assert read("export.jsonl") == ([["B-PER", "I-PER", "O", "O", "O"], ["O"] * 5], [])


def test_spans_in_a_csv_cell_and_beside_tokens():
    Path("cells.csv").write_text(
        'text,spans\nAnn Lee,"[{""start"": 4, ""end"": 7, ""label"": ""PER""}]"\nno,[]\nraw,\n'
    )
    assert read("cells.csv") == ([["O", "B-PER"], ["O"]], [])
    write("both.jsonl", [{"text": "Hi,  Ann-Lee", "tokens": ["Hi", ",", "Ann-Lee"], "spans": [[5, 12, "PER"]]}])
    assert read("both.jsonl") == ([["O", "O", "B-PER"]], [])


def test_no_span_runs_from_one_item_of_a_list_into_the_next(tag, metrics):
    write("train.jsonl", [{"text": "saw Ann Lee", "spans": [[4, 11, "PER"]]}] * 4)
    write("test.jsonl", [{"text": "saw Ann\nLee", "spans": [[4, 11, "PER"]]}])
    tag("--labelled train.jsonl --test test.jsonl")
    joined, listed = softcount.load("run").predict_table(["saw Ann Lee", "saw Ann\nLee"])["spans"].to_pylist()
    assert [span["text"] for span in joined] == ["Ann Lee"]
    assert not any("\n" in span["text"] for span in listed)
    assert metrics("run")["test"]["recall"] == 0


def marked(*parts):
    """A row, from strings and (string, type) pairs."""
    text, spans = "", []
    for part in parts:
        if isinstance(part, tuple):
            spans.append({"start": len(text), "end": len(text) + len(part[0]), "label": part[1]})
        text += part[0] if isinstance(part, tuple) else part
    return {"text": text, "spans": spans}


@pytest.mark.parametrize("cut", ["\r\n", "\n\n", " Blvd. "])
def test_a_span_across_a_cut_is_learned_and_found_whole_and_a_list_stays_apart(tag, metrics, cut):
    def letters(names, opening):
        made = []
        for place, one, other in zip(PLACES[names], PEOPLE[names], PEOPLE[::-1], strict=False):
            address, people = (f"7 {place}{cut}North {place}", "ADDR"), [(one, "PER"), "\n", (other, "PER")]
            made.append(marked(opening, "Send it to ", address, ".\n\nAsk\n", *people))
        return made

    test = letters(slice(10, None), "It is so. " * 12)
    write("train.jsonl", [*letters(slice(10), "It is so. "), *({"text": row["text"]} for row in test)])
    write("test.jsonl", test)
    tag("train.jsonl --test test.jsonl --method supervised")
    assert metrics("run")["test"]["f1"] == metrics("run")["held_out"]["f1"] == 1
    found = softcount.load("run").predict_table([row["text"] for row in test])["spans"].to_pylist()
    assert list(map(bare, found)) == [row["spans"] for row in test]


def test_a_run_that_was_begun_under_other_rules_is_not_resumed(tag):
    tag(job := "--labelled train.jsonl --method supervised --learner hmm")
    manifest = json.loads(Path("run/run.json").read_text())
    Path("run/run.json").write_text(json.dumps(manifest | {"text_rules": manifest["text_rules"] - 1}))
    assert "--overwrite" in tag(job, status=2).err


def test_dev_rows_are_scored_on_trial_as_test_rows_are(tag, metrics):
    write("train.jsonl", [marked("saw ", ("Ann", "PER"), "\n", ("Lee", "PER"))] * 6)
    write("dev.jsonl", [marked("saw ", ("Ann\nLee", "PER")), marked("saw ", ("Ann", "PER"))])
    tag("--labelled train.jsonl --dev dev.jsonl")
    found = metrics("run")
    assert found["rounds"][0]["held_out_f1"] == found["dev"]["f1"] == pytest.approx(0.4)


def test_a_listed_name_with_a_sentence_end_in_it_is_found_in_a_long_row(tag):
    text = "It is so. " * 12 + "We read Hello! Today daily."
    write("raw.jsonl", [{"text": text}] * 3)
    Path("names.txt").write_text("Hello! Today\tORG\n")
    tag("raw.jsonl --dictionary names.txt")
    assert [span["text"] for span in softcount.load("run").predict_table([text])["spans"][0].as_py()] == [
        "Hello! Today"
    ]


def test_names_that_differ_in_a_digit_are_told_apart_and_no_raw_number_is_kept(tag, metrics):
    types = {"KB5034441": "FIX", "KB5034442": "BUG", "٣١": "FIX", "٣٢": "BUG"}
    known = [marked("see ", name, " now") for name in types.items()]
    write("train.jsonl", (known + [marked("pay ", (f"{amount}", "SUM"), " now") for amount in (120, 345)]) * 6)
    write("test.jsonl", [*known, marked("pay ", ("987", "SUM"), " now")])
    write("raw.jsonl", [{"text": "pay 4111 2222 3333 4444 or card4111222233334444 or call 555-0199 now"}] * 20)
    tag("raw.jsonl --labelled train.jsonl --test test.jsonl")
    assert metrics("run")["test"]["f1"] == 1
    stored = str(
        [pq.read_table(file).to_pydict() for file in Path("run").rglob("*.parquet") if "predictions" not in file.parts]
    )
    assert "card0000" in stored
    assert not any(number in stored for number in ("4111", "2222", "0199"))


def test_spans_that_do_not_fit_the_tokens_are_reported_by_row(tag, metrics):
    spans = ([[0, 2, "PER"]], [[4, 7, "LOC"], [0, 7, "PER"]], [[12, 17, "LOC"]])
    write("odd.jsonl", [{"id": at, "text": TEXT, "spans": one} for at, one in enumerate(spans)])
    tags, faults = read("odd.jsonl")
    assert tags == [[None, "O", "O", "O", "O"], ["B-PER", "I-PER", "O", "O", "O"], ["O", "O", "O", "O", "B-LOC"]]
    assert faults == [(1, "cuts a token"), (2, "overlaps another"), (3, "has spaces at an end")]
    said = tag("--labelled odd.jsonl --test odd.jsonl --tokeniser whitespace").out
    assert "A labelled span cuts a token, 2 times: row 1 ('An')" in said
    assert "`confidence` is not calibrated" in said
    assert metrics("run")["test"]["spans"] == 3
    assert metrics("run")["test"]["types"]["PER (cuts a token)"]["recall"] == 0


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([[0, 70, "PER"]], "goes beyond the text"),
        ([[3, 4, "PER"]], "holds no token"),
        ([[7, 0, "PER"]], "needs a start, and an end after it"),
        ([{"start": 0, "end": 7}], "has no label"),
        ([PERSON | {"text": "nn Lee'"}], "holds 'Ann Lee', but its `text` is"),
        ("PER", "is no list of spans"),
    ],
)
def test_a_bad_span_is_refused_with_its_row(spans, message):
    write("bad.jsonl", [{"text": TEXT, "spans": []}, {"text": TEXT, "spans": spans}])
    with pytest.raises(InputError, match=f"bad.jsonl, row 2.*{message}"):
        read("bad.jsonl")


@pytest.mark.parametrize(
    "method", ["supervised --learner maxent", "baum-welch --rounds 1", "stacking --features vectors"]
)
def test_other_methods_give_spans_and_the_users_own_scheme(tag, metrics, method):
    two = "we O\nsaw O\nNew B-LOC\nYork E-LOC\n{0}\nAnn S-PER\nleft O\n{0}\n"
    Path("train.conll").write_text("".join(two.format(ending) for ending in ("", "then O\n", "today O\n")))
    write("raw.jsonl", [{"text": "we saw  New York"}, {"text": "Ann left"}])
    tag(f"raw.jsonl --labelled train.conll --test train.conll --conllu --method {method}")
    predicted = pq.read_table("run/predictions").to_pydict()
    assert predicted["tags"] == [["O", "O", "B-LOC", "E-LOC"], ["S-PER", "O"]]
    assert bare(predicted["spans"][0]) == [{"start": 8, "end": 16, "label": "LOC"}]
    assert (metrics("run")["scheme"], metrics("run")["test"]["f1"], metrics("run")["calibrated"]) == ("BIOES", 1, True)
    assert metrics("run")["held_out"]["spans"] == 2
    assert "E-LOC" in Path("run/predictions.conllu").read_text()


def test_a_dictionary_alone_is_a_start_and_finds_names_that_it_does_not_list(tag, metrics):
    Path("names.tsv").write_text("".join(f"{name}\t{label}\n" for label in NAMES for name in NAMES[label][:12]))
    write("raw.jsonl", [{"text": row["text"]} for row in rows(100, 3, frames=FRAMES[:2])])
    write("test.jsonl", rows(40, 2, slice(12, None), FRAMES[:2]))
    assert "from a dictionary" in tag("raw.jsonl --dictionary names.tsv --test test.jsonl").out
    assert metrics("run")["test"]["f1"] > 0.8


def test_a_dictionary_beside_sentences_tells_the_type_of_new_names(tag, metrics):
    Path("names.csv").write_text(
        "name,label\n" + "".join(f"{name},{label}\n" for label in NAMES for name in NAMES[label])
    )
    write("test.jsonl", rows(40, 2, frames=FRAMES[2:]))
    tag("--labelled train.jsonl --dictionary names.csv --dev test.jsonl")
    assert metrics("run")["dev"]["f1"] > 0.95 > metrics("run")["dev"]["baseline_f1"]
    assert softcount.load("run").score("test.jsonl") == metrics("run")["dev"]["f1"]


@pytest.mark.parametrize("option", ["--features", "--teacher"])
def test_an_encoder_knows_unseen_names_and_its_student_needs_no_encoder(tag, metrics, tmp_path, option):
    write_encoder(
        tmp_path / "encoder", {"[UNK]": [0, 0]} | dict.fromkeys(PEOPLE, (1, 0)) | dict.fromkeys(PLACES, (0, 1))
    )
    write("train.jsonl", rows(16, 1, slice(10)))
    write("raw.jsonl", [{"text": row["text"]} for row in rows(20, 3, slice(10))])
    write("test.jsonl", rows(40, 2, slice(10, None), FRAMES[2:]))
    tag(f"raw.jsonl --labelled train.jsonl --dev test.jsonl {option} embedding:encoder")
    dev = metrics("run")["dev"]
    assert dev["f1"] > 0.9 > 0.6 > dev["baseline_f1"]
    assert f"embedding:{tmp_path}" in Path("run/job.toml").read_text()
    if option == "--teacher":
        assert dev["teacher_f1"] > 0.95
        shutil.rmtree("encoder")
    assert softcount.load("run").score("test.jsonl") == dev["f1"]


def test_a_teacher_without_dev_rows_is_tried_on_parts_and_then_trained_on_every_sentence(tag, metrics, tmp_path):
    write_encoder(
        tmp_path / "encoder", {"[UNK]": [0, 0]} | dict.fromkeys(PEOPLE, (1, 0)) | dict.fromkeys(PLACES, (0, 1))
    )
    write("train.jsonl", rows(16, 1, slice(10)))
    write("raw.jsonl", [{"text": row["text"]} for row in rows(20, 3, slice(10))])
    write("test.jsonl", rows(40, 2, slice(10, None), FRAMES[2:]))
    tag("raw.jsonl --labelled train.jsonl --test test.jsonl --teacher embedding:encoder")
    assert {"teacher", "student"} <= {one["step"] for one in metrics("run")["rounds"]}
    assert metrics("run")["test"]["teacher_f1"] > 0.9 > 0.6 > metrics("run")["test"]["baseline_f1"]


def test_the_estimator_takes_spans_as_y(one_worker):
    given = rows(12, 1, frames=FRAMES[:2])
    texts, spans = [row["text"] for row in given], [[tuple(row["spans"][0].values())] for row in given]
    with Client(one_worker):
        tagger = softcount.Tagger(method="supervised").fit([*texts, "no names", "raw"], [*spans, [], None])
    assert (tagger.metrics_["tagged_sentences"], tagger.metrics_["raw_tokens"]) == (13, 1)
    assert tagger.score(texts, [row["spans"] for row in given]) == 1
    both = pa.table({"tokens": [["We", "flew", "to", PLACES[0]]], "text": [f"We  flew to\t{PLACES[0]}"]})
    assert bare(tagger.predict_table(both)["spans"][0].as_py()) == [{"start": 12, "end": 17, "label": "LOC"}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("raw.jsonl --dictionary bad.tsv", "bad.tsv, line 2: a line needs a name, a tab and a type"),
        ("raw.jsonl --dictionary absent.tsv", "No name of"),
        ("--labelled pos.conll --dictionary absent.tsv", "marks no entities"),
        ("--labelled pos.conll train.jsonl", "row 2: this row has spans, but others have tags"),
        ("--labelled train.jsonl --test pos.conll", "has other tags (NN, VB)"),
        ("--labelled train.jsonl --teacher runs/earlier", "is embedding:MODEL"),
        ("--labelled train.jsonl --features vector", "cannot be 'vector'"),
        ("--labelled train.jsonl --features embedding:x --method stacking", "needs --method auto or supervised"),
    ],
)
def test_bad_jobs_are_refused(tag, arguments, message):
    Path("bad.tsv").write_text("Ann\tPER\nNew York\n")
    Path("absent.tsv").write_text("Nowhere Land\tLOC\n")
    Path("pos.conll").write_text("dogs NN\nbark VB\n")
    assert message in " ".join(tag(arguments, status=2).err.split())


def test_check_rows_alone_judge_a_tagger_that_never_saw_them(tag, metrics):
    """Each has a name of its own, with nothing to tell its type. A tagger that had learned it would be right."""
    names = [(name, label) for label, own in NAMES.items() for name in own[:6]]
    spans = [[{"start": 4, "end": 4 + len(name), "label": label}] for name, label in names]
    write(
        "checked.jsonl", [{"text": f"Ask {name}!", "spans": own} for (name, _), own in zip(names, spans, strict=True)]
    )
    write("train.jsonl", [row | {"how_chosen": "unsure #1"} for row in rows(40, 1, slice(6, None), FRAMES[:2])])
    said = tag("--labelled train.jsonl --checked checked.jsonl").out
    scores = metrics("run")["cross_validation"]
    assert (scores["rows"], scores["spans"], scores["classes"]["LOC"]["rows"]) == (12, 12, 6)
    assert scores["f1_interval"][0] <= scores["f1"] < 0.8
    assert "on 12 spans of 12 check rows (95% interval" in said
