import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import softcount
from softcount.trained.grammar import Reader
from softcount.verbs.grammar import task

RULES = {
    "S": ["NP VP"],
    "NP": ["DT NN", "DT JJ NN"],
    "VP": ["VB NP", "VB"],
    "DT": ["the", "a"],
    "JJ": ["red", "old"],
    "NN": ["cat", "dog", "fox"],
    "VB": ["sees", "bites"],
}


def grow(symbol, random):
    if symbol not in RULES:
        return symbol
    return f"({symbol} {' '.join(grow(child, random) for child in random.choice(RULES[symbol]).split())})"


def words(tree):
    return " ".join(re.findall(r"([^\s()]+)\)", tree))


@pytest.fixture(scope="module")
def trees():
    random = np.random.default_rng(0)
    return [f"(ROOT {grow('S', random)})" for _ in range(80)]


@pytest.fixture
def learn(command, one_worker, trees, tmp_path, monkeypatch):
    monkeypatch.setattr(task, "SHARD_BYTES", 1500)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.ptb").write_text("\n".join(trees[:20]))
    (tmp_path / "test.ptb").write_text("\n".join(trees[20:40]))
    (tmp_path / "raw.txt").write_text("\n".join(["", "the cat " * 1500, *map(words, trees)]))
    return lambda line, scheduler=one_worker, status=0: command(*line.split(), "--scheduler", scheduler, status=status)


def test_a_run_and_its_saved_model(learn, command, metrics, trees):
    learn("grammar raw.txt --labelled train.ptb --test test.ptb --out run")
    assert pq.read_table("run/predictions")["tree"].to_pylist() == [None, None, *trees]
    assert metrics("run")["sentences"] == {"parsed": 80, "empty": 1, "too_long": 1}
    assert (metrics("run")["test"]["f1"], metrics("run")["kept_round"]) == (1, 0)
    totals = pq.read_table("run/rules.parquet").group_by("parent").aggregate([("probability", "sum")])
    assert totals["probability_sum"].to_numpy() == pytest.approx(1, abs=1e-4)

    learn("predict run test.ptb --out again")
    assert pq.read_table("again")["tree"].to_pylist() == trees[20:40]
    assert json.loads(command("evaluate", "run", "test.ptb").out) == metrics("run")["test"]


def test_a_round_is_kept_if_it_helps(learn, metrics, tmp_path):
    """Out of context an unknown word is taken for a noun, but the raw sentences show that `glorps` is a verb."""
    nouns = [f"(ROOT (NP (NN {noun})))" for noun in "abcdefg"]
    verbs = [f"(ROOT (VP (VB {verb})))" for verb in "hijk"]
    (tmp_path / "train.ptb").write_text("".join(nouns + verbs + ["(S (PRP it) (VP (VB is)))"] * 5))
    (tmp_path / "raw.txt").write_text("it glorps\na\nh\n" * 30)
    (tmp_path / "test.ptb").write_text("(ROOT (VP (VB glorps)))")
    learn("grammar raw.txt --labelled train.ptb --dev test.ptb --test test.ptb --unlabelled-weight 1 --out run")
    assert metrics("run")["kept_round"] > 0
    assert (metrics("run")["test"]["baseline_f1"], metrics("run")["test"]["f1"]) == (0, 1)


def test_rounds_that_harm_are_dropped(learn, metrics, tmp_path):
    (tmp_path / "raw.txt").write_text("cat the\nsees old a a\nred\n" * 30)
    line = "grammar raw.txt --labelled train.ptb --test test.ptb --unlabelled-weight 1e9 --rounds 8 --tolerance 0"
    learn(f"{line} --out best")
    learn(f"{line} --keep last --out last")
    assert metrics("last")["test"]["f1"] < metrics("best")["test"]["f1"] == 1


def test_induction_raises_the_objective_and_keeps_every_word(learn, metrics, trees):
    learn("grammar raw.txt --test test.ptb --rounds 5 --restarts 2 --tags 4 --phrases 3 --out run")
    objectives = [record["objective"] for record in metrics("run")["rounds"]]
    assert len(objectives) == 5
    assert (np.diff(objectives) > 0).all()
    assert list(map(words, pq.read_table("run/predictions")["tree"].to_pylist()[2:])) == list(map(words, trees))


@pytest.mark.parametrize("options", ["--labelled train.ptb --keep last", "--restarts 1"])
def test_same_bits_on_three_workers_and_when_continued(learn, contents, three_workers, options):
    learn(f"grammar raw.txt {options} --rounds 2 --out one")
    learn(f"grammar raw.txt {options} --rounds 1 --out three", three_workers)
    learn(f"grammar raw.txt {options} --rounds 2 --out three", three_workers)
    assert contents("one") == contents("three")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("raw.txt --method supervised", "raw.txt has no trees"),
        ("raw.txt --max-length 1", "no sentence of 1 to 1 words"),
        ("--labelled train.ptb --test test.ptb --max-length 1", "test.ptb has no tree of 1 to 1 words"),
        ("--labelled train.ptb --method supervised --keep last", "has no use for --keep"),
        ("raw.txt --labelled train.ptb --phrases 3", "--phrases has no effect without a start from random rules"),
        ("raw.txt --vertical 1", "--vertical has no effect without trees"),
        ("trees.txt", "The text is made of trees"),
    ],
)
def test_refusals(learn, trees, tmp_path, options, message):
    (tmp_path / "trees.txt").write_text("\n".join(trees))
    assert message in learn(f"grammar {options} --out run", status=2).err


def test_a_supervised_grammar_is_scored_on_dev_trees(learn, metrics):
    assert "dev sentences" in learn("grammar --labelled train.ptb --dev test.ptb --method supervised --out run").out
    learn("grammar --labelled train.ptb --test test.ptb --method supervised --out other")
    assert metrics("run")["dev"] == metrics("other")["test"]


def test_fewer_rounds_than_a_default_run_had_are_refused(learn, metrics):
    line = "grammar raw.txt --labelled train.ptb --keep last --tolerance 0 --out run"
    learn(line)
    assert "has had 4 rounds already" in learn(f"{line} --rounds 2", status=2).err
    assert len(metrics("run")["rounds"]) == 4
    learn(f"{line} --rounds 5")
    assert len(metrics("run")["rounds"]) == 5


def test_the_limits_on_trees(learn, tmp_path):
    def deep(levels):
        return "(S " * (levels - 1) + "(N a" + ")" * levels

    (tmp_path / "deep.ptb").write_text(deep(250))
    learn("grammar deep.ptb --test deep.ptb --out run")
    (tmp_path / "deeper.ptb").write_text(deep(2) + deep(251))
    assert re.search("deeper.ptb, row 2.* limit of 250 levels", learn("grammar deeper.ptb --out no", status=2).err)
    (tmp_path / "swapped.ptb").write_text("".join(f"(S (w{number} N))" for number in range(5000)))
    assert "5,001 different labels" in learn("grammar swapped.ptb --out no", status=2).err


def test_the_estimator(trees, one_worker):
    grammar = softcount.Grammar(scheduler=one_worker, rounds=1).fit(list(map(words, trees)), [*trees[:2], *[None] * 78])
    assert (grammar.metrics_["trees"], grammar.metrics_["kept_round"]) == (2, 0)  # too few to hold any out
    assert "too few trees" in grammar.summary_.answer
    grammar.fit(labelled=trees)
    assert grammar.metrics_["method"] == "supervised"
    assert grammar.score(trees) == grammar.score(list(map(words, trees)), trees) == 1
    odd, empty = grammar.predict([["the", "f(x)", "a b"], []])
    assert (words(odd), empty) == ("the f-LRB-x-RRB- a_b", None)
    mixed = pa.table({"text": ["ignored", words(trees[1]), None], "tree": [trees[0], None, trees[2]]})
    assert grammar.predict(mixed) == trees[:3]
    assert "NP^S" in grammar.rules_["parent"].to_pylist()


@pytest.mark.parametrize(("opening", "closing"), [("``", "''"), ('"', '"')])
def test_quotation_marks_are_spelt_as_in_the_treebank(opening, closing, command, one_worker, tmp_path):
    (tmp_path / "trees.ptb").write_text(f"(S (Q {opening}) (D $) (N 5) (Q {closing}))\n" * 3)
    (tmp_path / "raw.txt").write_text('"$5"\n')
    options = "--labelled", tmp_path / "trees.ptb", "--method", "supervised", "--scheduler", one_worker
    command("grammar", tmp_path / "raw.txt", "--out", tmp_path / "run", *options)
    (tree,) = pq.read_table(tmp_path / "run/predictions")["tree"].to_pylist()
    assert words(tree) == f"{opening} $ 5 {closing}"


def test_a_grammar_stored_without_the_full_cuts_does_not_gain_them():
    rows = pa.table({"text": pa.array(['"$5"'], pa.large_string()), "tree": pa.nulls(1, pa.large_string())})
    assert Reader("text", "tree", "treebank").sentences(rows).running.to_pylist() == ['"', "$5", '"']
