import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client

import softcount
from softcount.models.classification.perceptron import Perceptron

# Nouns and verbs are spelt alike, and either may come first, so only raw text can tell what a new one is.
RANDOM = np.random.default_rng(0)
NOUNS, VERBS = np.array(["".join(letters) for letters in RANDOM.choice(list("bdgklmaeiou"), (80, 5))]).reshape(2, 40)
WORDS = {"DET": ["the", "a"], "AUX": ["will", "may"], "NOUN": NOUNS, "VERB": VERBS, "PUNCT": ["."]}
PATTERNS = ["DET NOUN AUX VERB PUNCT", "AUX VERB DET NOUN PUNCT", "NOUN PUNCT", "VERB PUNCT"]


def sentences(count, seed):
    random = np.random.default_rng(seed)
    tags = [pattern.split() for pattern in random.choice(PATTERNS, count).tolist()]
    return [[str(random.choice(WORDS[tag])) for tag in row] for row in tags], tags


def conllu(tokens, tags):
    line = "{}\t{}\t_\t{}\t{}\t_\t0\tdep\t_\t_\n".format
    return "".join(
        "# a comment\n" + "".join(line(n, w, t, t.lower()) for n, (w, t) in enumerate(zip(*row, strict=True), 1)) + "\n"
        for row in zip(tokens, tags, strict=True)
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tag")
    (folder / "train.conllu").write_text(conllu(*sentences(40, 1)))
    (folder / "test.conllu").write_text(conllu(*sentences(200, 2)))
    (folder / "dev.conllu").write_text(conllu(*sentences(200, 6)))
    (folder / "raw.txt").write_text("".join(" ".join(row[:-1]) + ".\n" for row in sentences(1200, 3)[0]) + "\n")
    return folder


@pytest.fixture
def tag(command, folder, tmp_path, one_worker, monkeypatch):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(arguments, out="run", scheduler=one_worker, status=0):
        return command("tag", *arguments.split(), "--out", out, "--scheduler", scheduler, status=status)

    return run


USUAL = "raw.txt --labelled train.conllu --test test.conllu"


def test_auto_gains_from_raw_text_and_its_model_serves_predict_and_evaluate(tag, command, metrics, one_worker):
    assert "The raw text helped" in tag(USUAL + " --dev dev.conllu").out
    found = metrics("run")
    test = found["test"]
    assert test["accuracy"] > 0.99 > 0.97 > test["baseline_accuracy"]
    assert test["unknown_accuracy"] > test["baseline_unknown_accuracy"]
    assert test["error_reduction"] == pytest.approx(1 - (1 - test["accuracy"]) / (1 - test["baseline_accuracy"]))
    assert test["p_value"] < 0.001
    assert [step["kept"] for step in found["rounds"]] == [True, True, False]  # nothing is left for the last to gain

    predicted = pq.read_table("run/predictions")
    assert predicted.column_names == ["id", "tokens", "tags"]
    assert predicted["tokens"].to_pylist() == [*sentences(1200, 3)[0], []]
    command("predict", "run", "raw.txt", "--out", "again", "--scheduler", one_worker)
    assert pq.read_table("again") == predicted
    assert json.loads(command("evaluate", "run", "test.conllu").out).items() <= test.items()


@pytest.mark.parametrize(
    "method",
    [
        "supervised --learner maxent --features clusters --clusters 8",
        "supervised --learner hmm --features vectors",
        "baum-welch --no-keep-best",
        "stacking --features vectors",
        "self-training --clusters 8 --rounds 2",
        "tri-training --variant generalised --clusters 8 --rounds 1",
        "scnn --clusters 8 --rounds 1",
    ],
)
def test_each_method_beats_its_baseline_and_can_be_loaded(tag, metrics, method):
    tag(f"{USUAL} --method {method}")
    test = metrics("run")["test"]
    assert test["accuracy"] > test["baseline_accuracy"]
    assert softcount.load("run").score("test.conllu") == test["accuracy"]


@pytest.mark.parametrize("method", ["auto", "baum-welch --rounds 2"])
def test_the_bits_depend_on_neither_the_workers_nor_the_tags_in_data(tag, contents, three_workers, method, monkeypatch):
    monkeypatch.setattr("softcount.corpus.plan.SMALLEST_SHARD", 6000)
    tokens, tags = sentences(300, 4)
    for name, given in (("right", tags), ("wrong", [row[::-1] for row in tags])):
        pq.write_table(pa.table({"tokens": tokens, "tags": given}), f"{name}.parquet")
    tag(f"right.parquet --labelled train.conllu --method {method}", "one")
    tag(f"wrong.parquet --labelled train.conllu --method {method}", "three", three_workers)
    assert sum(name.startswith("predictions") for name in contents("one")) > 1
    assert contents("one") == contents("three")


def test_the_perceptron_follows_the_seed(tag, monkeypatch):
    seeds, fit = [], Perceptron.fit

    def recording_fit(self, matrix, targets):
        seeds.append(self.seed)
        return fit(self, matrix, targets)

    monkeypatch.setattr(Perceptron, "fit", recording_fit)
    tag("train.conllu --method stacking --clusters 8 --learner perceptron --seed 7")
    assert set(seeds) == {7}


def test_more_rounds_of_baum_welch_carry_on_and_never_lower_the_objective(tag, contents, metrics):
    job = USUAL + " --method baum-welch --tolerance 0 --unlabelled-weight 0.5 --dev dev.conllu"
    for rounds, out in ((2, "resumed"), (5, "resumed"), (5, "unbroken")):
        tag(f"{job} --rounds {rounds}", out)
    assert contents("resumed") == contents("unbroken")
    found = metrics("resumed")
    assert np.diff([record["objective"] for record in found["rounds"]]).min() >= 0
    assert found["dev"]["accuracy"] == max(record["held_out_accuracy"] for record in found["rounds"])


def test_baum_welch_learns_from_a_dictionary_or_from_nothing(tag, metrics, tmp_path):
    lines = [f"{word} {name}" for name, words in WORDS.items() for word in words[:5]]
    (tmp_path / "words.txt").write_text("\n".join([*lines, "", "the\tNOUN"]))
    tag("raw.txt --test test.conllu --method baum-welch --dictionary words.txt")
    assert metrics("run")["test"]["accuracy"] > 0.95
    assert softcount.load("run").predict(["the will will", "."]) in (
        [[first, "AUX", "AUX"], ["PUNCT"]] for first in ("DET", "NOUN")
    )
    tag("raw.txt --test test.conllu --method baum-welch --states 8 --rounds 20", "nothing")
    assert metrics("nothing")["test"]["accuracy"] > 0.6  # one state would score 0.29


def test_without_labelled_the_tagged_rows_of_data_are_used_and_formats_may_mix(tag, metrics):
    said = tag("raw.txt train.conllu --method baum-welch --rounds 1 --test train.conllu").out
    assert f"include {sum(len(row) == 5 for row in sentences(40, 1)[0])} of the test ones, which inflates" in said
    assert (metrics("run")["tagged_sentences"], metrics("run")["raw_tokens"]) == (
        40,
        sum(map(len, sentences(1200, 3)[0])),
    )
    tokens = pq.read_table("run/predictions")["tokens"].to_pylist()
    assert tokens == [*sentences(1200, 3)[0], [], *sentences(40, 1)[0]]


def test_conllu_goes_back_with_only_the_tags_changed(tag, command, one_worker, tmp_path):
    tag("test.conllu --labelled train.conllu --method supervised --tag-column xpos --conllu")
    command("predict", "run", "test.conllu", "--conllu", "--out", "again", "--scheduler", one_worker)
    written, given = ((tmp_path / name).read_text() for name in ("run/predictions.conllu", "test.conllu"))
    assert written == (tmp_path / "again/predictions.conllu").read_text()
    ours, theirs = ([line.split("\t") for line in text.split("\n")] for text in (written, given))
    assert [line[:4] + line[5:] for line in ours] == [line[:4] + line[5:] for line in theirs]
    tags = pq.read_table("run/predictions")["tags"].combine_chunks().flatten().to_pylist()
    assert [line[4] for line in ours if len(line) > 1] == tags
    assert set(tags) == set(map(str.lower, WORDS))


def test_bad_lines_stop_a_run_or_are_counted(tag, metrics, tmp_path):
    (tmp_path / "bad.conll").write_text("the DET\ndog NOUN x\n. PUNCT\n")
    assert "bad.conll, line 2" in tag("bad.conll --labelled train.conllu", status=2).err
    assert "2 bad lines" in tag("bad.conll raw.txt --labelled bad.conll --skip-bad-lines --method supervised").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("raw.txt", "has no tags"),
        ("--labelled uneven.csv", "uneven.csv, row 2: there are 1 tokens but 2 tags"),
        ("--labelled train.conllu --test other.conll", "has other tags (NN)"),
        ("--labelled train.conllu --method baum-welch", "Name some as DATA"),
        ("--labelled train.conllu --method stacking", "Name some as DATA"),
        ("raw.txt --method baum-welch --dictionary other.conll", "only one kind of tag"),
        (USUAL + " --learner svm", "are: crf, maxent"),
        (USUAL + " --method tri-training --variant generalised --learner svm", "needs different learners"),
        (USUAL + " --states 5", "methods do: baum-welch"),
    ],
)
def test_bad_jobs_are_refused(tag, tmp_path, arguments, message):
    (tmp_path / "uneven.csv").write_text("text,tags\nthe dog,DET NOUN\ndog,DET NOUN\n")
    (tmp_path / "other.conll").write_text("dog NN\n")
    assert message in " ".join(tag(arguments, status=2).err.split())


def test_the_estimator_takes_lists_with_partly_tagged_and_untagged_sentences(one_worker):
    tokens, tags = sentences(600, 5)
    given = [[None, *row[1:]] if at % 3 == 0 else row for at, row in enumerate(tags[:60])] + [None] * 540
    with Client(one_worker):
        tagger = softcount.Tagger(method="supervised", features=["vectors"]).fit(tokens, given)
    assert tagger.score(tokens, tags) > 0.99
    assert tagger.predict([f"The {NOUNS[0]} will {VERBS[0]}.", ""]) == [PATTERNS[0].split(), []]
    assert tagger.predict([]) == []
