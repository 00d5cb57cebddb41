import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import softcount
from softcount.trained import aligner as model
from softcount.verbs.align import task

ENGLISH = ["cat", "dog", "red", "old", "sees", "bites", "the", "one", "fox", "wet"]
OTHER = ["miu", "wau", "pun", "vij", "zet", "mor", "lo", "un", "hup", "nas"]


@pytest.fixture(scope="module")
def pairs():
    """Word for word, but with the first two swapped."""
    random, rows = np.random.default_rng(0), []
    for _ in range(150):
        words = random.permutation(10)[: random.integers(3, 8)]
        order = [1, 0, *range(2, len(words))]
        links = " ".join(f"{source}-{target}" for source, target in enumerate(order))
        rows.append((" ".join(ENGLISH[w] for w in words).capitalize(), " ".join(OTHER[w] for w in words[order]), links))
    return rows


@pytest.fixture
def learn(command, one_worker, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(task, "SHARD_BYTES", 4000)
    awkward = [("", "miu"), ("cat " * 3000, "miu " * 3000)]
    (tmp_path / "pairs.txt").write_text("".join(f"{row[0]} ||| {row[1]}\n" for row in awkward + pairs))
    (tmp_path / "test.txt").write_text("\n".join(map(" ||| ".join, pairs[:30])))

    def call(out, *options, scheduler=one_worker, status=0):
        files = tmp_path / "pairs.txt", "--test", tmp_path / "test.txt", "--out", tmp_path / out
        return command("align", *files, "--scheduler", scheduler, *options, status=status)

    return call


def test_a_run_and_its_saved_model(learn, command, metrics, pairs, tmp_path, one_worker, monkeypatch):
    assert "error rate 0.000" in learn("run").out
    run, expected = tmp_path / "run", [links for _, _, links in pairs]
    assert pq.read_table(run / "predictions")["links"].to_pylist() == [None, None, *expected]
    assert (run / "links.txt").read_text().splitlines() == ["", "", *expected]
    assert metrics(run)["pairs"] == {"aligned": 150, "empty": 1, "too_long": 1}
    assert all(example["links"] == example["reference"] for example in metrics(run)["examples"])
    best = pq.read_table(run / "lexicon.parquet")[:10].to_pydict()
    assert dict(zip(best["source"], best["target"], strict=True)) == dict(zip(ENGLISH, OTHER, strict=True))

    monkeypatch.setattr(model, "BATCH_CELLS", 500)
    command("predict", run, tmp_path / "pairs.txt", "--out", tmp_path / "again", "--scheduler", one_worker)
    assert pq.read_table(tmp_path / "again") == pq.read_table(run / "predictions")
    assert json.loads(command("evaluate", run, tmp_path / "test.txt").out) == metrics(run)["test"]


@pytest.mark.parametrize(
    "options",
    [
        "--method ibm1 --symmetrise intersection",
        "--method ibm2 --symmetrise grow-diag-final-and --no-agreement",
        "--symmetrise union --no-smoothing --no-agreement",
    ],
)
def test_the_other_methods(learn, metrics, tmp_path, options):
    learn("run", *options.split())
    found = metrics(tmp_path / "run")
    assert found["test"]["aer"] < 0.02
    assert found["rounds"][-1]["model"] == found["method"]


def test_same_bits_on_three_workers_and_when_continued(learn, contents, three_workers, tmp_path):
    learn("one", "--rounds", 2, "--tolerance", 0)
    learn("three", "--rounds", 1, "--tolerance", 0, scheduler=three_workers)
    learn("three", "--rounds", 2, "--tolerance", 0, scheduler=three_workers)
    assert contents(tmp_path / "one") == contents(tmp_path / "three")


def test_links_counted_from_one_are_refused(learn, tmp_path):
    (tmp_path / "test.txt").write_text("cat ||| miu ||| 0-0\ncat ||| miu ||| 1-1\n")
    assert "test.txt, row 2: the link 1-1 lies outside" in learn("run", status=2).err


def test_one_impossible_link_in_many_is_counted(learn, metrics, pairs, tmp_path):
    (tmp_path / "test.txt").write_text("\n".join(map(" ||| ".join, pairs)) + " 9-9")
    assert "outside their sentences" in learn("run", "--rounds", 1).out
    assert metrics(tmp_path / "run")["test"]["links_outside"] == 1


def test_pairs_with_a_blank_cell_of_links_are_not_scored(learn, command, pairs, tmp_path):
    learn("run")
    rows = [("source", "target", "links"), pairs[0], (*pairs[1][:2], ""), (*pairs[2][:2], " ")]
    (tmp_path / "test.csv").write_text("\n".join(map(",".join, rows)))
    scores = json.loads(command("evaluate", tmp_path / "run", tmp_path / "test.csv").out)
    assert (scores["pairs"], scores["aer"]) == (1, 0)


@pytest.mark.parametrize("options", ["--method ibm1 --ibm2-rounds 3", "--symmetrise union --threshold 0.5"])
def test_an_option_that_would_do_nothing_is_refused(learn, options):
    assert "has no use for" in learn("run", *options.split(), status=2).err


def test_a_corpus_with_nothing_to_align_is_refused(learn):
    assert "raise --max-length" in learn("run", "--max-length", 1, status=2).err


def test_the_estimator_aligns_new_pairs(pairs, one_worker):
    aligner = softcount.Aligner(scheduler=one_worker, tokeniser="punctuation").fit([row[:2] for row in pairs])
    new = [("dog cat Zürich fox", "miu wau zurich oh hup"), (None, "miu"), ("", "")]
    assert aligner.predict(new) == ["0-1 1-0 2-2 3-4", None, None]
    assert aligner.predict([]) == []
    assert aligner.predict_table([("Cat, dog", "miu")])["source"].to_pylist() == [["Cat", ",", "dog"]]
    assert aligner.score(pa.table(list(zip(*pairs, strict=True)), names=["source", "target", "links"])) == 1
    assert aligner.score([row[:2] for row in pairs], [row[2] for row in pairs]) == 1
    assert aligner.lexicon_["target_given_source"][0].as_py() > 0.9


def test_links_count_tokens_as_fast_align_does(pairs, one_worker):
    aligner = softcount.Aligner(scheduler=one_worker).fit([row[:2] for row in pairs])
    odd = "10\u00a0000\u2009<b>\x0c1234567"
    new = [(f"dog\tcat\r{odd} fox", f"miu wau {odd} hup")]
    assert aligner.predict(new) == ["0-1 1-0 2-2 3-3"]
    assert aligner.score(new, ["0-1 1-0 2-2 3-3"]) == 1
