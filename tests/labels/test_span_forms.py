"""Tags and spans, however they are written, come to the same spans of characters."""

import json
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from softcount.corpus.corpus import read_rows
from softcount.corpus.formats.tables import delimited
from softcount.errors import InputError
from softcount.features.structured.affixes import Affixes
from softcount.jobs.sources import files
from softcount.labels.files import read_answers
from softcount.labels.tags import columns
from softcount.labels.tags.annotations import fine_tokeniser, with_affixes
from softcount.labels.tags.gold import annotated, as_entities, notation_of
from softcount.labels.tags.scheme import Scheme

WORDS = ["we", "met", "Ann", "May", "Lee", "in", "Rome", "one", "fine", "day"]
BIO = ["O", "O", "B-PER", "I-PER", "I-PER", "O", "B-LOC", "O", "O", "O"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="rows.jsonl"):
    """The tokeniser, the scheme and the sentences."""
    if content is not None:
        Path(name).write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
    rows = read_answers(partial(read_rows, files([name])), {**columns.sentence_column(), **columns.tag_column()}, name)
    tokeniser = with_affixes(fine_tokeniser(columns.original_texts(rows)), *columns.answers_of(rows, "spans"), name)
    given = annotated(rows, name, tokeniser, scored=False, notation=notation_of(rows))
    scheme = Scheme.of(given.tags, given.tokens.sequences.offsets, notation_of(rows))
    return tokeniser, scheme, scheme and as_entities(given, scheme).tagged


def spans(content, name="rows.jsonl"):
    _, scheme, tagged = read(content, name)
    words, found = tagged.tokens.running.to_pylist(), tagged.spans
    return [
        (" ".join(words[a:b]), scheme.types[c]) for a, b, c in zip(found.starts, found.stops, found.types, strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "person", "place"),
    [
        ("IO", "PER PER PER", "LOC"),
        ("IOE2", "I-PER I-PER E-PER", "E-LOC"),
        ("BIOES", "B-PER M-PER E-PER", "S-LOC"),
        ("BIOES", "B-PER M-PER E-PER", "W-LOC"),
        ("BIO", "B_PER I_PER I_PER", "B_LOC"),
        ("BIO", "PER-B PER-I PER-I", "LOC-B"),
        ("BIO", "b-PER i-PER i-PER", "b-LOC"),
    ],
)
def test_a_scheme_is_read_and_written_back(name, person, place):
    tags = f"O O {person} O {place} O O O".split()
    _, scheme, tagged = read([{"tokens": WORDS, "tags": tags}])
    assert (scheme.name, spans(None)) == (name, [("Ann May Lee", "PER"), ("Rome", "LOC")])
    assert scheme.spelt(tagged.spans, tagged.tokens.sequences.offsets).to_pylist() == tags


def test_parts_of_speech_with_an_o_among_them_mark_no_entities():
    assert read([{"tokens": WORDS[:4], "tags": ["O", "V", "N", "N"]}])[1] is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'tokens,tags\n"{WORDS}","{BIO}"\n'),
        ("a.csv", "sentence_id,words,labels\n" + "".join(f"0,{w},{t}\n" for w, t in zip(WORDS, BIO, strict=True))),
        ("a.conll", "-DOCSTART- -X- O\n" + "".join(f"{w} -X- _ {t}\n" for w, t in zip(WORDS, BIO, strict=True))),
        ("a.json", json.dumps([{"tokenized_text": WORDS, "ner": [[2, 4, "PER"], [6, 6, "LOC"]]}])),
    ],
)
def test_other_shapes(name, content):
    assert spans(content.replace("LOC", "Big City"), name) == [("Ann May Lee", "PER"), ("Rome", "Big City")]


def test_a_sentence_goes_on_over_empty_cells_and_from_one_batch_to_the_next(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 7)
    lines = [f"{f'Sentence: {n}' * (at == 0)},{WORDS[at]},{BIO[at]}\n" for n in range(3) for at in range(len(WORDS))]
    assert read("Sentence #,Word,Tag\n" + "".join(lines), "a.csv")[2].tokens.sequences.lengths.tolist() == [10] * 3


def test_hugging_faces_numbers_get_their_names():
    names = list(dict.fromkeys(BIO))
    features = {"ner_tags": {"_type": "List", "feature": {"_type": "ClassLabel", "names": names}}}
    table = pa.table({"tokens": [WORDS], "ner_tags": [list(map(names.index, BIO))]})
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), "a.pq")
    assert spans(None, "a.pq") == [("Ann May Lee", "PER"), ("Rome", "LOC")]


@pytest.mark.parametrize("start", [3, 5])
def test_offsets_may_count_characters_or_utf_16_units(start):
    assert spans([{"text": "🎉🎉 Ann Lee left", "label": [[start, start + 7, "PER"]]}]) == [("Ann Lee", "PER")]


def test_an_annotation_with_no_spans_is_a_sentence_in_label_studios_short_export():
    marked = {"text": "Ann", "label": [{"start": 0, "end": 3, "labels": ["PER"]}], "annotation_id": 1}
    assert len(read([marked, {"text": "so", "annotation_id": 2}, {"text": "hm", "annotation_id": None}])[2]) == 2


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([[(0, 7)], [(0, 7)], [(0, 12)]], ["Ann Lee"]),
        ([[(0, 7), (8, 12)], [(0, 7)], []], ["Ann Lee"]),
        ([[(0, 3)], [(0, 12)], [(0, 7)]], ["Ann Lee"]),
    ],
)
def test_spans_go_by_majority(answers, expected):
    votes = [
        {"text": "Ann Lee left", "source": at, "spans": [[*ends, "PER"] for ends in marked]}
        for at, marked in enumerate(answers)
    ]
    assert [text for text, _ in spans(votes)] == expected


def test_affixes_that_spans_leave_out_are_cut_from_other_words_too():
    rows = [{"text": "서울에서 왔다", "spans": [[0, 2, "LOC"]]}, {"text": "ذهب لمصر", "spans": [[5, 8, "LOC"]]}]
    assert spans(rows) == [("서울", "LOC"), ("مصر", "LOC")]
    assert read(rows)[0].tokenise(pa.array(["부산에서 لقطر"], pa.large_string())).running.to_pylist() == [
        "부산",
        "에서",
        "ل",
        "قطر",
    ]


def test_one_slip_cuts_only_its_own_word():
    whole = ["Paris", "Rome", "Oslo", "Cork", "Lyon"]
    affixes = Affixes.learned([], [("Danes", 4), *((word, len(word)) for word in whole)])
    assert affixes.parted(["Danes", "Paris", "cats"]) == ["Dane", "s", "Paris", "cats"]


def test_ends_that_are_one_short_are_refused():
    rows = [{"text": f"{name} left", "spans": [[0, len(name) - 1, "PER"]]} for name in ("Ann", "Bob", "Cleo", "Dov")]
    with pytest.raises(InputError, match="4 of the 4 spans are one character short"):
        read(rows)
