"""The first rows to label, from a run of `cluster`, when there are no classes yet."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.formats.tables.escaping import SUGGESTION
from softcount.jobs.sources import carried
from softcount.labels.labelled import with_labels
from softcount.methods.classification.active import typical_of_clusters
from softcount.methods.classification.open_set.space import learn_space
from softcount.report.summary import Summary
from softcount.trained.clustering import ClusterModel
from softcount.verbs.cluster.spec import Spec as ClusterSpec
from softcount.verbs.suggest.pool import DIMENSIONS, Pool
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import beside_inputs, write_sheet
from softcount.verbs.suggest.spec import Spec

NAMING_WORDS = 3


def suggest_from_clusters(job: Spec, model: ClusterModel, run: Reopened) -> Summary:
    training = run.trained.job
    assert isinstance(training, ClusterSpec)
    corpus = run.picking.corpus(model.inputs)
    pool = Pool.of(corpus.read(*carried(training), *model.inputs), corpus.rows, model.encoder, job.seed)
    labelled = run.trained.rows("labelled", {**model.inputs, **model.answers})
    fresh = pool.is_fresh(pool.table[:0] if labelled is None else with_labels(labelled), model.inputs)
    table = _sheet(pool, fresh, model, training, job.count, job.seed)
    if not len(table):
        return Summary("No row is left to label, so nothing was written.")
    notes = write_sheet(job.out, table, model.inputs)
    answer = (
        f"Wrote {len(table):,} rows of {len(pc.unique(table['cluster'])):,} clusters to {job.out}. Fill in "
        f"`{training.label_column}` with classes of your own, and give the file to classify as --labelled."
    )
    return Summary(answer, ["A class may take in several clusters, or only a part of one.", *notes])


def _sheet(pool: Pool, fresh: Bools, model: ClusterModel, job: ClusterSpec, count: int, seed: int) -> pa.Table:
    """Typical rows of each cluster, side by side. The suggested label is the cluster's top words."""
    clusters = model.assign(pool.table) if len(pool.table) else np.zeros(0, np.int64)
    offered = np.flatnonzero(fresh & (clusters >= 0))
    if not len(offered):
        return pool.table[:0]
    points = learn_space(pool.rows, model.view.names, DIMENSIONS, seed).of(pool.rows.take(offered))
    picked = offered[typical_of_clusters(points, clusters[offered], count, seed)]
    names = [f"cluster {number}" for number in range(len(model.numbers))]
    for number, words in enumerate(model.top_words):
        names[number] = " ".join(words[:NAMING_WORDS]) or names[number]
    columns = {
        job.label_column: pa.nulls(len(picked), pa.string()),
        SUGGESTION: pa.array(names).take(clusters[picked]),
        "cluster": clusters[picked],
    }
    return beside_inputs(pool.table.take(picked), columns, job.id_column, model.inputs)
