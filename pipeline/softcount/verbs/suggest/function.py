"""`softcount.suggest`."""

import os
from os import PathLike
from pkgutil import resolve_name
from typing import Any

from softcount.api.base.estimator import Estimator, answered
from softcount.api.inputs.rows import as_column, as_label_lists, as_paths, rereadable
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.values import make_job
from softcount.report.summary import Summary
from softcount.verbs.classify.spec import Spec as ClassifySpec
from softcount.verbs.loading import load
from softcount.verbs.suggest import task
from softcount.verbs.suggest.reopening import COLUMN_OPTIONS, names_run, training_job
from softcount.verbs.suggest.spec import Spec


def suggest(run: Any = None, *, out: str | PathLike[str], y: Any = None, **options: Any) -> Summary:
    """Write the rows to label next. The options are those of `softcount suggest`, and so is what is returned.

    A run keeps no rows that `fit` was given in memory. Pass them again as `data`, `y`, `labelled`, `dev` and `test`.
    With `random=True` there need be no run: pass the corpus in its place.
    """
    if not isinstance(run, str | PathLike):
        options, run = {"data": run} | options, ""
        if not options.get("random") or options["data"] is None:
            raise InputError("Name the folder of a finished run, or pass a corpus with random=True.")
    rows = {name: rereadable(options.pop(name, None)) for name in ("data", "labelled", "dev", "test")}
    job = make_job(Spec, {"run": run, "out": out} | options)
    fitted_on_files = names_run(job) and bool(training_job(job.run).data)
    named = {name: given for name, given in rows.items() if _are_paths(given, fitted_on_files)}
    job = make_job(Spec, {"run": run, "out": out} | options | named)
    in_memory = {
        name: _reader(job)._source(given) for name, given in rows.items() if name not in named and given is not None
    }
    if y is not None:
        if "labelled" in in_memory or job.labelled:
            raise InputError("Give the labels as y or as labelled, and not as both.")
        reader = _reader(job)
        answers = as_label_lists(y) if getattr(reader, "multi_label", False) else as_column(y)
        column = getattr(reader, reader.answer_option or "label_column")
        in_memory["labelled"] = answered(in_memory.get("data"), column, answers)
    return task.suggest(job, Watcher(), in_memory)


def _reader(job: Spec) -> Estimator:
    """An estimator that reads rows in memory as the run did."""
    columns = {name: getattr(job, name) for name in COLUMN_OPTIONS}
    reader: Estimator = load(job.run) if names_run(job) else resolve_name(ClassifySpec.estimator)(**columns)
    return reader


def _are_paths(rows: Any, fitted_on_files: bool) -> bool:
    """Whether `rows` names files. A list of strings does if the run read its DATA from files, or if they all exist."""
    if isinstance(rows, list | tuple) and all(isinstance(row, str) for row in rows):
        return fitted_on_files or all(map(os.path.exists, rows))
    return bool(as_paths(rows))
