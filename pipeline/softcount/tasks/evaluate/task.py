"""A saved model against known answers. Like every labelled row, these are read here and need no cluster."""

import json
from dataclasses import replace

from softcount.corpus.corpus import read_rows
from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.tasks.evaluate.spec import Spec
from softcount.tasks.model import Model, renamed
from softcount.tasks.saved import load_model
from softcount.tasks.sources import files


def perform(job: Spec, watcher: Watcher) -> Summary:
    model: Model = load_model(job.run).model
    if job.label_column:
        job = replace(job, columns=(job.columns or {}) | {"label": job.label_column})
    rows = read_rows(files(job.data, job), renamed({**model.inputs, **model.answers}, job))
    return Summary(json.dumps(model.evaluate(rows), indent=1))
