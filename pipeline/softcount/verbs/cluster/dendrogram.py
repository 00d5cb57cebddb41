"""A linkage's tree, as tables for the run folder and as a figure for the report."""

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.models.clustering.linkage import Leaves
from softcount.report.figures import ClusterTree, Node

DRAWN_LEAVES = 40


def tables(leaves: Leaves, numbers: Ints, rows: Ints | None, unit: float) -> dict[str, pa.Table]:
    """Return the tables of merges and of leaves. The merges' first four columns are SciPy's linkage matrix.

    `rows` gives each leaf's row number, or is None if the leaves are micro-clusters.
    """
    tree, count = leaves.dendrogram, len(leaves.clusters)
    merges = {
        "left": tree.children[:, 0],
        "right": tree.children[:, 1],
        "height": tree.heights / unit,
        "leaves": tree.totals(np.ones(count)).astype(np.int64),
        "rows": tree.totals(tree.weights).astype(np.int64),
    }
    ends = {
        "row": pa.nulls(count, pa.int64()) if rows is None else rows,
        "rows": tree.weights.astype(np.int64),
        "cluster": numbers[leaves.clusters],
    }
    return {"dendrogram.parquet": pa.table(merges), "leaves.parquet": pa.table(ends)}


def figure(leaves: Leaves, numbers: Ints, words: list[list[str]]) -> ClusterTree:
    """The last merges: down to the clusters, if they are few enough."""
    tree, count = leaves.dendrogram, len(leaves.clusters)
    tops = tree.cut(min(len(numbers), DRAWN_LEAVES))

    def node(number: int) -> Node:
        if (under := tops == number).any():
            cluster = np.bincount(numbers[leaves.clusters[under]], tree.weights[under]).argmax()
            told = " ".join(words[cluster][:5]) if cluster < len(words) else ""
            return Node(f"{cluster} ({tree.weights[under].sum():,.0f} rows) {told}"[:80], height=0)
        merge = number - count
        return Node(children=list(map(node, tree.children[merge])), height=float(tree.heights[merge]))

    return ClusterTree("The last merges", node(2 * count - 2), "A branch is named after its largest cluster.")
