import pytest
import toy
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import softcount

ROWS = toy.texts(150)
TEXTS, LABELS = ROWS["text"].to_pylist(), ROWS["label"].to_pylist()


@pytest.fixture
def topics(one_worker):
    return softcount.TopicModel(topics=3, rounds=2, scheduler=one_worker)


def test_labels_meant_for_a_later_step_are_ignored(topics, one_worker):
    assert make_pipeline(topics, LogisticRegression()).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.6
    words = softcount.BrownClusters(clusters=3, scheduler=one_worker)
    assert words.fit(TEXTS, LABELS).predict(TEXTS[:5]) == words.fit(TEXTS).predict(TEXTS[:5])


def test_an_iterator_gives_an_answer_for_each_of_its_rows(topics, one_worker):
    assert topics.fit_transform(iter(TEXTS)).shape == (150, 3)
    assert softcount.Clusterer(clusters=3, scheduler=one_worker).fit_predict(iter(TEXTS)).shape == (150,)
