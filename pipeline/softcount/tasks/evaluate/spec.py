"""The options of `evaluate`."""

from dataclasses import dataclass

from softcount.tasks.options import Applying, Names, Reading, option


@dataclass(frozen=True, kw_only=True)
class Spec(Reading, Applying):
    """Score a saved model on rows with known answers, and print its metrics as JSON."""

    data: Names = option((), "Files, folders, globs or fsspec URLs.", "data", positional=True)
    label_column: str | None = option(None, "The column of labels. Default: as in training.")
