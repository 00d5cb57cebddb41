import contextlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tiny_encoder import write_encoder
from toy_trees import WORDS, conllu, is_tree, random_heads, trees

import softcount
from softcount.cli import run

JOB = "raw.txt --labelled train.conllu --test test.conllu --conllu --clusters 5"
AWKWARD = (
    "# newdoc\n# sent_id = 1\n"
    "1-2\tthe{noun}\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tthe\tthe\t{}\tDT\tA=B\t{}\t{}\t2:det\t_\n"
    "2\t{noun}\t_\t{}\t_\t_\t{}\t{}\t_\t_\n"
    "2.1\tgone\t_\tVERB\t_\t_\t_\t_\t0:root\t_\n"
    "3\twill\t_\t{}\t_\t_\t{}\t{}\t_\t_\n"
    "4\t{verb}\t_\t{}\t_\t_\t{}\t{}\t_\tSpaceAfter=No\n"
    "5\t.\t_\t{}\t_\t_\t{}\t{}\t_\t_\n\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, one_worker):
    """The inputs, and in `run` what `auto` makes of them."""
    folder = tmp_path_factory.mktemp("parse")
    (folder / "train.conllu").write_text(conllu(trees(24, 1)))
    (folder / "test.conllu").write_text(conllu(trees(200, 2)))
    lines = [" ".join(row["tokens"][:-1]) + "." for row in trees(1000, 3)]
    (folder / "raw.txt").write_text("\n".join([*lines, "", " ".join(lines[:100]), "the " * 450, ""]))
    with contextlib.chdir(folder):
        assert run(["parse", *JOB.split(), "--out", "run", "--scheduler", one_worker]) == 0
    return folder


@pytest.fixture
def here(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def parser(folder):
    return softcount.load(folder / "run")


def test_auto_gains_from_the_raw_text_and_keeps_only_steps_that_gain(folder, metrics):
    found = metrics(folder / "run")
    assert found["test"]["las"] > 0.97 > 0.9 > found["test"]["baseline_las"]
    assert found["test"]["gain_interval"][0] > 0
    first, second, third = steps = found["rounds"]
    assert [step["step"] for step in steps] == ["supervised", "word representations", "tri-training"]
    assert second["kept"]
    assert third["kept"] == (third["held_out_las"] > second["held_out_las"])
    assert third["agreed_trees"] > 100
    assert found["held_out"]["baseline_las"] == pytest.approx(first["held_out_las"])
    report = (folder / "run/report.html").read_text()
    assert "The raw text helped" in report
    assert report.count('aria-label="A test sentence') == 3
    assert ">nsubj</td>" in report


def test_every_row_gets_one_tree_and_long_ones_are_counted(folder, metrics):
    predicted = pq.read_table(folder / "run/predictions")
    assert predicted.column_names == ["id", "tokens", "tags", "heads", "relations"]
    *usual, empty, document, endless = predicted.drop_columns("id").to_pylist()
    assert np.mean([ours == true for ours, true in zip(usual, trees(1000, 3), strict=True)]) > 0.95
    assert empty == {"tokens": [], "tags": [], "heads": [], "relations": []}
    for row in (*usual, document, endless):
        assert is_tree(row["heads"])
        assert [relation == "root" for relation in row["relations"]] == [head == 0 for head in row["heads"]]
    assert endless["relations"].count("dep") == 2
    assert metrics(folder / "run")["long_sentences"] == 2


def test_predict_and_evaluate_repeat_the_run(here, command, metrics, one_worker):
    said = command("predict", "run", "raw.txt", "--conllu", "--out", "again", "--scheduler", one_worker).out
    assert "Parsed 2 of the rows in pieces" in said
    assert Path("again/predictions.conllu").read_text() == Path("run/predictions.conllu").read_text()
    assert json.loads(command("evaluate", "run", "run/predictions.conllu").out)["las"] == 1
    assert json.loads(command("evaluate", "run", "test.conllu").out).items() <= metrics("run")["test"].items()


def test_all_but_the_tags_and_the_tree_survives_a_round_trip(here, command, one_worker):
    words = {"noun": WORDS["NOUN"][0], "verb": WORDS["VERB"][0]}
    Path("in.conllu").write_text(AWKWARD.format(*["X", 9, "wrong"] * 5, **words))
    command("predict", "run", "in.conllu", "--conllu", "--out", "out", "--scheduler", one_worker)
    parsed = "DET 2 det NOUN 4 nsubj AUX 4 aux VERB 0 root PUNCT 4 punct"
    assert Path("out/predictions.conllu").read_text() == AWKWARD.format(*parsed.split(), **words)


def test_evaluate_agrees_with_the_conll_2018_script(here, command, one_worker):
    script = pytest.importorskip("udtools.udeval")
    random, rows = np.random.default_rng(0), trees(100, 4)
    for row in rows[::2]:
        row["heads"] = random_heads(len(row["heads"]), random)
    for row in rows[::3]:
        row["relations"] = random.choice(["det:poss", "nsubj", "nsubj:pass", "punct", "new"], len(row["heads"]))
    tree = "DET 2 det NOUN 0 root AUX 4 aux:pass X 2 acl PUNCT 4 punct"
    Path("gold.conllu").write_text(conllu(rows) + AWKWARD.format(*tree.split(), noun="x", verb="y"))
    command("predict", "run", "gold.conllu", "--conllu", "--out", "out", "--scheduler", one_worker)
    theirs = script.evaluate(*map(script.load_conllu_file, ("gold.conllu", "out/predictions.conllu")))
    ours = json.loads(command("evaluate", "run", "gold.conllu").out)
    assert 0.2 < ours["las"] < ours["uas"] < 0.9
    expected = [theirs[name].f1 for name in ("UAS", "LAS", "UPOS")]
    assert [ours["uas"], ours["las"], ours["tag_accuracy"]] == pytest.approx(expected)


def test_each_relation_is_scored_with_its_head_and_without_its_subtype(parser):
    [tree] = parser.predict(f"the {WORDS['NOUN'][0]} will {WORDS['VERB'][0]}.")
    gold = {"heads": [4, 4, 4, 0, 4], "relations": ["det", "nsubj:pass", "cop", "root", "punct"]}
    scores = parser.evaluate([tree["tokens"]], [gold])
    assert (scores["uas"], scores["las"], scores["tag_accuracy"]) == (0.8, 0.6, None)
    f1 = {name: one["f1"] for name, one in scores["relations"].items()}
    assert f1 == {"det": 0, "nsubj": 1, "cop": 0, "aux": 0, "root": 1, "punct": 1}


def test_a_sentence_gets_the_same_tree_alone_as_tokens_and_after_pickling(parser, monkeypatch):
    tokens = [row["tokens"] for row in trees(20, 5)]
    expected = parser.predict(tokens)
    assert [parser.predict(" ".join(row))[0] for row in tokens[:3]] == expected[:3]
    monkeypatch.setattr("softcount.methods.parsing.parser.BLOCK_TOKENS", 30)
    assert pickle.loads(pickle.dumps(parser)).predict(tokens) == expected
    assert parser.predict([]) == []


def test_it_learns_from_y_with_an_encoder_that_it_can_carry(tmp_path, one_worker, monkeypatch):
    monkeypatch.setenv("SOFTCOUNT_CACHE", str(tmp_path / "cache"))
    vectors = {str(word): np.eye(5)[at] for at, words in enumerate(WORDS.values()) for word in words}
    encoder = write_encoder(tmp_path / "encoder", vectors)
    given, test = trees(12, 1), pa.Table.from_pylist(trees(100, 2))
    parser = softcount.Parser(method="supervised", features=f"embedding:{encoder}", scheduler=one_worker)
    parser.fit([row["tokens"] for row in given] + [["the"]], [*given, None], test=test)
    assert (parser.metrics_["trees"], parser.metrics_["raw_tokens"]) == (12, 1)
    assert parser.summary_.answer.startswith("The encoder helped")
    parser.save(tmp_path / "saved", with_encoder=True)
    shutil.rmtree(encoder)
    assert softcount.load(tmp_path / "saved").score(test) == parser.metrics_["test"]["las"]


def test_one_tree_is_enough_and_needs_no_raw_text(one_worker):
    given = pa.Table.from_pylist(trees(1, 0))
    parser = softcount.Parser(scheduler=one_worker).fit(labelled=given)
    assert "nothing says how good it is" in parser.summary_.answer
    assert parser.score(given) == 1


def test_workers_and_resuming_change_nothing(here, command, contents, metrics, three_workers, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    job = ["parse", *JOB.split(), "--scheduler", three_workers, "--out", "resumed"]
    with monkeypatch.context() as patch:
        patch.setattr("softcount.methods.parsing.tri_training._agreed", interrupt)
        command(*job, status=130)
    monkeypatch.setattr("softcount.methods.tagging.discriminative.CrfTraining.learn", None)  # Every tagger is kept.
    assert "The raw text helped" in command(*job).out
    assert contents("resumed") == contents("run")
    assert metrics("resumed") == metrics("run")


def test_a_dry_run_writes_nothing(here, command, one_worker):
    assert (
        "Memory estimate" in command("parse", *JOB.split(), "--scheduler", one_worker, "--out", "dry", "--dry-run").out
    )
    assert not Path("dry").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("raw.txt", "has no trees. Name a treebank with --labelled"),
        ("raw.txt --labelled raw.txt", "has no column 'heads'"),
        ("--labelled unparsed.conllu", "unparsed.conllu has no trees"),
        ("--labelled train.conllu --test unparsed.conllu", "unparsed.conllu has no trees"),
        ("--labelled cycle.conllu", "cycle.conllu, line 2: "),
        ("--labelled train.conllu --tag-column xpos", "has no tags in the column 'xpos'"),
        ("--labelled train.conllu --features clusters", "learned from raw text"),
        ("--labelled train.conllu --method supervised --pool 5", "has no use for --pool"),
    ],
)
def test_bad_jobs_are_refused(arguments, message, here, command, one_worker):
    Path("unparsed.conllu").write_text("1\ta\t_\tDET\t_\t_\t_\t_\t_\t_\n")
    Path("cycle.conllu").write_text(conllu([{"tokens": "abc", "tags": "XYZ", "heads": [0, 3, 2], "relations": "xyz"}]))
    assert message in command("parse", *arguments.split(), "--out", "bad", "--scheduler", one_worker, status=2).err
