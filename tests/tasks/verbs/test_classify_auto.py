import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toy

TEST = toy.texts(600, 2)


def skewed(table):
    """Eight rows of art to one each of food and sport."""
    numbers = np.arange(table.num_rows)
    return table.filter((numbers % 3 == 0) | (numbers // 3 % 8 == 0))


def moods(rows, seed):
    """Labels that a few words tell, on texts that cluster by something else."""
    table, random = toy.texts(rows, seed), np.random.default_rng(seed)
    labels = random.permutation(rows) % 2
    hints = [" ".join(f"m{label}x{word}" for word in random.integers(6, size=2)) for label in labels]
    texts = [f"{text} {text} {hint}" for text, hint in zip(table["text"].to_pylist(), hints, strict=True)]
    return pa.table({"text": texts, "label": np.array(["sad", "glad"])[labels]})


def vectors(rows, seed):
    labels = np.arange(rows) % 3
    points = 3 * np.eye(3, 40)[labels] + np.random.default_rng(seed).normal(size=(rows, 40))
    return pa.table({"vector": points.tolist(), "label": toy.NAMES[labels]})


@pytest.fixture
def auto(command, metrics, tmp_path, one_worker):
    """The metrics and the summary of a run that names no method."""

    def run(corpus, labelled, *options, **others):
        pq.write_table(corpus.drop_columns("label"), tmp_path / "corpus.parquet")
        for name, table in {"labelled": labelled, **others}.items():
            pq.write_table(table, tmp_path / f"{name}.parquet")
            options += (f"--{name}", tmp_path / f"{name}.parquet")
        where = "--scheduler", one_worker, "--out", tmp_path / "run", "--overwrite"
        result = command("classify", tmp_path / "corpus.parquet", *where, *options)
        return metrics(tmp_path / "run"), " ".join(result.out.split())

    return run


def gain(found):
    return found["test"]["accuracy"] - found["test"]["baseline_accuracy"]


def test_it_is_the_default_and_accounts_for_its_choice(auto):
    found, summary = auto(toy.texts(900), toy.texts(12, 1), test=TEST)
    assert found["method"] == "auto"
    assert gain(found) > 0.05
    assert sum(one["weight"] for one in found["candidates"]) == pytest.approx(1)
    for one in found["candidates"]:
        assert one["interval"][0] <= one["accuracy"] <= one["interval"][1]
        assert f"{one['name']} {one['accuracy']:.1%}" in summary
        assert (one["name"] in found["chosen"]) == (one["weight"] > 0)
    assert "explained the held-out labels" in summary


def test_it_does_not_follow_clusters_that_are_not_the_classes(auto):
    task = moods(900, 0), moods(60, 1)
    assert gain(auto(*task, "--method", "em", test=moods(600, 2))[0]) < -0.1
    found, _ = auto(*task, test=moods(600, 2))
    assert "em" not in found["chosen"]
    assert gain(found) >= 0


def test_with_no_evidence_of_a_gain_it_is_the_baseline(auto):
    labelled = toy.texts(90, 1)
    noise = labelled.drop_columns("label").append_column("label", [toy.NAMES[np.arange(90) // 30]])
    found, summary = auto(toy.texts(600), noise, test=TEST)
    assert (found["chosen"], found["reason"], gain(found)) == (["supervised"], "no gain", 0)
    assert summary.startswith("From the labels alone")


@pytest.mark.parametrize("method", ["auto", "em"])
def test_a_skewed_corpus_is_not_given_the_labelled_mix(auto, method):
    task = skewed(toy.texts(2400)), toy.texts(45, 1), "--method", method
    found, _ = auto(*task, test=skewed(TEST))
    assert found["class_mix"]["art"] == pytest.approx(0.8, abs=0.12)
    even, _ = auto(*task, "--class-mix", "labelled", test=skewed(TEST))
    assert found["test"]["accuracy"] > even["test"]["accuracy"] + 0.15


def test_a_stated_mix_is_kept(auto, tmp_path):
    auto(toy.texts(600), toy.texts(30, 1), "--class-mix", "art=2", "food=1", "sport=1", "--probabilities")
    written = pq.read_table(tmp_path / "run" / "predictions")
    assert written["probability_art"].to_numpy().mean() == pytest.approx(0.5, abs=0.01)


def test_dev_rows_take_the_place_of_cross_validation(auto):
    found, _ = auto(toy.texts(600), toy.texts(3, 1), dev=toy.texts(90, 3), test=TEST)
    assert (found["dev"]["rows"], found["reason"]) == (90, "evidence")
    assert "cross_validation" not in found
    assert gain(found) > 0.1


@pytest.mark.parametrize(("labels", "reason"), [(1, "nothing to hold out"), (2, "evidence")])
def test_one_or_two_labels_a_class_are_enough(auto, labels, reason):
    found, _ = auto(toy.texts(600), toy.texts(3 * labels, 1), test=TEST)
    assert found["reason"] == reason
    assert gain(found) > 0.03


def test_a_handful_of_unlabelled_rows_is_left_alone(auto):
    found, summary = auto(toy.texts(5), toy.texts(30, 1), test=TEST)
    assert gain(found) == 0
    assert "too few unlabelled rows" in summary


@pytest.mark.parametrize("options", [(), ("--features", "lsa", "--dimensions", 5)])
def test_the_corpus_may_be_the_labelled_rows_again(auto, options):
    found, _ = auto(toy.texts(60), toy.texts(60), *options, test=TEST)
    assert found["test"]["accuracy"] > 0.85


def test_it_works_on_vectors(auto):
    found, _ = auto(vectors(600, 0), vectors(9, 1), "--vector-column", "vector", test=vectors(600, 2))
    assert gain(found) > 0.05
