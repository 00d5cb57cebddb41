"""`softcount.suggest`."""

import os
from os import PathLike
from typing import Any

from softcount.api.base.estimator import answered
from softcount.api.inputs.label_sets import as_label_lists
from softcount.api.inputs.rows import as_column, as_paths, rereadable
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.values import make_job
from softcount.report.summary import Summary
from softcount.verbs.loading import load
from softcount.verbs.suggest import task
from softcount.verbs.suggest.reopening import training_job
from softcount.verbs.suggest.spec import Spec


def suggest(run: str | PathLike[str], *, out: str | PathLike[str], y: Any = None, **options: Any) -> Summary:
    """Write the rows to label next. The options are those of `softcount suggest`, and so is what is returned.

    A run keeps no rows that `fit` was given in memory. Pass them again as `data`, `y` and `labelled`.
    """
    in_memory = {}
    for name in ("data", "labelled"):
        rows = rereadable(options.pop(name, None))
        if _are_paths(rows, str(run)):
            options[name] = rows
        elif rows is not None:
            in_memory[name] = load(run)._source(rows)
    job = make_job(Spec, {"run": run, "out": out} | options)
    if y is not None:
        if "labelled" in in_memory or job.labelled:
            raise InputError("Give the labels as y or as labelled, and not as both.")
        model = load(run)
        answers = as_label_lists(y) if getattr(model, "multi_label", False) else as_column(y)
        column = getattr(model, model.answer_option or "label_column")
        in_memory["labelled"] = answered(in_memory.get("data"), column, answers)
    return task.suggest(job, Watcher(), in_memory)


def _are_paths(rows: Any, run: str) -> bool:
    """Whether `rows` names files. A list of strings does if the run read its DATA from files, or if they all exist."""
    if isinstance(rows, list | tuple) and all(isinstance(row, str) for row in rows):
        return bool(training_job(run).data) or all(map(os.path.exists, rows))
    return bool(as_paths(rows))
