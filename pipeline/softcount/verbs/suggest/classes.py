"""`suggest` for a classifier: typical rows of which it is unsure."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.evaluation.audit import audit
from softcount.features.dense.lsa import learn_lsa
from softcount.jobs.options import LabelOptions
from softcount.jobs.sources import carried
from softcount.labels.groups import scored_groups
from softcount.labels.labelled import class_ids, with_labels
from softcount.methods.classification.active import least_sure, worth_labelling
from softcount.methods.classification.baseline import baseline
from softcount.models.rows import Examples, Rows, View
from softcount.report.summary import Summary, Table
from softcount.trained.classifier import ClassifierModel
from softcount.trained.multi_label import MultiLabelModel
from softcount.verbs.shared.doubts import doubts_table
from softcount.verbs.shared.labelling import answer_columns
from softcount.verbs.suggest import opinions
from softcount.verbs.suggest.pool import DIMENSIONS, Pool
from softcount.verbs.suggest.reopening import Reopened
from softcount.verbs.suggest.sheet import sheet, write_sheet
from softcount.verbs.suggest.spec import Spec

AnyClassifier = ClassifierModel | MultiLabelModel


def suggest_rows(job: Spec, model: AnyClassifier, run: Reopened) -> Summary:
    training = run.trained.job
    assert isinstance(training, LabelOptions)
    labelled, pool = _read(training, run, model, job.seed)
    doubts = []  # A multi-label run has them in its report.
    if isinstance(model, MultiLabelModel):
        found = opinions.of_label_sets(model.predictor, pool.rows)
    else:
        found = opinions.of_classes(model.predictor, pool.rows)
        doubts = _doubtful_labels(labelled, pool.rows, model, job.seed)

    points, known = _points(pool.rows, model.encoder.encode(labelled), model.predictor.scorer.names, job.seed)
    fresh = np.flatnonzero(found.answered & pool.is_fresh(labelled, model.inputs))
    if job.uncertain:
        fresh = fresh[least_sure(found.confidence[fresh], job.count)]
    picked = fresh[worth_labelling(points[fresh], found.posteriors[fresh], known, job.count, job.seed)]
    if not len(picked):
        return Summary("No row is left to label, so nothing was written.", tables=doubts)
    rows = pool.table.take(picked)
    table = sheet(rows, found.suggested.take(picked), found.confidence[picked], training, model.inputs)
    notes = write_sheet(job.out, table, model.inputs)

    option = "--labelled"
    if len(labelled) and "labelled" not in run.trained.sources:  # --labelled would put DATA's own labels out of use.
        option = "DATA, which holds the other labels"
    answer = f"Wrote {len(picked):,} rows to {job.out}. Fill in `{training.label_column}`, and add it to {option}."
    notes += [
        f"When you do, give --{name} as FILE=VALUE, since the run's --{name} does not apply to this file."
        for name in ("encoding", "header")
        if isinstance(getattr(training, name), str)
    ]
    if isinstance(model, MultiLabelModel):
        notes.append("List all of a row's labels. Write [] if none applies, since an empty cell stays unlabelled.")
    if not len(labelled) and not training.data:
        notes.append("No labelled row was found, so some of these may be labelled already. Name any with --labelled.")
    return Summary(answer, notes, doubts)


def _read(job: LabelOptions, run: Reopened, model: AnyClassifier, seed: int) -> tuple[pa.Table, Pool]:
    """The labelled rows, and a pool of the others."""
    trained, picking = run.trained, run.picking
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
    return labelled, Pool.of(tables, unlabelled, model.encoder, seed)


def _points(pool: Rows, labelled: Rows, names: tuple[str, ...], seed: int) -> tuple[Floats, Floats]:
    """Return the pool and the labelled rows in the model's dense features or, if it has none, in the pool's LSA."""
    if dense := tuple(name for name in names if not sparse.issparse(pool.matrices[name])):
        return View(dense).of(pool), View(dense).of(labelled)
    matrix, known = View(names).of(pool), View(names).of(labelled)
    spanning = Shards.here(matrix, known) if len(pool) < DIMENSIONS else Shards.here(matrix)
    lsa = learn_lsa(spanning, "", matrix.shape, DIMENSIONS, seed)
    return lsa.project(matrix), lsa.project(known)


def _doubtful_labels(table: pa.Table, pool: Rows, model: ClassifierModel, seed: int) -> list[Table]:
    """List the labelled rows whose label the other rows contradict most, as one table or none."""
    classes = model.predictor.classes
    table = table.filter(class_ids(table, classes) >= 0)
    if not len(table):
        return []
    rows = model.encoder.encode(table)
    labelled = Examples.of(rows, class_ids(table, classes), len(classes))
    labelled = replace(labelled, groups=scored_groups(table, rows, model.inputs))
    learner = baseline(View(model.predictor.scorer.names), model.encoder, labelled, classes)
    found = audit(labelled, learner, model.predictor.scorer, pool, seed)
    return doubts_table(found, found.contradicted, table, model)
