"""Whatever shape a file gives its answers, they come to the same labelled rows."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest

from softcount.corpus.columns.column import Text
from softcount.corpus.columns.provenance import DENIED
from softcount.engine.here import Here
from softcount.errors import InputError
from softcount.jobs.sources import files
from softcount.jobs.workspace import Workspace
from softcount.labels.files import read_label_files
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place
from softcount.verbs.classify.multi_label.encoding import label_set_column
from softcount.verbs.classify.spec import Spec
from softcount.verbs.shared.labelling import label_rules

INPUTS = {"text": Text(("text",), "--text-column")}
CORPUS = pa.table({"id": [7, 8, 9], "text": ["goal", "soup", "vote"]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, content):
    """A string's rows are parted by slashes. A list holds the records of JSON Lines."""
    is_text = isinstance(content, str)
    Path(name).write_text(content.replace(" / ", "\n") if is_text else "\n".join(map(json.dumps, content)))
    return name


def read(*contents, names=None, corpus=CORPUS, option="labelled", **options):
    names = names or [
        written(f"{at}.{'csv' if isinstance(one, str) else 'jsonl'}", one) for at, one in enumerate(contents)
    ]
    job = Spec(**options)
    sources = {"data": corpus, "labelled": files(names), option: files(names)}
    workspace = Workspace(job, sources, Here(), Checkpoints(), Place.at("scratch"))
    rules = label_rules(job, workspace)
    rules = replace(rules, label=label_set_column(job)) if job.multi_label else rules
    columns = {"labelled": rules.learned(INPUTS), "test": rules.scored(INPUTS)}
    return read_label_files(workspace, workspace.corpus(INPUTS), columns, rules, ())


def rows(*contents, **options):
    table = read(*contents, **options).labelled.rows
    return list(zip(table["text"].to_pylist(), table["label"].to_pylist(), strict=True))


@pytest.mark.parametrize(
    ("contents", "expected", "replaced"),
    [
        (["text,label / a,x / b,y", "text,label / a ,y"], [("a ", "y"), ("b", "y")], 1),
        (["text,label / a,x / b,y / a,y"], [("a", "y"), ("b", "y")], 1),
        (["text,label / a,x / a,x"], [("a", "x"), ("a", "x")], 0),
        (["text,label / a,x", "text,label / a,"], [("a", "x")], 0),
        (["id,text,label / 1,a,x / 2,a,y"], [("a", "x"), ("a", "y")], 0),
        (["id,text,label / 1,a,x", "text,label / a,y"], [("a", "y")], 1),
        (["id,text,label / 1,teh late goal,x", "ID,text,label / 1.0,the late goal,y"], [("the late goal", "y")], 1),
        (["id,text,label / 0,goal,x", "id,text,label / 0,soup,y"], [("goal", "x"), ("soup", "y")], 0),
        (
            ["id,text,label / 1,the late goal,x / 1,the late goals,y"],
            [("the late goal", "x"), ("the late goals", "y")],
            0,
        ),
        (
            ["id,text,label / 1,call Ann Lee about my card,x", "id,text,label / 1,call [NAME] about my card,y"],
            [("call [NAME] about my card", "y")],
            1,
        ),
        (["id,text,label / 1,-a,x / 2,да,x", "id,text,label / 1,#NAME?,y / 2,??,y"], [("-a", "y"), ("да", "y")], 2),
        (["id,text,label / 007,a,x / 0x,b,x", "id,text,label / 7,a,y"], [("a", "y"), ("b", "x")], 1),
        (["id,text,label / 1234567890123456789,a,x", "id,text,label / 1.23457E+18,a,y"], [("a", "y")], 1),
        (["id,text,label / 1234567890123456789,a,x", "id;text;label / 1,23457E+18;a;y"], [("a", "y")], 1),
        (
            ["id,text,label / 1234567890123456789,a,x", "id,text,label / 1234567890123456790,a,y"],
            [("a", "x"), ("a", "y")],
            0,
        ),
        (
            ["text,_session_id,label / a,2023-07-25_14-50-21,x / b,,x / a,2023-07-26_09-00-00,y"],
            [("a", "y"), ("b", "x")],
            1,
        ),
        ([[{"text": "a", "label": [{"label": "x", "value": 0.0}, {"label": "y", "value": 1.0}]}]], [("a", "y")], 0),
        (["text,source,label / a,p,x / a,q,y / a,r,y / a,Q,x"], [("a", "x")], 1),
        (["text,source,label / a,p,x / a,q,x", "text,label / a,y"], [("a", "y")], 2),
        (["text,label / a,y", "text,source,label / a,p,x / a,q,x"], [("a", "x")], 0),
        (["id,source,label / 8,p,x / 7,p,y / 8,q,x / 99,q,x"], [("soup", "x"), ("goal", "y")], 0),
        (["id,text,label / 1,a,x", "id,label / 1,y"], [("a", "y")], 1),
        (["text,label,Answer / a,x,accept / b,x,Reject / c,x,ignore"], [("a", "x"), ("b", "not x")], 0),
        (["text,label,answer / a,x,accept / b,y,accept / a,x,reject / b,x,reject"], [("a", None), ("b", "y")], 1),
        (["text,x,y / a,1,0 / b,FALSE,TRUE / c,,"], [("a", "x"), ("b", "y")], 0),
        ([[{"text": "a", "label": {"x": 0.0, "y": 1.0}}]], [("a", "y")], 0),
        (
            ['text,label / a,"[{""rating"": 4}]" / b,"[{""taxonomy"": [[""p""], [""p"", ""q""]]}]"'],
            [("a", "4"), ("b", "p > q")],
            0,
        ),
    ],
)
def test_classes(contents, expected, replaced):
    assert rows(*contents) == expected
    assert read(*contents).labelled.answers.replaced == replaced


@pytest.mark.parametrize(
    ("contents", "labels", "denied"),
    [
        (["text,label / a,x#y / b,x / c,C##x"], [["x", "y"], ["x"], ["C#", "x"]], [None] * 3),
        (
            ['annotation_id,text,label / 1,a,"x, y" / 2,b,"{""choices"": [""x"", ""z""]}" / 3,c, / ,d,'],
            [["x, y"], ["x", "z"], []],
            [None] * 3,
        ),
        (
            [[{"text": "a", "label": {"x": 1.0, "y": 0.0}}, {"text": "b", "label": {"y": True}}]],
            [["x"], ["y"]],
            [["y"], []],
        ),
        (["text,x,y / a,1,0 / b,,1"], [["x"], ["y"]], [["y"], []]),
        (["text,x,y / a,x, / b,x,x"], [["x"], ["x", "y"]], [None] * 2),
        (["text,label,answer / a,x,accept / a,y,reject / b,z,reject"], [["x"], []], [["y"], ["z"]]),
        (["text,label,answer / a,x,accept / b,x,accept / a,y,accept"], [["x", "y"], ["x"]], [None] * 2),
        (["id,text,label / 1,a,x / 1,a,y / 2,b,y", "id,text,label / 2,b,z"], [["x", "y"], ["z"]], [None] * 2),
        (['text,label / a,"x,y" / a,z'], [["z"]], [None]),
        (['text,label / a,"x,y"', "text,label,answer / a,z,accept"], [["x", "y", "z"]], [None]),
        (['text,label / a,"x,y"', "text,label,answer / a,y,reject"], [["x"]], [None]),
        (['text,source,label / a,p,"x,y" / a,q,x / a,r,"x,z"'], [["x"]], [None]),
        (["text,source,label / a,p,x", "text,source,label / a,q,[]", "text,source,label / a,r,[]"], [["x"]], [None]),
        (["text,label / a,x / b,y", "text,label / a,[]"], [[], ["y"]], [None] * 2),
        (["text,label / a,x / b,[]", "text,label / a,[] / b,y"], [["x"], ["y"]], [None] * 2),
    ],
)
def test_sets_of_labels(contents, labels, denied):
    found = read(*contents, multi_label=True).labelled.rows
    assert (found["label"].to_pylist(), found[DENIED].to_pylist()) == (labels, denied)


def test_files_of_like_texts_that_each_number_their_rows_lose_none():
    def batch(numbers):
        return [
            {"id": at, "text": f"Dear team, where is order {one**3}?", "label": "x"} for at, one in enumerate(numbers)
        ]

    first = batch(range(100, 130))
    fix = {"id": 3, "text": first[3]["text"].replace("team", "all"), "label": "y"}
    found = rows(first, batch(range(300, 330)), [fix])
    assert (len(found), found[3]) == (60, (fix["text"], "y"))


WHOLE, MASKED = "call Ann Lee about my lost card today", "call [NAME] about my lost card today"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (["call Ann Lee about m"], WHOLE),
        (["call Ann Lee about my..."], WHOLE),
        (["call Ann Lee about my …", "call Ann Lee about my lost"], WHOLE),
        ([""], WHOLE),
        ([MASKED, "call [NAME] about my lost"], MASKED),
        (["call Ann Lee about m", MASKED], MASKED),
    ],
)
def test_a_later_answer_with_part_of_the_text_leaves_the_whole(later, expected):
    corrections = [f"id,text,label / 1,{text},y" for text in later]
    assert rows(f"id,text,label / 1,{WHOLE},x", *corrections) == [(expected, "y")]


def test_an_id_alone_does_not_bring_back_what_an_earlier_file_masked():
    files = [f"id,text,label / 1,{text},x" for text in (WHOLE, MASKED)]
    assert rows(*files, "id,label / 1,y") == [(MASKED, "y")]


def test_votes_need_their_text_only_once():
    assert rows("id,text,source,label / 1,goal,p,x / 1,,q,y / 1,,r,y") == [("goal", "y")]


@pytest.mark.parametrize("text", ["???", ""])
def test_a_row_without_words_corrects_nothing_if_its_file_numbers_its_own_rows(text):
    found = rows("id,text,label / 0,goal,x / 1,match,x / 2,team,x", f"id,text,label / 0,soup,y / 1,{text},y / 2,salt,y")
    assert found[:3] == [("goal", "x"), ("match", "x"), ("team", "x")]


def test_a_blank_correction_is_said_to_leave_the_label():
    notes = read("id,text,label / 1,a,x / 2,b,", "id,text,label / 1,a,").notes
    assert "1 of those keep the label" in notes[-1]
    assert "keep the label" not in " ".join(read("id,text,label / 1,a,x / 2,b,").notes)


def test_each_rule_adds_its_label_to_a_set():
    votes = [{"text": text, "source": rule, "label": rule} for text in "abcde" for rule in "xyz"]
    assert rows(votes, multi_label=True) == [(text, ["x", "y", "z"]) for text in "abcde"]


def test_a_correction_leaves_a_check_row_one():
    found = read("text,label,how_chosen / a,x,check / b,x,", "text,source,label / a,p,y").labelled.rows
    assert found.select(["label", "chosen"]).to_pydict() == {"label": ["y", "x"], "chosen": ["check", None]}


def test_doccanos_files_are_its_annotators_and_a_part_of_one_corrects_it():
    def export(*labels):
        return [{"id": at, "text": "ab"[at], "label": [one], "Comments": []} for at, one in enumerate(labels)]

    names = [
        written(f"{name}.jsonl", export(*labels)) for name, labels in {"ann": "xx", "bo": "xy", "cy": "yy"}.items()
    ]
    with zipfile.ZipFile("export.zip", "w") as archive:
        for name in names:
            archive.write(name)
    for given in (names, ["export.zip"]):
        assert read(names=given).labelled.answers.names == ("ann", "bo", "cy")
        assert rows(names=given) == [("a", "x"), ("b", "y")]
    assert rows(names=["export.zip", written("fixes.jsonl", export("z"))]) == [("a", "z"), ("b", "y")]


def test_label_studios_annotations_are_votes_and_its_ground_truth_settles_them():
    def annotation(by, choice, **flags):
        return {"completed_by": by, "result": [{"from_name": "topic", "value": {"choices": [choice]}}], **flags}

    votes = [annotation(1, "x"), annotation({"email": "bo"}, "x")]
    last = [annotation(3, "y"), annotation(3, "y", ground_truth=True)]
    tasks = [{"id": at, "data": {"text": "a"}, "annotations": [last[at], *votes]} for at in (0, 1)]
    assert rows(tasks) == [("a", "x"), ("a", "y")]
    assert read(tasks).labelled.answers.names == ("3", "1", "bo")


def test_label_studios_csv_lists_the_newest_annotation_first():
    assert rows("annotation_id,annotator,id,text,label / 10,1,0,a,new / 9,1,0,a,old / 3,1,1,b,x") == [
        ("a", "new"),
        ("b", "x"),
    ]


def test_test_rows_count_as_they_come_unless_they_are_votes():
    assert len(read("text,label / a,x / a,y", option="test").tables["test"]) == 2
    assert read("text,source,label / a,p,x / a,q,x / a,r,y", option="test").tables["test"]["label"].to_pylist() == ["x"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,sentence,label / 7,a,x", {}, "no column 'text'"),
        ("id,label / 1,x", {}, "no row of DATA has any of its ids"),
        ("id,label / 0,x", {"corpus": CORPUS.drop_columns("id")}, "no row of DATA has any of its ids"),
        ("id,label / 7,x", {"corpus": pa.concat_tables([CORPUS] * 2)}, "several rows of DATA have the id '7'"),
        ("text,label,how_chosen / a,x,unsure #1", {"option": "test"}, "a score on it would be false"),
        ("text,topic,x / a,sport,1", {}, "no column 'label'"),
        ("text,x,y / a,1,2", {"label_column": "x,y"}, "row 1, column 'y': '2' is neither"),
        ("text,worker,label / a,p,x", {"source_column": "wroker"}, "Check --source-column"),
        ("text,label / a,issue#1", {"multi_label": True}, "If '#' parts them"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_an_id_alone_is_refused_if_the_corpus_and_another_file_give_it_to_different_texts():
    assert rows("id,text,label / 7,Goal,x", "id,label / 7,y") == [("Goal", "y")]
    with pytest.raises(InputError, match="one text in DATA and of another"):
        read("id,text,label / 7,paint,x", "id,label / 7,y")


def test_doccanos_fasttext_is_unquoted_and_loses_its_comments():
    Path("all.txt").write_text('__label__x plain __comment__hm\n"__label__y say ""hi"",\nthen go "\n" none, yet "\n')
    assert rows(names=["all.txt"]) == [("plain", "x"), ('say "hi",\nthen go', "y")]
