import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from softcount.models.neighbours import nearest as search
from softcount.models.neighbours.knn import Knn
from softcount.models.neighbours.nearest import k_nearest

FORMS = [np.asarray, sparse.csr_array]


def cloud(seed, rows, width=7):
    return np.random.default_rng(seed).standard_normal((rows, width), np.float32)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("leave_out", [False, True])
def test_the_neighbours_are_those_of_a_full_sort(form, leave_out, monkeypatch):
    monkeypatch.setattr(search, "BLOCK_PAIRS", 1)
    points = cloud(0, 200)
    queries = points[:150] if leave_out else cloud(1, 150)
    exact = cdist(queries, points, "sqeuclidean")
    if leave_out:
        np.fill_diagonal(exact, np.inf)
    found = k_nearest(form(queries), form(points), 5, leave_out)
    assert np.array_equal(found, np.argsort(exact)[:, :5])


def test_ties_go_to_the_earlier_point_even_far_from_the_origin():
    grid = np.random.default_rng(0).integers(3, size=(300, 4)).astype(np.float32) + 10_000
    found = k_nearest(grid[:100], grid[100:], 9)
    assert np.array_equal(found, np.argsort(cdist(grid[:100], grid[100:]), kind="stable")[:, :9])


@pytest.mark.parametrize("form", FORMS)
def test_all_that_tie_with_the_last_neighbour_vote(form):
    grid = np.random.default_rng(0).integers(2, size=(140, 3)).astype(np.float32)
    points, queries, targets = grid[:100], grid[100:] + np.float32([0, 0, 2]), np.eye(3)[np.arange(100) % 3]
    squares = cdist(queries, points, "sqeuclidean")
    votes = (squares <= np.sort(squares)[:, 2:3]) / squares @ targets
    shares = Knn(3).fit(form(points), targets).shares(form(queries))
    assert shares == pytest.approx(votes / votes.sum(axis=1, keepdims=True), abs=1e-3)


def test_a_row_gets_the_same_bits_alone_as_in_a_batch():
    queries, model = cloud(0, 70, 50), Knn().fit(cloud(1, 300, 50), np.eye(3)[np.arange(300) % 3])
    assert np.array_equal(model.scores(queries), np.concatenate([model.scores(row[None]) for row in queries]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_votes_match_scikit_learn(form, metric):
    points, queries, labels = cloud(0, 100), cloud(1, 40), np.arange(100) % 3
    power = 2 if metric == "euclidean" else 1  # the cosine distance is already a square
    peer = KNeighborsClassifier(5, weights=lambda distances: distances**-power, metric=metric).fit(points, labels)
    shares = Knn(5, metric).fit(form(points), np.eye(3)[labels]).shares(form(queries))
    assert shares == pytest.approx(peer.predict_proba(queries), abs=1e-3)


@pytest.mark.parametrize("form", FORMS)
def test_a_point_has_the_only_vote_on_itself_though_k_exceeds_the_points(form):
    points = form(cloud(0, 3))
    assert np.array_equal(Knn(9).fit(points, np.eye(3)).shares(points), np.eye(3))
