from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import f1_score, homogeneity_completeness_v_measure

from softcount.metrics.partitions import partition_scores


@pytest.mark.parametrize(("kinds", "groups"), [(3, 5), (1, 4), (4, 1), (1, 1)])
def test_scores_match_plain_versions(kinds, groups):
    random = np.random.default_rng(0)
    classes, clusters = random.integers(kinds, size=40), random.integers(groups, size=40)
    pairs = ([a == b for a, b in combinations(labels, 2)] for labels in (classes, clusters))
    majority = sum(np.bincount(classes[clusters == cluster]).max() for cluster in set(clusters))
    expected = [*homogeneity_completeness_v_measure(classes, clusters), f1_score(*pairs), majority / 40]
    assert list(partition_scores(classes, clusters).values()) == pytest.approx(expected)


def test_a_row_in_no_cluster_is_never_right():
    assert partition_scores(np.array([0, 0, 1, 1]), np.array([0, 0, -1, -1]))["many_to_one"] == 0.5
