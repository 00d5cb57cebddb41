import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import softcount
from softcount.corpus import plan
from softcount.methods.unsupervised import topics as method

PLANTED = [[f"{letter}{number}" for number in range(10)] for letter in "abcd"]


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    mixtures = random.dirichlet([0.4, 0.3, 0.2, 0.1], 300)
    return mixtures, [" ".join(random.choice(np.ravel(PLANTED), 40, p=np.repeat(row / 10, 10))) for row in mixtures]


@pytest.fixture
def learn(command, planted, one_worker, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "SMALLEST_SHARD", 16_000)
    monkeypatch.setattr(method, "SAMPLE_TOKENS", 3000)
    pq.write_table(pa.table({"text": [*planted[1], ""]}), tmp_path / "corpus.parquet")

    def call(name, *options, scheduler=one_worker):
        arguments = ["--topics", 4, "--out", tmp_path / name, "--scheduler", scheduler, *options]
        command("topics", tmp_path / "corpus.parquet", *arguments)
        return tmp_path / name

    return call


@pytest.mark.parametrize("name", ["gibbs", "variational"])
def test_recovers_planted_topics(learn, planted, metrics, name):
    run = learn("run", "--method", name, "--rounds", 4)
    assert list(map(sorted, json.loads((run / "topics.json").read_text()))) == PLANTED
    *mixtures, empty = pq.read_table(run / "predictions")["topics"].to_pylist()
    assert empty is None
    assert np.abs(mixtures - planted[0]).mean() < 0.04
    scores = metrics(run)
    assert [topic["weight"] for topic in scores["topics"]] == pytest.approx(planted[0].mean(axis=0), abs=0.02)
    assert 10 < scores["perplexity"] < 25  # 10 for documents of one topic, and 40 for a model that knows nothing
    for number, topic in enumerate(scores["topics"]):
        assert all(planted[0][row["row"]].argmax() == number for row in topic["typical"])
        assert topic["typical"][0]["text"] == planted[1][topic["typical"][0]["row"]]


def test_workers_and_resuming_change_nothing(learn, contents, three_workers):
    whole = learn("whole", "--rounds", 5)
    assert len(list((whole / "predictions").glob("part*"))) > 1
    learn("resumed", "--rounds", 3, scheduler=three_workers)
    assert contents(learn("resumed", "--rounds", 5, scheduler=three_workers)) == contents(whole)


def test_a_document_gets_one_mixture_alone_or_in_a_batch(learn, planted, metrics):
    run = learn("run", "--rounds", 1)
    model, texts = softcount.load(run), planted[1]
    written = pq.read_table(run / "predictions")["topics"].to_pylist()[:-1]
    assert model.transform(texts).tolist() == written
    assert [model.transform([text])[0].tolist() for text in texts[:5]] == written[:5]
    assert model.evaluate(texts)["npmi"] == pytest.approx(metrics(run)["npmi"])
    assert model.score(texts) > model.score([" ".join(np.ravel(PLANTED))])
    with pytest.raises(softcount.InputError, match="too few known words"):
        model.score(model.vocabulary_[:1])
    assert model.transform(["unheard of"]).sum() == pytest.approx(1)
    assert [model.vocabulary_[at] for at in model.components_.argmax(axis=1)] == [words[0] for words in model.topics_]


@pytest.mark.parametrize("name", ["gibbs", "variational"])
@pytest.mark.parametrize("texts", [["word"], ["two words", "", "two words"]])
def test_more_topics_than_tokens(one_worker, name, texts):
    model = softcount.TopicModel(topics=5, method=name, rounds=2, scheduler=one_worker)
    assert model.fit_transform(texts).sum(axis=1) == pytest.approx(1)
    json.dumps(model.metrics_, allow_nan=False)


def test_the_report_draws_the_objective_and_no_share_of_rows(learn):
    page = (learn("run", "--rounds", 2) / "report.html").read_text()
    assert "The objective by round" in page
    assert "The share that changed" not in page


def test_sweeps_are_for_gibbs_alone():
    with pytest.raises(softcount.InputError, match="has no use for --sweeps"):
        softcount.TopicModel(topics=2, method="variational", sweeps=3).fit(["two words"])
