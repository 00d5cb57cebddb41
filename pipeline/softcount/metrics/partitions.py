"""Scores of clusters against known classes, without scikit-learn's slow import."""

import numpy as np
from scipy import sparse
from scipy.special import entr

from softcount.arrays import Ints


def partition_scores(classes: Ints, clusters: Ints) -> dict[str, float]:
    """Score clusters against classes. Rows in no cluster (-1) form one more, and are wrong in many-to-one accuracy."""
    table = sparse.csr_array((np.ones(len(classes), np.int64), (clusters + 1, classes)))
    parts = table.data, table.sum(axis=0), table.sum(axis=1)
    joint, of_classes, of_clusters = (float(entr(counts / len(classes)).sum()) for counts in parts)
    shared = max(of_classes + of_clusters - joint, 0)
    homogeneity, completeness = (min(shared / whole, 1) if whole else 1 for whole in (of_classes, of_clusters))
    both, same_class, same_cluster = (float((counts * (counts - 1)).sum()) for counts in parts)
    return {
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": 2 * homogeneity * completeness / (homogeneity + completeness or 1),
        "pairwise_f": 2 * both / (same_class + same_cluster) if same_class + same_cluster else 1,
        "many_to_one": float(table.max(axis=1).toarray()[1:].sum() / len(classes)),
    }
