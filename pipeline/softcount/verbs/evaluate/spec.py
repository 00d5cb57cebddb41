"""The options of `evaluate`."""

from dataclasses import dataclass

from softcount.jobs.options import ApplyingJob, LabelOptions, ReadingOptions
from softcount.option import Names, option, redefault


@dataclass(frozen=True, kw_only=True)
class Spec(ReadingOptions, ApplyingJob):
    """Score a saved model on rows with known answers, and print its metrics as JSON."""

    verb = "evaluate"
    performer = "softcount.verbs.evaluate.task:perform"
    leading = ("text_column", "label_column")

    data: Names = option((), "The rows with known answers: files, folders, globs or URLs.", "data", positional=True)
    label_column: str | None = option(None, "The column of labels. Default: as in training.")
    missing_labels: Names = redefault(LabelOptions, "missing_labels", ())
    keep_labels: Names = redefault(LabelOptions, "keep_labels", ())
