"""The options of `evaluate`."""

from dataclasses import dataclass

from softcount.option import Names, option
from softcount.tasks.job.options import ApplyingJob, ReadingOptions


@dataclass(frozen=True, kw_only=True)
class Spec(ReadingOptions, ApplyingJob):
    """Score a saved model on rows with known answers, and print its metrics as JSON."""

    verb = "evaluate"
    performer = "softcount.tasks.verbs.evaluate.task:perform"

    data: Names = option((), "Files, folders, globs or fsspec URLs.", "data", positional=True)
    label_column: str | None = option(None, "The column of labels. Default: as in training.")
