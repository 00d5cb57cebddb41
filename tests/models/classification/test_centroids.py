import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity

from softcount.models.classification.centroids import Centroids, Discriminant

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(1, [1, 2, 3, 4], (80, 4)).astype(np.float32)
TARGETS = RANDOM.dirichlet(np.ones(3), 80)


def test_the_discriminant_is_ridge_regression():
    ridge = Ridge(alpha=0.1 * POINTS.var(axis=0).mean() * len(POINTS)).fit(POINTS, TARGETS)
    scores = Discriminant.of(POINTS, 0.1).fit(POINTS, TARGETS).scores(POINTS)
    np.testing.assert_allclose(scores, ridge.predict(POINTS) - TARGETS.mean(axis=0), atol=1e-5)


def test_centroids_score_by_cosine_from_the_centre():
    centre = POINTS.mean(axis=0)
    centred = POINTS - centre
    cosines = Centroids(centre).fit(POINTS, TARGETS).scores(POINTS) / np.linalg.norm(centred, axis=1, keepdims=True)
    np.testing.assert_allclose(cosines, cosine_similarity(centred, TARGETS.T @ centred), atol=1e-4)


def test_oblique_centroids_ignore_the_centres_direction():
    centre = POINTS.mean(axis=0)
    model = Centroids(centre, oblique=True).fit(POINTS, TARGETS)
    np.testing.assert_allclose(model.scores(POINTS + 5 * centre), model.scores(POINTS), atol=1e-3)
