"""Scores a saved model against known answers. The rows are read on the client, so no cluster is needed."""

import json
from dataclasses import replace
from functools import partial

from softcount.corpus.columns.labels import Label
from softcount.corpus.corpus import read_rows
from softcount.engine.watcher import Watcher
from softcount.jobs.interruptible import interruptibly
from softcount.jobs.sources import files
from softcount.labels.files import read_answers
from softcount.labels.keys import ALSO_LABELLED
from softcount.labels.labelled import refuse_unlabelled_answers
from softcount.report.summary import Summary
from softcount.trained.classifier import ClassifierModel
from softcount.trained.model import Model
from softcount.trained.saved import load_model
from softcount.verbs.evaluate.spec import Spec
from softcount.verbs.shared.renaming import renamed


def perform(job: Spec, watcher: Watcher) -> Summary:
    return interruptibly(lambda: _evaluate(job, watcher), watcher)


def _evaluate(job: Spec, watcher: Watcher) -> Summary:
    saved = load_model(job.run)
    model: Model = saved.model
    columns = dict(renamed({**model.inputs, **model.answers}, job, saved.verb))
    if isinstance(label := columns.get("label"), Label):
        columns["label"] = replace(label, missing=(*label.missing, *job.missing_labels))
    read = partial(read_rows, files(job.data, job, watcher.note))
    rows = read_answers(read, columns, ", ".join(job.data), job.keep_labels)
    if isinstance(model, ClassifierModel) and "*" not in job.keep_labels:
        refuse_unlabelled_answers(rows, {*model.predictor.labels, *job.keep_labels})
    scores = model.evaluate(rows)
    if seen := scores.get(ALSO_LABELLED):
        watcher.note(f"The model was given labels for {seen:,} of these rows, which flatters its score.")
    return Summary(json.dumps(scores, indent=1))
