"""Runs `cluster`: clusters the corpus, and describes each cluster."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from softcount.arrays import Ints, Matrix
from softcount.corpus.columns.column import Columns
from softcount.corpus.columns.labels import Label
from softcount.errors import InputError
from softcount.features.dense.measurements import Vectors
from softcount.features.kinds import TABLE
from softcount.features.text.corpus_passages import without_passages
from softcount.jobs.sources import text_column
from softcount.jobs.workspace import Learned, Workspace
from softcount.labels.labelled import rows_to_score
from softcount.methods.classification.problem import SAMPLE_ROWS, draw
from softcount.methods.unsupervised.cluster_count import compare_counts
from softcount.methods.unsupervised.clustering import Clustering, Points
from softcount.models.clustering.linkage import Leaves
from softcount.models.rows import Rows, View
from softcount.trained.clustering import ClusterModel, Filled, cluster_table
from softcount.verbs.cluster import dendrogram
from softcount.verbs.cluster.descriptions import describe_clusters
from softcount.verbs.cluster.methods import clustering, usual_features
from softcount.verbs.cluster.spec import Spec
from softcount.verbs.cluster.summary import summarise
from softcount.verbs.shared.feature_choice import feature_names, input_columns, refuse_unused_options
from softcount.verbs.shared.featurising import featuriser, outline

MOST_CANDIDATES = 20  # numbers of clusters that `auto` tries, each of which is a clustering of a sample


def learn(job: Spec, workspace: Workspace) -> Learned:
    view = View(feature_names(job, usual_features(job)))
    refuse_unused_options(job, view.names if view.names == (TABLE,) else [*view.names, "words"])  # for the top words
    answers = {"label": Label((job.label_column,), "--label-column")}
    inputs = input_columns(job, view.names, workspace, answers)
    test = rows_to_score("test", workspace, {**inputs, **answers})
    corpus = workspace.corpus({**_shown(job), **inputs})
    workspace.foresee(outline(job, corpus, view.names, job.most_clusters if job.clusters == "auto" else job.clusters))
    features = featuriser(job, corpus, workspace)
    features.analyser = without_passages(features.analyser, corpus, job.seed)
    if "words" in view.names:
        features.cached("words")  # The top words are found in them.
    encoder, rows = features.encode(view.names)
    shards = rows.map(Filled.of, view).cache("encode")

    size = shards.map(_rows).sum("count", len)
    counts = _counts(job, size)
    sample = draw(shards.map(_rows), SAMPLE_ROWS / size, job.seed)
    points = Points(shards.map(_matrix), size, sample.matrices[""])
    method = clustering(job, points.sample, counts[-1])
    clusters, evidence = workspace.stage("number of clusters", lambda: _chosen(job, method, points, counts))
    outcome = method(points, clusters, workspace.loop(job.method, job.rounds, job.tolerance))

    own = points.corpus.map(outcome.model.assign).cache("assign")
    sizes = own.sum("count", np.bincount, minlength=clusters)
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))
    assigned = shards.zip(own).map(_renumbered, numbers)
    found = describe_clusters(features, shards, assigned, int(np.count_nonzero(sizes)), points.sample.shape[1])
    words = [cluster["words"] for cluster in found]
    model = ClusterModel(inputs, answers, encoder, view, outcome.model, numbers, tuple(map(tuple, words)))

    metrics: dict[str, Any] = {"method": job.method, "rows": {"clustered": size, "empty": corpus.rows - size}}
    metrics |= {"clusters": found} | evidence | outcome.metrics
    if test is not None:
        metrics["test"] = model.evaluate(test)
    outputs, figures = {}, []
    if isinstance(leaves := outcome.model, Leaves):
        exact = len(leaves.clusters) == size
        metrics |= {"exact": exact, "leaves": len(leaves.clusters)}
        outputs = dendrogram.tables(leaves, numbers, sample.numbers if exact else None, _unit(model))
        figures = [dendrogram.figure(leaves, numbers, words)]
    summary = summarise(metrics, clusters, figures)
    return Learned(model, metrics, summary, (corpus, assigned.map(cluster_table)), outputs)


def _shown(job: Spec) -> Columns:
    """The text column to read beside vectors. It is not learned from, but is used to describe the clusters."""
    return {"text": replace(text_column(job), required=False)} if job.vector_column else {}


def _counts(job: Spec, size: int) -> list[int]:
    """The numbers of clusters to choose among."""
    if job.clusters == "auto":
        fewest, most = job.fewest_clusters, job.most_clusters
    else:
        fewest = most = job.clusters
    if size < fewest:
        raise InputError(f"Only {size:,} rows have usable features, too few for {fewest:,} clusters. Ask for fewer.")
    return sorted({round(count) for count in np.linspace(fewest, min(most, size), MOST_CANDIDATES)})


def _chosen(job: Spec, method: Clustering, points: Points, counts: list[int]) -> tuple[int, dict[str, Any]]:
    if job.clusters != "auto":
        return job.clusters, {}
    candidates = compare_counts(method, points, counts, job.seed)
    return max(candidates, key=lambda one: one.merit).clusters, {"candidates": list(map(asdict, candidates))}


def _unit(model: ClusterModel) -> float:
    """The factor by which the user's own vectors were scaled, so that heights can be reported in their units."""
    step, *others = model.encoder.steps.values()
    return step.scale if isinstance(step, Vectors) and not others else 1.0


def _rows(shard: Filled) -> Rows:
    return shard.rows


def _matrix(shard: Filled) -> Matrix:
    return shard.matrix


def _renumbered(shard: tuple[Filled, Ints], numbers: Ints) -> Ints:
    filled, clusters = shard
    return np.asarray(filled.among_all(numbers[clusters], -1))
