"""Runs `suggest`: picks the rows that a person should label next, or check."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Floats
from softcount.corpus.columns.column import ROW, Columns
from softcount.corpus.corpus import Source
from softcount.engine.launch.connection import connect
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.features.dense.lsa import learn_lsa
from softcount.features.encoder import Encoder
from softcount.methods.classification.active import least_sure, worth_labelling
from softcount.models.rows import Rows, View
from softcount.report.summary import Summary
from softcount.store.checkpoints import Checkpoints
from softcount.store.outputs import MANIFEST
from softcount.store.place import Place
from softcount.tasks.job.options import LabelOptions
from softcount.tasks.job.values import make_job, paths, resolved
from softcount.tasks.job.verbs import VERBS
from softcount.tasks.labelling.classifier import ClassifierModel
from softcount.tasks.labelling.groups import identities
from softcount.tasks.labelling.labels import answer_columns, with_labels
from softcount.tasks.run.saved import load_model
from softcount.tasks.run.sources import carried, files
from softcount.tasks.run.workspace import Workspace
from softcount.tasks.verbs.classify.multi_label.model import MultiLabelModel
from softcount.tasks.verbs.cluster.model import ClusterModel
from softcount.tasks.verbs.cluster.spec import Spec as ClusterSpec
from softcount.tasks.verbs.suggest import opinions
from softcount.tasks.verbs.suggest.clusters import sheet_from_clusters
from softcount.tasks.verbs.suggest.doubts import doubtful_labels
from softcount.tasks.verbs.suggest.entities import rows_to_annotate
from softcount.tasks.verbs.suggest.sheet import WRITERS, sheet
from softcount.tasks.verbs.suggest.spec import Spec
from softcount.tasks.verbs.tag.entities.model import EntityModel
from softcount.tasks.verbs.tag.spec import Spec as TagSpec

POOL_ROWS = 10_000  # drawn at random
DIMENSIONS = 100

Labeller = ClassifierModel | MultiLabelModel
TrainingJob = LabelOptions | TagSpec | ClusterSpec


def perform(job: Spec, watcher: Watcher) -> Summary:
    return suggest(job, watcher, {})


def suggest(job: Spec, watcher: Watcher, in_memory: Mapping[str, Source]) -> Summary:
    """Rows `in_memory` stand in for the job's `data` or `labelled`."""
    model, out = load_model(job.run).model, Place.at(job.out)
    if isinstance(model, EntityModel):
        return _suggest_sentences(job, model, watcher, in_memory)
    if not isinstance(model, Labeller | ClusterModel):
        raise InputError(f"suggest takes a run of classify, condense or cluster, which {job.run} is not.")
    if not (write := WRITERS.get(job.out.rpartition(".")[2].lower())):
        raise InputError(f"--out must name a .csv or a .jsonl file, not {job.out}.")
    training = _with_kept_columns(job)
    if isinstance(model, ClusterModel):
        assert isinstance(training, ClusterSpec)
        return _suggest_from_clusters(job, model, training, watcher, in_memory)
    assert isinstance(training, LabelOptions)
    with _workspaces(job, training, watcher, in_memory) as (trained, picking):
        labelled, pool, rows = _read(training, trained, picking, model, job.seed)
    if isinstance(model, MultiLabelModel):
        found = opinions.of_label_sets(model.predictor, rows)
    else:
        found = opinions.of_classes(model.predictor, rows)
    points, known = _points(rows, model.encoder.encode(labelled), model.predictor.scorer.names, job.seed)
    fresh = np.flatnonzero(found.answered & _fresh(pool, labelled, model.inputs))
    if job.uncertain:
        fresh = fresh[least_sure(found.confidence[fresh], job.count)]
    picked = fresh[worth_labelling(points[fresh], found.posteriors[fresh], known, job.count, job.seed)]

    doubts = []  # A multi-label run has them in its report.
    if isinstance(model, ClassifierModel):
        doubts = doubtful_labels(labelled, rows, model, job.seed)
    if not len(picked):
        return Summary("No row is left to label, so nothing was written.", tables=doubts)
    table = sheet(pool.take(picked), found.suggested.take(picked), found.confidence[picked], training, model.inputs)
    out.write(write(table, model.inputs))
    # With --labelled, the labels that DATA holds would no longer be learned from.
    option = (
        "DATA, which holds the other labels" if len(labelled) and "labelled" not in trained.sources else "--labelled"
    )
    answer = f"Wrote {len(picked):,} rows to {job.out}. Fill in `{training.label_column}`, and add it to {option}."
    notes = [
        f"When you do, give --{name} as FILE=VALUE, since the run's --{name} does not apply to this file."
        for name in ("encoding", "header")
        if isinstance(getattr(training, name), str)
    ]
    if isinstance(model, MultiLabelModel):
        notes.append("List all of a row's labels. Write [] if none applies, since an empty cell stays unlabelled.")
    if not len(labelled) and not training.data:
        notes.append("No labelled row was found, so some of these may be labelled already. Name any with --labelled.")
    return Summary(answer, notes, doubts)


def _suggest_sentences(job: Spec, model: EntityModel, watcher: Watcher, in_memory: Mapping[str, Source]) -> Summary:
    if not job.out.lower().endswith(".jsonl"):
        raise InputError(f"Spans are lists, so --out must name a .jsonl file, not {job.out}.")
    training = _with_kept_columns(job)
    with _workspaces(job, training, watcher, in_memory) as (trained, picking):
        picked = rows_to_annotate(model, trained, picking, job.count, job.seed)
    if not len(picked):
        return Summary("No row is left to annotate, so nothing was written.")
    Place.at(job.out).write(WRITERS["jsonl"](picked, model.inputs))
    option = "--labelled" if "labelled" in trained.sources else "DATA"
    answer = f"Wrote {len(picked):,} rows to {job.out}. Correct their `spans`, and then add the file to {option}."
    return Summary(answer, ["The spans are model-labelled. Whatever is left in the file will be learned as true."])


def _suggest_from_clusters(
    job: Spec, model: ClusterModel, training: ClusterSpec, watcher: Watcher, in_memory: Mapping[str, Source]
) -> Summary:
    if job.uncertain:
        raise InputError("A run of cluster has no confidence to pick by. Leave out --uncertain.")
    with _workspaces(job, training, watcher, in_memory) as (trained, picking):
        corpus = picking.corpus(model.inputs)
        tables = corpus.read(*carried(training), *model.inputs)
        parts = tables.gather("pool", _pool, POOL_ROWS / max(corpus.rows, 1), job.seed, model.encoder)
        labelled = trained.rows("labelled", {**model.inputs, **model.answers})
    pool, rows = pa.concat_tables([table for table, _ in parts]), Rows.joined([rows for _, rows in parts])
    fresh = _fresh(pool, pool[:0] if labelled is None else with_labels(labelled), model.inputs)
    table = sheet_from_clusters(pool, rows, fresh, model, training, job.count, job.seed)
    if not len(table):
        return Summary("No row is left to label, so nothing was written.")
    Place.at(job.out).write(WRITERS[job.out.rpartition(".")[2].lower()](table, model.inputs))
    answer = (
        f"Wrote {len(table):,} rows of {len(pc.unique(table['cluster'])):,} clusters to {job.out}. Fill in "
        f"`{training.label_column}` with classes of your own, and give the file to classify as --labelled."
    )
    return Summary(answer, ["A class may take in several clusters, or only a part of one."])


@contextmanager
def _workspaces(
    job: Spec, training: TrainingJob, watcher: Watcher, in_memory: Mapping[str, Source]
) -> Iterator[tuple[Workspace, Workspace]]:
    """Check that --out may be written. Then open the run's own input, and the same with the rows to pick from."""
    out = Place.at(job.out)
    if out.exists() and not job.overwrite:
        raise InputError(f"{job.out} exists, and may hold labels. Name another file, or give --overwrite.")
    sources, offered = _sources(job, training, in_memory)
    if any(file.place == out for found in (offered, *sources.values()) if isinstance(found, list) for file in found):
        raise InputError(f"{job.out} is among the run's input. Name another file.")
    with ExitStack() as stack:
        stack.callback((scratch := Place.at(job.run) / f".scratch-{uuid4().hex}").remove)
        cluster = stack.enter_context(connect(job.scheduler, job.workers, watcher))
        trained = Workspace(training, sources, cluster, Checkpoints(), scratch / "trained")
        yield trained, replace(trained, sources=sources | {"data": offered}, scratch=scratch / "offered")


def _with_kept_columns(job: Spec) -> TrainingJob:
    training = training_job(job.run)
    return replace(training, keep_columns=job.keep_columns or training.keep_columns)


def training_job(run: str) -> TrainingJob:
    if not (file := Place.at(run) / "job.toml").exists():
        raise InputError(f"{run} has no job.toml to say which rows are labelled. Name the --out folder of a run.")
    values = tomllib.loads(file.read().decode())
    training = make_job(VERBS[str(values.pop("verb"))], values)
    if not isinstance(training, TrainingJob):
        raise InputError(f"suggest takes a run of classify, which {run} is not.")
    return resolved(replace(training, sample=None, test=()))


def _sources(job: Spec, training: TrainingJob, in_memory: Mapping[str, Source]) -> tuple[dict[str, Source], Source]:
    """The run's `data` and any `labelled` rows, and then the rows to pick from.

    A run that was fitted in Python on rows in memory has kept none of them, so they must be given again.
    """
    given = {name: files(named, training) for name, named in paths(resolved(job), "data").items()} | dict(in_memory)
    sources = {}
    if "labelled" in given:
        sources["labelled"] = given["labelled"]
    elif not isinstance(training, ClusterSpec) and training.labelled:
        sources["labelled"] = files(training.labelled, training)
    elif "labelled" in json.loads((Place.at(job.run) / MANIFEST).read())["inputs"]:
        raise InputError(
            f"{job.run} was fitted on labelled rows in memory, which it has not kept. "
            "Name a file of them with --labelled, or in Python pass them as labelled=."
        )
    if "data" in given and ("labelled" in sources or not training.data):
        sources["data"] = given["data"]  # the run's own is not needed, and may be gone
    elif training.data:
        sources["data"] = files(training.data, training)
    else:
        raise InputError(
            f"{job.run} names no DATA to pick from: rows that were fitted in memory are not kept. "
            "Name a file of them after the run, or in Python pass them as data=."
        )
    return sources, given.get("data", sources["data"])


def _read(
    job: LabelOptions, trained: Workspace, picking: Workspace, model: Labeller, seed: int
) -> tuple[pa.Table, pa.Table, Rows]:
    """The labelled rows, and a pool of the others, as a table and encoded."""
    label = replace(model.answers["label"], required=False)
    columns = {**model.inputs, **answer_columns(job, required=False), "label": label}
    within = "labelled" not in trained.sources
    own = picking.data is trained.data
    corpus = picking.corpus(columns if within else model.inputs)
    if within:
        holder = corpus if own else trained.corpus(columns)
        labelled = pa.concat_tables(holder.read(*columns).gather("labelled", with_labels))
    else:
        labelled = with_labels(trained.rows("labelled", columns))
    tables = corpus.read(*carried(job), *(columns if within else model.inputs))
    unlabelled = corpus.rows - (len(labelled) if within and own else 0)
    parts = tables.gather("pool", _pool, POOL_ROWS / max(unlabelled, 1), seed, model.encoder)
    return labelled, pa.concat_tables([table for table, _ in parts]), Rows.joined([rows for _, rows in parts])


def _pool(table: pa.Table, share: float, seed: int, encoder: Encoder) -> tuple[pa.Table, Rows]:
    table = table.filter(pc.is_null(table["label"])) if "label" in table.column_names else table
    table = table.filter(Rows(np.array(table[ROW]), {}).draws(seed) < share)
    return table, encoder.encode(table)


def _points(pool: Rows, labelled: Rows, names: tuple[str, ...], seed: int) -> tuple[Floats, Floats]:
    """Return the pool and the labelled rows in the model's dense features or, if it has none, in the pool's LSA."""
    if dense := tuple(name for name in names if not sparse.issparse(pool.matrices[name])):
        return View(dense).of(pool), View(dense).of(labelled)
    matrix, known = View(names).of(pool), View(names).of(labelled)
    spanning = Shards.here(matrix, known) if len(pool) < DIMENSIONS else Shards.here(matrix)
    lsa = learn_lsa(spanning, "", matrix.shape, DIMENSIONS, seed)
    return lsa.project(matrix), lsa.project(known)


def _fresh(pool: pa.Table, labelled: pa.Table, inputs: Columns) -> np.ndarray:
    """Which rows repeat neither a labelled row nor an earlier one of the pool."""
    both = pa.concat_arrays([identities(table, inputs) for table in (labelled, pool)])
    first = np.unique(pc.dictionary_encode(both).indices, return_index=True)[1]
    return np.isin(np.arange(len(labelled), len(both)), first)
