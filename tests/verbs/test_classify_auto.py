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


def test_it_is_the_default_and_accounts_for_its_choice(tmp_path, auto):
    found, summary = auto(toy.texts(900), toy.texts(12, 1), test=TEST)
    (report,) = (page.read_text() for page in tmp_path.glob("*/report.html"))
    assert found["method"] == "auto"
    assert gain(found) > 0.05
    assert sum(one["weight"] for one in found["candidates"]) == pytest.approx(1)
    for one in found["candidates"]:
        assert one["interval"][0] <= one["accuracy"] <= one["interval"][1]
        assert f"{one['accuracy']:.1%}" in report
        assert (one["name"] in found["chosen"]) == (one["weight"] > 0)
    assert "explained the held-out labels" in report
    assert "blended" not in summary


def test_it_does_not_follow_clusters_that_are_not_the_classes(auto):
    task = moods(900, 0), moods(60, 1)
    assert gain(auto(*task, "--method", "em", test=moods(600, 2))[0]) < -0.1
    found, _ = auto(*task, test=moods(600, 2))
    assert gain(found) >= 0


def test_labels_that_are_noise_are_not_said_to_gain(auto):
    labelled = toy.texts(90, 1)
    noise = labelled.drop_columns("label").append_column("label", [toy.NAMES[np.arange(90) // 30]])
    found, summary = auto(toy.texts(600), noise)
    low, high = found["cross_validation"]["accuracy_interval"]
    assert low < 1 / 3 < high
    assert "helped" not in summary
    assert "holds only for rows like the labelled ones" in summary
    assert "Next: " in summary


def test_on_a_table_it_keeps_the_baseline_unless_the_blend_is_clearly_better(auto):
    def table(rows, seed):
        x, y = np.random.default_rng(seed).normal(size=(2, rows))
        return pa.table({"x": x, "y": y + 6 * (np.arange(rows) % 2), "label": np.where(x > 0, "high", "low")})

    found, summary = auto(table(300, 0), table(40, 1), "--feature-columns", "x", "y", test=table(300, 2))
    assert (found["chosen"], found["reason"], gain(found)) == (["supervised"], "no gain", 0)
    assert "That is from the labels alone" in summary


def test_every_method_has_the_same_baseline_which_is_supervised(auto):
    task = toy.texts(300), toy.texts(12, 1)
    methods = "supervised", "em", "auto"
    runs = [auto(*task, "--method", method, "--class-mix", "labelled", test=TEST)[0] for method in methods]
    for section in ("test", "cross_validation"):
        assert {run[section]["baseline_accuracy"] for run in runs} == {runs[0][section]["accuracy"]}


def test_labelled_rows_given_twice_get_the_verdict_of_one_copy(auto):
    labelled = toy.texts(15, 1).select(["text", "label"])  # Rows with the same id would be merged.
    once, _ = auto(toy.texts(600), labelled)
    twice, summary = auto(toy.texts(600), pa.concat_tables([labelled, labelled]))
    for key in ("rows", "accuracy", "baseline_accuracy", "accuracy_interval"):
        assert twice["cross_validation"][key] == pytest.approx(once["cross_validation"][key], abs=0.01)
    assert "15 of the labelled rows are copies of another" in summary


def test_rows_that_share_only_a_long_footer_are_all_learned_from(auto):
    footer = " ".join(f"clause{number}" for number in range(60))
    messages = [" ".join(f"w{word}" for word in row) for row in np.random.default_rng(0).integers(500, size=(500, 6))]
    texts = [f"{message}\n{footer}" for message in messages + messages[:7]]
    found, _ = auto(pa.table({"text": texts, "label": ["art"] * len(texts)}), toy.texts(12, 1))
    assert found["repeats"]["unlabelled"] == 7


def test_boilerplate_is_predicted_but_not_learned_from(auto, tmp_path):
    message = "Dear {} your order has been shipped and this is an automatic message from w0 w3 w6 about w1"
    copies = pa.table({"text": [message.format(f"name{row % 50}") for row in range(900)], "label": ["art"] * 900})
    corpus = toy.texts(600).select(["text", "label"])
    clean, _ = auto(corpus, toy.texts(12, 1), test=TEST)
    found, summary = auto(pa.concat_tables([copies, corpus]), toy.texts(12, 1), "--export", 0, test=TEST)
    assert found["test"]["accuracy"] == pytest.approx(clean["test"]["accuracy"], abs=0.02)
    assert (found["rows"]["unlabelled"], found["rows"]["empty"]) == (1500, 0)
    assert 895 <= found["repeats"]["unlabelled"] < 900
    assert f"{found['repeats']['unlabelled']} of the unlabelled rows" in summary
    for name, column in (("predictions", "prediction"), ("pseudo_labels", "label")):
        written = pq.read_table(tmp_path / "run" / name)
        assert written["id"].to_pylist() == list(range(1500))
        assert np.mean(written[column].to_numpy()[900:] == corpus["label"].to_numpy()) > 0.9


def test_classes_with_one_labelled_row_lower_the_claim(auto):
    labelled = toy.texts(40, 1)
    labels = [*labelled["label"].to_pylist()[:30], *(f"rare {letter}" for letter in "abcdefghij")]
    found, summary = auto(toy.texts(600), labelled.drop_columns("label").append_column("label", [labels]))
    assert found["cross_validation"]["untested_share"] == pytest.approx(0.25, abs=0.1)
    assert found["cross_validation"]["accuracy"] <= 1 - found["cross_validation"]["untested_share"]
    assert "count as wrong" in summary


def test_a_tie_on_few_rows_tells_nothing(auto):
    def easy(rows, seed):
        table = toy.texts(rows, seed)
        texts = [f"{row['text']} {' '.join([row['label']] * 30)}" for row in table.to_pylist()]
        return pa.table({"text": texts, "label": table["label"]})

    found, summary = auto(easy(300, 0), easy(21, 1))
    assert found["cross_validation"]["accuracy"] == found["cross_validation"]["baseline_accuracy"]
    assert "cannot tell whether the unlabelled data made a difference" in summary
    assert "(+0.0 points" in summary


@pytest.mark.parametrize("method", ["auto", "em"])
def test_a_skewed_corpus_is_not_given_the_labelled_mix(auto, method):
    task = skewed(toy.texts(2400)), toy.texts(45, 1), "--method", method
    found, _ = auto(*task, test=skewed(TEST))
    assert found["class_mix"]["art"] == pytest.approx(0.8, abs=0.12)
    even, _ = auto(*task, "--class-mix", "art=1", "food=1", "sport=1", test=skewed(TEST))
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


def test_it_works_on_terms_and_dense_features_together(auto):
    found, _ = auto(toy.texts(300), toy.texts(12, 1), "--features", "words", "lsa", "--dimensions", 5, test=TEST)
    assert {"naive bayes", "centroids on lsa"} < set(found["chosen"])
    assert found["test"]["accuracy"] > 0.9


def test_it_works_on_vectors(auto):
    found, _ = auto(vectors(600, 0), vectors(9, 1), "--vector-column", "vector", test=vectors(600, 2))
    assert gain(found) > 0.05


def test_it_learns_what_only_pairs_of_words_tell(auto):
    def reviews(rows, seed):
        random = np.random.default_rng(seed)
        negated, kind = random.random(rows) < 0.3, np.arange(rows) % 2
        texts = [
            f"the thing{random.integers(9)} was {'not ' * int(no)}{['bad', 'good'][good]}{random.integers(5)}"
            for no, good in zip(negated, kind, strict=True)
        ]
        return pa.table({"text": texts, "label": np.where(negated ^ kind, "glad", "sad")})

    found, _ = auto(reviews(400, 0), reviews(120, 1), test=reviews(200, 2))
    assert found["test"]["accuracy"] > 0.9
    assert found["chosen"][0] == "ridge on wording"


def test_a_rare_class_is_predicted_more_readily_than_its_probabilities_say(auto, tmp_path):
    def rare(rows, seed):
        table = toy.texts(rows, seed).to_pydict()
        kept = [at for at in range(rows) if at % 3 == 0 or at % 36 == 1]
        texts = [" ".join(table["text"][at].split()[:4]) for at in kept]
        return pa.table({"text": texts, "label": [table["label"][at] for at in kept]})

    auto(rare(3600, 0), rare(720, 1), "--probabilities")
    written = pq.read_table(tmp_path / "run" / "predictions").drop_null()
    food, predicted = written["probability_food"].to_numpy(), written["prediction"].to_numpy() == "food"
    assert food.mean() == pytest.approx(1 / 13, rel=0.2)
    assert food[predicted].min() < 0.4
    np.testing.assert_allclose(written["confidence"], np.where(predicted, food, 1 - food), atol=1e-6)
