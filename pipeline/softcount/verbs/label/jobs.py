"""The job of `classify` or `tag` that learns from a sitting's answers."""

from typing import Any

import pyarrow as pa

from softcount.active.study import descriptions
from softcount.active.work import Work
from softcount.jobs.options import LabelOptions, LearningJob, ReadingOptions
from softcount.jobs.values import make_job
from softcount.verbs.label.spec import Spec
from softcount.verbs.table import VERBS


def learning_job(job: Spec, **further: Any) -> LearningJob:
    """Classes were named on purpose and one by one, so none is taken for a slip."""
    values = {name: getattr(job, name) for name in ("text_column", "id_column", "features", "seed")} | further
    if not job.entities:
        values |= {"label_column": job.label_column, "multi_label": job.multi_label}
        values |= {"keep_labels": "*", "label_case": "keep"}
    made = make_job(VERBS["tag" if job.entities else "classify"], values)
    assert isinstance(made, LearningJob)
    return made


def feature_job(job: Spec) -> LabelOptions:
    """It says how rows are read and compared. For entities, they are compared by their words."""
    made = make_job(VERBS["classify"], {"seed": job.seed}) if job.entities else learning_job(job)
    assert isinstance(made, LabelOptions)
    return made


def reading_of_data(job: Spec) -> dict[str, Any]:
    """The reading options, made to apply to DATA alone. The file of answers needs none."""
    stated = {name: value for name in ReadingOptions.__annotations__ if (value := getattr(job, name))}
    return {name: dict.fromkeys(job.data, one) if isinstance(one, str) else one for name, one in stated.items()}


def class_names(job: Spec, work: Work) -> pa.Table | None:
    """For --class-names, which only a classifier with one label to a row takes."""
    if job.multi_label or job.entities or not (names := list(descriptions(work))):
        return None
    return pa.table({"label": names, "description": [work.named(name).description for name in names]})
