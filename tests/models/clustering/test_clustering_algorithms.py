import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

from softcount.engine.shards import Shards
from softcount.methods.rounds import Loop
from softcount.methods.unsupervised.clustering import refine
from softcount.models.clustering.centres import Centres
from softcount.models.clustering.distances import silhouette, squared_distances
from softcount.models.clustering.gaussians import ClusterMoments, Gaussians
from softcount.models.clustering.linkage import LINKAGES, Dendrogram, Leaves
from softcount.models.clustering.multinomials import Multinomials
from softcount.models.clustering.starts import STARTS

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def scattered(seed=0, rows=120):
    random = np.random.default_rng(seed)
    return (random.normal(size=(rows, 6)) * (random.random((rows, 6)) < 0.8)).astype(np.float32)


def rounds_from(start, matrix, rounds=5):
    return refine(Shards.here(matrix[:50], matrix[50:50], matrix[50:]), lambda: start, Loop(rounds))


@FORMS
def test_k_means_matches_scikit_learn_from_the_same_start(form):
    points = scattered()
    theirs = KMeans(4, init=points[:4], max_iter=5, tol=0).fit(points)
    ours = rounds_from(Centres.of_rows(points[:4]), form(points)).model
    np.testing.assert_allclose(ours.points.T, theirs.cluster_centers_, atol=1e-5)
    np.testing.assert_array_equal(ours.assign(form(points)), theirs.labels_)
    assert -ours.expect(form(points)).log_likelihood == pytest.approx(theirs.inertia_, rel=1e-5)


@pytest.mark.filterwarnings("ignore:Best performing")
@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_gaussians_match_scikit_learn_from_the_same_start(covariance):
    points, full = scattered().astype(float), covariance == "full"
    moments = ClusterMoments.of(points - 1, np.eye(3)[np.digitize(points[:, 0], [-0.5, 0.5])], full)
    start = Gaussians.estimate(moments, np.ones(6), np.full(6, 1e-3))
    precisions = start.whiteners @ start.whiteners.transpose(0, 2, 1) if full else start.whiteners**2
    given = {"weights_init": np.exp(start.log_weights), "means_init": start.means + 1, "precisions_init": precisions}
    theirs = GaussianMixture(3, covariance_type=covariance, reg_covar=1e-3, max_iter=5, tol=0, **given).fit(points)
    outcome = rounds_from(start, points)
    np.testing.assert_allclose(outcome.model.means + 1, theirs.means_, atol=1e-8)
    np.testing.assert_array_equal(outcome.model.assign(points), theirs.predict(points))
    assert outcome.history[-1]["objective"] / len(points) == pytest.approx(theirs.lower_bound_)
    assert outcome.model.bic(points) == pytest.approx(theirs.bic(points))


def test_the_multinomial_mixture_never_loses_likelihood():
    matrix, labels = toy.counts(300)
    outcome = rounds_from(Multinomials.at_random(0.1, matrix, 3, np.random.default_rng(0)), matrix, 8)
    assert (np.diff([record["objective"] for record in outcome.history]) > 0).all()
    assert adjusted_rand_score(labels, outcome.model.assign(matrix)) > 0.6


@FORMS
@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkages_match_scipy(linkage, form):
    points = scattered(1)
    theirs, ours = hierarchy.linkage(points, linkage), Dendrogram.of(form(points), np.ones(120), linkage)
    np.testing.assert_allclose(np.column_stack([ours.children, ours.heights, ours.totals(ours.weights)]), theirs)
    assigned = Leaves.cut(form(points), ours, 7).assign(form(points))
    assert adjusted_rand_score(assigned, hierarchy.fcluster(theirs, 7, "maxclust")) == 1


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_weighted_leaf_is_so_many_equal_rows(linkage):
    points, weights = scattered(2, 20), np.arange(20) % 4 + 1
    theirs = hierarchy.linkage(np.repeat(points, weights, axis=0), linkage)
    np.testing.assert_allclose(Dendrogram.of(points, weights.astype(float), linkage).heights, theirs[-19:, 2])


@pytest.mark.parametrize("start", ["k-means++", "ward", "contrast"])
def test_starts_find_groups_that_lie_far_apart(start):
    groups = np.arange(90) % 3
    points = sparse.csr_array(np.abs(scattered(rows=90)) + 50 * np.eye(6, dtype=np.float32)[groups])
    centres = rounds_from(STARTS[start](points, 3, np.random.default_rng(0)), points, 1).model
    assert adjusted_rand_score(groups, centres.assign(points)) == 1


def test_silhouette_matches_scikit_learn():
    points = scattered()
    clusters = np.append(np.digitize(points[1:, 0], [-0.5, 0.5]), 9)
    distances = np.sqrt(squared_distances(points, points))
    assert silhouette(distances, clusters) == pytest.approx(silhouette_score(points, clusters), abs=1e-6)
