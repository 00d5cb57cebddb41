"""Scores a saved model against known answers. The rows are read on the client, so no cluster is needed."""

import json
from dataclasses import replace

from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import read_rows
from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.tasks.labelling.classifier import ClassifierModel
from softcount.tasks.labelling.labels import refuse_unlabelled_answers
from softcount.tasks.run.interruptible import interruptibly
from softcount.tasks.run.model import Model
from softcount.tasks.run.renaming import renamed
from softcount.tasks.run.saved import load_model
from softcount.tasks.run.sources import files
from softcount.tasks.verbs.evaluate.spec import Spec


def perform(job: Spec, watcher: Watcher) -> Summary:
    return interruptibly(lambda: _evaluate(job, watcher), watcher)


def _evaluate(job: Spec, watcher: Watcher) -> Summary:
    saved = load_model(job.run)
    model: Model = saved.model
    columns = dict(renamed({**model.inputs, **model.answers}, job, saved.verb))
    if isinstance(label := columns.get("label"), Label):
        columns["label"] = replace(label, missing=(*label.missing, *job.missing_labels))
    rows = read_rows(files(job.data, job, watcher.note), columns)
    if isinstance(model, ClassifierModel) and "*" not in job.keep_labels:
        refuse_unlabelled_answers(rows, {*model.predictor.labels, *job.keep_labels})
    return Summary(json.dumps(model.evaluate(rows), indent=1))
