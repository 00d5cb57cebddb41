"""Label propagation against its closed form, on dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

from softcount.engine.shards import Shards
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.propagation import LabelPropagation
from softcount.methods.rounds import Loop
from softcount.models.neighbours.knn import Knn
from softcount.models.rows import Examples, Rows, View

K, ALPHA, LABELLED = 7, 0.9, 6
METHOD = LabelPropagation(View(("x",)), Knn(K), ALPHA)
LOOP = Loop(20, 1e-10)
POINTS, TRUTH = make_moons(400, noise=0.08, random_state=0)
POINTS = POINTS.astype(np.float32)


def problem(points=POINTS, shards=3, form=np.asarray):
    rows = Rows(np.arange(len(points)), {"x": form(points)})
    parts = map(rows.take, np.array_split(np.arange(LABELLED, len(points)), shards))
    return Problem.of(Examples.of(rows.take(np.arange(LABELLED)), TRUTH[:LABELLED], 2), Shards.here(*parts)), rows


def chosen(distances):
    return (np.argsort(np.argsort(distances)) < K).astype(float)


def closed_form(links, seeds):
    np.fill_diagonal(links, 0)
    scales = links.sum(axis=1) ** -0.5
    mass = np.linalg.solve(np.eye(len(links)) - ALPHA * scales[:, None] * links * scales, seeds)
    return mass / mass.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_whole_graph_gives_the_closed_form(form):
    points = np.random.default_rng(0).standard_normal((120, 5), np.float32)
    choices = chosen(cdist(points, points) + np.diag(np.full(120, np.inf)))
    seeds = np.eye(2)[TRUTH[:120]] * (np.arange(120) < LABELLED)[:, None]
    given, rows = problem(points, form=form)
    outcome = METHOD(given, LOOP)
    assert outcome.stop_reason == "converged"
    assert outcome.model.scorer.shares(rows.matrices["x"]) == pytest.approx(closed_form(choices + choices.T, seeds))


@pytest.mark.parametrize("shards", [1, 5])
def test_the_anchor_graph_gives_its_closed_form(shards):
    nodes = replace(METHOD, anchors=40)(problem(shards=shards)[0], LOOP).model.scorer
    shared = chosen(cdist(POINTS, nodes.points))
    assert len(nodes.points) == 40
    assert nodes.targets == pytest.approx(
        closed_form(shared.T @ shared, shared[:LABELLED].T @ np.eye(2)[TRUTH[:LABELLED]])
    )


@pytest.mark.parametrize("anchors", [None, 200])
def test_labels_follow_the_moons_and_never_reach_an_island(anchors):
    island = 50 + np.random.default_rng(0).random((60, 2), np.float32)
    given, rows = problem(np.vstack([POINTS, island]))
    outcome = replace(METHOD, anchors=anchors)(replace(given, mix=np.array([0.5, 0.5])), LOOP)
    scores = outcome.model.scores(rows)
    assert np.mean(scores[:400].argmax(axis=1) == TRUTH) > 0.95
    assert np.isfinite(scores[:400]).all()
    assert np.isneginf(scores[400:]).all()
    assert outcome.history[-1]["unreached"] == 60
