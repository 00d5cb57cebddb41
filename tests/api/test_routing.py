"""Pipelines and searches, with scikit-learn's metadata routing on."""

import pickle

import numpy as np
import pytest
import sklearn
import toy
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

import softcount
from softcount.engine.launch.connection import connect_for_little
from softcount.jobs import learning

ROWS = toy.texts(40)
TEXTS, LABELS = ROWS["text"].to_pylist(), ROWS["label"].to_pylist()


@pytest.fixture(autouse=True)
def routing_and_no_cluster(monkeypatch):
    monkeypatch.setattr(
        learning, "cluster_with_scratch", lambda job, sources, scratch, watcher: connect_for_little(watcher)
    )
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def classifier():
    return softcount.Classifier(method="supervised", folds=0)


@pytest.mark.parametrize(
    ("estimator", "X", "y"),
    [
        (classifier(), TEXTS, LABELS),
        (softcount.Condenser(features="words"), TEXTS, LABELS),
        (softcount.TopicModel(topics=2, rounds=1, restarts=1), TEXTS, None),
        (softcount.BrownClusters(clusters=2, rounds=1), TEXTS, None),
        (softcount.Tagger(method="supervised", learner="hmm"), [["a", "dog"]] * 8, [["DET", "NOUN"]] * 8),
        (softcount.Aligner(rounds=1), [("le chat", "the cat"), ("le chien", "the dog")] * 4, ["0-0 1-1"] * 8),
        (softcount.Grammar(rounds=0), ["dogs bark"] * 8, ["(S (NP (N dogs)) (VP (V bark)))"] * 8),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_pipeline_scores_as_its_estimator_does(estimator, X, y):
    every = np.arange(len(X))
    # With routing on, scikit-learn 1.6.0 fails without `params`, whatever the estimator.
    results = cross_validate(make_pipeline(estimator), X, y, cv=[(every, every)], params={}, return_estimator=True)
    assert results["test_score"].tolist() == [results["estimator"][0][-1].score(X, y)]


def test_requested_rows_reach_fit_through_clones_and_pickles():
    estimator = pickle.loads(pickle.dumps(classifier().set_fit_request(labelled="known", test=True)))
    rows = {"known": toy.texts(12, 1), "test": toy.texts(15, 2)}
    search = GridSearchCV(make_pipeline(estimator), {"classifier__ngrams": [1]}, cv=2, error_score="raise")
    metrics = search.fit(TEXTS, LABELS, **rows).best_estimator_[-1].metrics_
    assert (metrics["rows"]["labelled"], metrics["test"]["rows"]) == (12, 15)
    clusterer = softcount.Clusterer(clusters=2, restarts=1).set_fit_request(test=True)
    assert len(make_pipeline(clusterer).fit_predict(TEXTS, test=rows["test"])) == len(TEXTS)
    assert "test" in clusterer.metrics_


def test_weights_reach_score_only_on_request():
    weights, folds = np.arange(40.0) ** 2, list(KFold(2).split(TEXTS))
    estimator = classifier().set_score_request(sample_weight=True)
    results = cross_validate(
        estimator, TEXTS, LABELS, cv=folds, params={"sample_weight": weights}, return_estimator=True
    )
    for (_, held), fitted, score in zip(folds, results["estimator"], results["test_score"], strict=True):
        right = (fitted.predict(TEXTS) == LABELS)[held]
        assert score == pytest.approx(np.average(right, weights=weights[held]))
        assert score != pytest.approx(right.mean())
    with pytest.raises(UnsetMetadataPassedError):
        cross_val_score(classifier(), TEXTS, LABELS, cv=folds, params={"sample_weight": weights})


def test_a_request_that_cannot_be_met_is_refused():
    with pytest.raises(TypeError, match="Did you mean 'labelled'"):
        classifier().set_fit_request(labeled=True)
    with pytest.raises(softcount.InputError, match="no weighted score"):
        softcount.Tagger().set_score_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=False), pytest.raises(RuntimeError, match="set_config"):
        classifier().set_fit_request(test=True)


def test_a_clones_requests_are_its_own():
    original = classifier().set_fit_request(test=True)
    clone(original).set_fit_request(test=False)
    assert original.get_metadata_routing().fit.requests["test"] is True
