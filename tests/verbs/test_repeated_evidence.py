"""Twenty rows, fifteen times each, give no more certainty than twenty rows, wherever they are scored."""

import numpy as np
import pyarrow as pa
import pytest
import toy

import softcount
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokeniser
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.metrics.significance import wilson_interval

COPIES = np.tile(np.arange(20), 15)


def rows(count, seed):
    matrix, classes = toy.counts(count, seed, terms=300, length=6)
    texts = [" ".join(f"w{term}" for term in np.repeat(np.arange(300), row)) for row in matrix.toarray().astype(int)]
    return pa.table({"text": texts, "label": np.array(["art", "food", "sport"])[classes]})


def sentences(count, seed, tags):
    random = np.random.default_rng(seed)
    words = random.integers(40, size=(count, 6))
    tagged = np.array(tags)[(words + (random.random(words.shape) < 0.2)) % len(tags)]
    spelt = [["abcdefgh"[word % 8] + "vwxyz"[word // 8] for word in row] for row in words]
    return pa.table({"tokens": spelt, "tags": tagged.tolist()})


def doubts(scores):
    return np.hstack([value for key, value in scores.items() if key.endswith(("_interval", "p_value"))])


def assert_as_sure(metrics, others, name, other_name=None):
    assert doubts(metrics[name]) == pytest.approx(doubts(others[other_name or name]))


def test_in_classify_and_evaluate(one_worker):
    corpus, labelled, few = rows(200, 0).select(["text"]), rows(30, 1), rows(20, 2)
    once, often = (
        softcount.Classifier(method="em", rounds=1, scheduler=one_worker).fit(
            corpus, labelled=labelled, dev=scored, test=scored
        )
        for scored in (few, few.take(COPIES))
    )
    assert_as_sure(often.metrics_, once.metrics_, "dev")
    assert_as_sure(often.metrics_, once.metrics_, "test")
    assert doubts(once.evaluate(few.take(COPIES))) == pytest.approx(doubts(once.evaluate(few)))


def test_in_the_candidates_of_auto(one_worker):
    estimator = softcount.Classifier(rounds=1, scheduler=one_worker)
    estimator.fit(rows(200, 0).select(["text"]), labelled=rows(30, 1), dev=rows(20, 2).take(COPIES))
    assert min(np.ptp(one["interval"]) for one in estimator.metrics_["candidates"]) > 0.16  # as for 20 of 20


def test_with_several_labels_to_a_row(one_worker):
    few = rows(20, 2)
    estimator = softcount.Classifier(multi_label=True, rounds=1, scheduler=one_worker)
    estimator.fit(rows(200, 0).select(["text"]), labelled=rows(30, 1), dev=few, test=few.take(COPIES))
    assert_as_sure(estimator.metrics_, estimator.metrics_, "dev", "test")


@pytest.mark.parametrize("tags", [["N", "V", "A"], ["O", "B-X", "O", "B-Y"]])
def test_in_tag(tags, one_worker):
    few, raw = sentences(20, 2, tags), sentences(100, 0, tags).select(["tokens"])
    estimator = softcount.Tagger(scheduler=one_worker)
    estimator.fit(raw, labelled=sentences(15, 1, tags), dev=few.take(COPIES), test=few)
    assert np.ptp(estimator.metrics_["test"]["gain_interval"]) > 0
    assert_as_sure(estimator.metrics_, estimator.metrics_, "dev", "test")


def test_rows_of_a_table_are_repeats_unless_they_are_equal_by_chance(one_worker):
    random = np.random.default_rng(0)
    for values, as_sure_as in ((1000, 20), (2, 300)):
        few = pa.table({name: random.integers(values, size=20) for name in "abcd"} | {"label": ["x", "y"] * 10})
        estimator = softcount.Classifier(method="supervised", folds=0, feature_columns=["*"], scheduler=one_worker)
        scores = estimator.fit(few).evaluate(few.take(COPIES))
        assert scores["accuracy_interval"] == pytest.approx(wilson_interval(scores["accuracy"], as_sure_as))


def test_copies_of_a_tables_rows_are_not_on_both_sides_of_a_fold(one_worker):
    random = np.random.default_rng(0)
    noise = pa.table({f"x{at}": random.normal(size=20) for at in range(30)} | {"label": ["x", "y"] * 10})
    estimator = softcount.Classifier(method="supervised", feature_columns=["*"], scheduler=one_worker)
    scores = estimator.fit(noise.take(COPIES)).metrics_["cross_validation"]
    assert scores["rows"] == 20
    assert scores["accuracy_interval"][0] < 0.5


@pytest.mark.parametrize("folds", [1, 3])
def test_nor_are_copies_of_a_tagged_sentence(folds):
    tokens = Tokeniser().tokenise(pa.array([f"sentence n{number}" for number in COPIES], pa.large_string()))
    problem = TaggingProblem(Tagged(tokens, np.zeros(600, np.int32), 1), None, 0)
    assert len(problem.trials(folds)) == folds
    for training, held_out in problem.trials(folds):
        assert len(held_out)
        assert set(training.tokens.words) & set(held_out.tokens.words) == {tokens.words[0]}


def test_unless_the_raw_text_has_them_as_often():
    tokens = Tokeniser().tokenise(pa.array([f"sentence n{at % 3}" for at in range(30)], pa.large_string()))
    [(training, held_out)] = TaggingProblem(Tagged(tokens, np.zeros(60, np.int32), 1), Shards.here(tokens), 60).trials()
    assert set(training.tokens.words) == set(held_out.tokens.words) == set(tokens.words)
