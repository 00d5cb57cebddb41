import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import toy
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return toy.write_task(tmp_path_factory.mktemp("task"))


@pytest.fixture(scope="module")
def large_task(tmp_path_factory):
    """Enough for several shards."""
    return toy.write_task(tmp_path_factory.mktemp("large"), 9000)


@pytest.fixture
def classify(command, task, tmp_path, one_worker):
    """Options take the place of these defaults; `labelled=None` leaves that option out."""

    def run(*options, data="corpus.parquet", labelled="labelled.parquet", out="run", status=0):
        given = ["--labelled", task / labelled] if labelled else []
        for flag, value in {"--method": "em", "--scheduler": one_worker, "--out": tmp_path / out}.items():
            given += [] if flag in options else [flag, value]
        return command("classify", task / data, *given, *options, status=status)

    return run


def predictions(folder):
    return pq.read_table(folder / "predictions")


def test_evaluate_says_when_it_is_given_the_rows_that_were_labelled(classify, command, task, tmp_path):
    classify("--folds", 0)
    own, new = (command("evaluate", tmp_path / "run", task / f"{name}.parquet") for name in ("labelled", "test"))
    assert json.loads(own.out)["rows_also_labelled"] == pq.read_metadata(task / "labelled.parquet").num_rows
    assert json.loads(new.out)["rows_also_labelled"] == 0
    assert "flatters" in own.err
    assert "flatters" not in new.err


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--method auto",
        "--method hard-em",
        "--components 2 --start labelled --ngrams 2 --stop-words english",
        "--class-mix art=1 food=1 sport=1 --unlabelled-weight 0.5",
        "--method self-training --learner svm --features words characters",
        "--method self-training --variant soft --features lsa --dimensions 5",
        "--method co-training --views title body",
        "--method co-em --views words lsa --dimensions 5",
        "--method tri-training",
        "--method tri-training --variant generalised --learner naive-bayes logistic perceptron",
        "--method s3vm",
    ],
)
def test_a_method_gains_and_its_saved_model_repeats_its_answers(classify, command, metrics, task, tmp_path, options):
    result = classify("--test", task / "test.parquet", "--probabilities", *options.split())
    scores, written = metrics(tmp_path / "run")["test"], predictions(tmp_path / "run")
    assert scores["accuracy"] > scores["baseline_accuracy"] + 0.005
    assert f"{scores['accuracy']:.1%}" in result.out
    assert (
        json.loads(command("evaluate", tmp_path / "run", task / "test.parquet").out)["accuracy"] == scores["accuracy"]
    )
    command("predict", tmp_path / "run", task / "corpus.parquet", "--out", tmp_path / "again", "--probabilities")
    again = pq.read_table(tmp_path / "again")
    assert again.select(["id", "prediction"]) == written.select(["id", "prediction"])
    np.testing.assert_allclose(again["confidence"], written["confidence"], atol=1e-6)
    np.testing.assert_allclose(sum(written[f"probability_{name}"].to_numpy() for name in toy.NAMES), 1)


@pytest.mark.parametrize(
    "options",
    [
        "--method auto --dimensions 8",
        "--method em",
        "--method self-training --max-pseudo-labels 900",
        "--method self-training --variant soft --features lsa --dimensions 8 --max-pseudo-labels 900",
        "--method co-training --pool 900",
        "--method co-em",
        "--method tri-training --max-pseudo-labels 900",
        "--method s3vm",
    ],
)
def test_one_and_three_workers_give_the_same_bits(classify, contents, large_task, three_workers, tmp_path, options):
    job = {"data": large_task / "corpus.parquet"}
    classify(*options.split(), "--rounds", 2, out="one", **job)
    classify(*options.split(), "--rounds", 2, "--scheduler", three_workers, out="three", **job)
    assert len(list((tmp_path / "one" / "predictions").iterdir())) > 2
    assert contents(tmp_path / "one") == contents(tmp_path / "three")


@pytest.mark.parametrize("method", ["auto", "em", "co-training", "s3vm"])
def test_more_rounds_continue_a_run_to_the_same_bits(classify, contents, tmp_path, method):
    for out, rounds in (("stepped", 2), ("stepped", 4), ("straight", 4)):
        classify("--method", method, "--rounds", rounds, "--tolerance", 0, out=out)
    assert contents(tmp_path / "stepped") == contents(tmp_path / "straight")


def test_the_job_file_repeats_the_run(classify, command, contents, tmp_path):
    classify("--class-mix", "art=2", "food=1", "sport=1")
    command("run", tmp_path / "run" / "job.toml", "--out", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "run")


def test_no_rounds_under_textbook_settings_is_scikit_learns_pipeline(classify, task, tmp_path):
    classify(*["--rounds", "0", "--weighting", "counts", "--no-normalise", "--smoothing", "1", "--folds", "0"])
    corpus, labelled = (pq.read_table(task / f"{name}.parquet").to_pydict() for name in ("corpus", "labelled"))
    words = CountVectorizer().fit(corpus["text"])
    theirs = MultinomialNB().fit(words.transform(labelled["text"]), labelled["label"])
    expected = theirs.predict_proba(words.transform(corpus["text"])).max(axis=1)
    np.testing.assert_allclose(predictions(tmp_path / "run")["confidence"], expected, atol=1e-9)


def test_confidence_is_about_the_chance_of_being_right(classify, metrics, task, tmp_path):
    rows = toy.texts(3000, 5)
    noisy = np.where(np.random.default_rng(0).random(3000) < 0.3, np.roll(rows["label"], 1), rows["label"])
    rows = rows.set_column(4, "label", pa.array(noisy))
    pq.write_table(rows[:300], tmp_path / "labelled.parquet")
    pq.write_table(rows[300:], tmp_path / "test.parquet")
    classify(
        "--test",
        tmp_path / "test.parquet",
        "--weighting",
        "counts",
        "--no-normalise",
        labelled=tmp_path / "labelled.parquet",
    )
    assert (
        abs(np.mean(predictions(tmp_path / "run")["confidence"]) - metrics(tmp_path / "run")["test"]["accuracy"]) < 0.07
    )


def test_labels_within_the_corpus_and_rows_with_nothing_to_go_on(classify, metrics, tmp_path):
    (tmp_path / "corpus").mkdir()
    blank = pa.table({"id": [1, 2, 3, 4], "text": ["", None, "?!", "unheard"], "label": pa.nulls(4)})
    unlabelled = toy.texts(200).select(["id", "text"])
    for name, table in (("a", blank), ("b", toy.texts(9, 1)), ("c", unlabelled)):
        pq.write_table(table, tmp_path / "corpus" / f"{name}.parquet")
    classify("--keep-columns", "text", data=tmp_path / "corpus", labelled=None)
    written = predictions(tmp_path / "run")
    assert written.column_names == ["id", "text", "prediction", "confidence"]
    assert written["id"].to_pylist() == [1, 2, 3, 4, *range(100, 109), *range(100, 300)]
    assert written["prediction"].to_pylist()[:7] == [None] * 4 + ["art", "food", "sport"]
    assert written["confidence"].null_count == 4
    assert np.isfinite(written["confidence"][4:]).all()
    assert metrics(tmp_path / "run")["rows"] == {"labelled": 9, "seed_words": 0, "unlabelled": 200, "empty": 4}


def test_labels_in_the_corpus_and_test_rows_are_not_learned_from(classify, contents, task, tmp_path):
    pq.write_table(toy.texts(600), tmp_path / "with-labels.parquet")
    classify(out="plain")
    classify("--test", task / "test.parquet", data=tmp_path / "with-labels.parquet", out="tempted")
    assert contents(tmp_path / "plain") == contents(tmp_path / "tempted")


def test_starts_without_labelled_rows(classify, metrics, task, tmp_path):
    (tmp_path / "seeds.csv").write_text("label,words\nart,w0 w3 w6\nfood,w1 w4\nfood,w7\nsport,w2 w5 w8\n")
    starts = {
        "seeded": ["--seed-words", tmp_path / "seeds.csv"],
        "random": ["--start", "random", "--classes", 3, "--restarts", 2, "--no-normalise"],
        "continued": ["--start", tmp_path / "seeded"],
    }
    for out, options in starts.items():
        classify(*options, "--test", task / "test.parquet", labelled=None, out=out)
        assert metrics(tmp_path / out)["test"]["accuracy"] > 0.85


def test_one_label_a_class_is_enough(classify, tmp_path):
    pq.write_table(toy.texts(3, 1), tmp_path / "three.parquet")
    assert "rough probability" in classify(labelled=tmp_path / "three.parquet").out
    assert set(predictions(tmp_path / "run")["prediction"].to_pylist()) == set(toy.NAMES)


def test_light_rows_count_for_little(classify, metrics, task, tmp_path):
    wrong = toy.texts(60, 3).set_column(4, "label", pa.array(np.roll(toy.NAMES, 1).tolist() * 20))
    rows = pa.concat_tables([toy.texts(30, 1), wrong]).append_column("trust", pa.array([None] * 30 + [0.01] * 60))
    pyarrow.csv.write_csv(rows, tmp_path / "noisy.csv")
    for out, options in (("equal", []), ("weighted", ["--weight-column", "trust"])):
        classify(
            "--method",
            "supervised",
            "--test",
            task / "test.parquet",
            *options,
            labelled=tmp_path / "noisy.csv",
            out=out,
        )
    assert metrics(tmp_path / "equal")["test"]["accuracy"] < 0.5 < metrics(tmp_path / "weighted")["test"]["accuracy"]


def test_a_loss_is_said_plainly(classify, task):
    result = classify("--test", task / "test.parquet", "--class-mix", "art=50", "food=1", "sport=1")
    assert "It fails on 'food' (recall 0%" in result.out.splitlines()[0]
    assert "em did worse than the labels alone, in macro-F1 too" in result.out


def test_exported_pseudo_labels_can_train_another_model(classify, metrics, task, tmp_path):
    classify("--method", "self-training", "--variant", "indelible", "--rounds", 3, "--export", 0.6)
    exported, written = pq.read_table(tmp_path / "run" / "pseudo_labels"), predictions(tmp_path / "run")
    sure = written.filter(written["confidence"].to_numpy() >= 0.6)
    assert exported.column_names == ["id", "text", "label", "confidence", "round", "source"]
    assert exported["id"].to_pylist() == sure["id"].to_pylist()
    assert exported["label"].to_pylist() == sure["prediction"].to_pylist()
    assert set(exported["round"].to_pylist()) == {1, 2, 3}
    assert set(exported["source"].to_pylist()) == {"naive-bayes", "self-training"}
    options = ["--method", "supervised", "--weight-column", "confidence", "--test", task / "test.parquet"]
    classify(*options, labelled=tmp_path / "run" / "pseudo_labels", out="student")
    assert metrics(tmp_path / "student")["test"]["accuracy"] > 0.8


def invalid_utf8(path):
    texts = pa.array([b"fine", b"caf\xe9"]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), path)


@pytest.mark.parametrize(
    ("role", "name", "content", "message"),
    [
        ("data", "absent.parquet", None, "no file or folder"),
        ("data", "a.csv", b"id,body\n1,x\n", "Its columns are: 'id', 'body'"),
        ("data", "a.parquet", b"PAR1 and then it stops", "truncated"),
        ("data", "a.parquet", invalid_utf8, "a.parquet, row 2"),
        ("data", "a.txt", b"fine\ncaf\xe9\n", "a.txt, line 2"),
        ("labelled", "a.csv", b"text,label\nw1,\n", "no labelled rows"),
        ("labelled", "a.csv", b"text,label\nw1,art\nw2,art\n", "a single class"),
        ("labelled", "a.csv", b"text,label\nw1,art\nw2,Art\n", "--label-case"),
        ("labelled", "a.csv", b"text,label\n,art\n,food\n", "all empty"),
    ],
)
def test_bad_input_gets_one_message_and_spares_an_earlier_run(
    classify, contents, tmp_path, role, name, content, message
):
    if content:
        content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    classify("--method", "supervised", "--folds", 0)
    before = contents(tmp_path / "run")
    for out in ("run", "new"):
        assert message in classify("--overwrite", **{role: tmp_path / name}, out=out, status=2).err.splitlines()[-1]
    assert contents(tmp_path / "run") == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method emm", "Did you mean 'em'?"),
        ("--learner svm", "These methods do: supervised, self-training"),
        ("--features lsa", "needs counts of terms"),
        ("--method tri-training --variant soft", "bootstrap, generalised, disagreement"),
        ("--method tri-training --learner svm ridge", "one learner, or 3"),
        ("--class-mix art=1", "art, food, sport"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused(classify, options, message):
    assert message in classify(*options.split(), status=2).err


def test_no_carried_column_is_lost_to_another_of_its_name(classify, tmp_path):
    rows = toy.texts(60).rename_columns({"body": "source"})
    pq.write_table(rows, tmp_path / "rows.parquet")
    options = "--export 0 --folds 0 --id-column title --keep-columns id source"
    classify(*options.split(), data=tmp_path / "rows.parquet")
    for written in (predictions(tmp_path / "run"), pq.read_table(tmp_path / "run" / "pseudo_labels")):
        assert written["id"].to_pylist() == rows["title"].to_pylist()
        assert written["input_id"].to_pylist() == rows["id"].to_pylist()
    assert written["input_source"].to_pylist() == rows["source"].to_pylist()
    assert set(written["source"].to_pylist()) == {"em"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--k 3", "no use for --k"),
        ("--cost 3", "no use for --cost"),
        ("--max-pseudo-labels 3", "no use for --max-pseudo-labels"),
        ("--method supervised --unlabelled-weight 3", "no use for --unlabelled-weight"),
        ("--method s3vm --smoothing 1", "--method s3vm has no use for --smoothing"),
        ("--method supervised --smoothing 1", "--learner logistic has no use for --smoothing"),
        ("--method self-training --k 3", "--learner naive-bayes has no use for --k"),
        ("--method tri-training --learner perceptron --cost 3", "--learner perceptron has no use for --cost"),
        ("--method self-training --no-sharpen", "--variant delible has no use for --sharpen"),
        ("--method self-training --variant soft --throttle 9", "--variant soft has no use for --throttle"),
        ("--dimensions 9", "--features words has no use for --dimensions"),
        ("--features characters --ngrams 2", "--features characters has no use for --ngrams"),
        ("--decimal-mark comma", "--decimal-mark has no effect without"),
        ("--text-column label", "--text-column names the labels"),
        ("--method co-em --views text label", "--views names the labels"),
    ],
)
def test_an_option_that_would_do_nothing_or_give_the_answers_away_is_refused(classify, options, message):
    assert message in classify(*options.split(), data="test.parquet", labelled=None, status=2).err


def test_with_no_unlabelled_rows_nothing_is_put_down_to_them(classify):
    printed = classify("--method", "co-training", "--rounds", 1, data="labelled.parquet", labelled=None).out
    assert "That is from the labels alone" in printed
    assert "no unlabelled rows" in " ".join(printed.split())


@pytest.mark.parametrize("rows", [0, 1])
def test_a_corpus_too_small_for_lsa_is_helped_out_by_the_labelled_rows(classify, metrics, task, tmp_path, rows):
    pq.write_table(toy.texts(3)[:rows], tmp_path / "few.parquet")
    pq.write_table(toy.texts(90, 3), tmp_path / "many.parquet")
    options = ["--method", "supervised", "--features", "lsa", "--folds", 0, "--test", task / "test.parquet"]
    classify(*options, data=tmp_path / "few.parquet", labelled=tmp_path / "many.parquet")
    assert metrics(tmp_path / "run")["test"]["accuracy"] > 0.8


def test_rows_of_no_weight_are_not_taken_for_empty(classify, metrics, tmp_path):
    options = ["--method", "supervised", "--weight-column", "w"]
    pq.write_table(toy.texts(40).append_column("w", [np.arange(40) // 3 % 2]), tmp_path / "rows.parquet")
    classify(*options, data=tmp_path / "rows.parquet", labelled=None)
    assert metrics(tmp_path / "run")["rows"] == {"labelled": 19, "seed_words": 0, "unlabelled": 0, "empty": 0}
    pq.write_table(toy.texts(40).append_column("w", [np.zeros(40)]), tmp_path / "none.parquet")
    assert "has a weight of 0" in classify(*options, labelled=tmp_path / "none.parquet", out="other", status=2).err
    (tmp_path / "seeds.csv").write_text("label,words\nart,first\nfood,second\n")
    classify(*options, "--seed-words", tmp_path / "seeds.csv", labelled=tmp_path / "none.parquet", out="seeded")
    assert metrics(tmp_path / "seeded")["rows"]["seed_words"] == 2
