"""The first rows to label, from a run of `cluster`, when there are no classes yet."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.formats.tables.escaping import SUGGESTION
from softcount.labels.chosen import Reason
from softcount.labels.picking import Aim, pick
from softcount.methods.classification.active import DIMENSIONS, typical_of_clusters
from softcount.methods.classification.space import learn_space
from softcount.report.summary import Summary
from softcount.trained.clustering import ClusterModel
from softcount.verbs.cluster.spec import Spec as ClusterSpec
from softcount.verbs.suggest.pool import Supply
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import blank_answers, sheet
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.suggest.summary import written

NAMING_WORDS = 3


def suggest_from_clusters(job: Spec, model: ClusterModel, run: Reopened) -> Summary:
    """Typical rows of each cluster, side by side. The suggested label is the cluster's top words."""
    training = run.trained.job
    assert isinstance(training, ClusterSpec)
    supply = Supply.of(run, model.inputs, model.answers, job.seed)
    table, rows = supply.encoded_pool(model.encoder)
    clusters = model.assign(table) if len(table) else np.zeros(0, np.int64)

    def typical(among: Ints, count: int) -> Ints:
        if not len(among := among[clusters[among] >= 0]):
            return among
        points = learn_space(rows, model.view.names, DIMENSIONS, job.seed).of(rows.take(among))
        return among[typical_of_clusters(points, clusters[among], count, job.seed)]

    picks = pick(supply.offer(table), job.count, job.seed, Aim(Reason.TYPICAL, typical))
    names = [f"cluster {number}" for number in range(len(model.numbers))]
    for number, words in enumerate(model.top_words):
        names[number] = " ".join(words[:NAMING_WORDS]) or names[number]
    own = pa.array(clusters[picks.rows], mask=clusters[picks.rows] < 0)
    columns = blank_answers(training, len(own)) | {SUGGESTION: pa.array(names).take(own), "cluster": own}
    filled = sheet(table, picks, columns, training.id_column, model.inputs)
    summary = written(job, run, supply, picks, filled, f"Fill in `{training.label_column}` with classes of your own")
    return replace(summary, notes=["A class may take in several clusters, or only a part of one.", *summary.notes])
