"""The first rows to label, from a run of `cluster`, when there are no classes yet."""

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools
from softcount.corpus.formats.tables.escaping import SUGGESTION
from softcount.methods.classification.active import typical_of_clusters
from softcount.methods.classification.open_set.space import learn_space
from softcount.models.rows import Rows
from softcount.tasks.verbs.cluster.model import ClusterModel
from softcount.tasks.verbs.cluster.spec import Spec as ClusterSpec
from softcount.tasks.verbs.suggest.sheet import beside_inputs

DIMENSIONS = 100
NAMING_WORDS = 3


def sheet_from_clusters(
    pool: pa.Table, rows: Rows, fresh: Bools, model: ClusterModel, job: ClusterSpec, count: int, seed: int
) -> pa.Table:
    """Typical rows of each cluster, side by side. The suggested label is the cluster's top words."""
    clusters = model.assign(pool) if len(pool) else np.zeros(0, np.int64)
    offered = np.flatnonzero(fresh & (clusters >= 0))
    if not len(offered):
        return pool[:0]
    points = learn_space(rows, model.view.names, DIMENSIONS, seed).of(rows.take(offered))
    picked = offered[typical_of_clusters(points, clusters[offered], count, seed)]
    names = [f"cluster {number}" for number in range(len(model.numbers))]
    for number, words in enumerate(model.top_words):
        names[number] = " ".join(words[:NAMING_WORDS]) or names[number]
    columns = {
        job.label_column: pa.nulls(len(picked), pa.string()),
        SUGGESTION: pa.array(names).take(clusters[picked]),
        "cluster": clusters[picked],
    }
    return beside_inputs(pool.take(picked), columns, job.id_column, model.inputs)
