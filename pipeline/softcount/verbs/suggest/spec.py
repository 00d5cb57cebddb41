"""The options of `suggest`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from softcount.jobs.options import ReadingOptions, SchedulerOptions
from softcount.option import Count, Names, OneOrMore, option, required


@dataclass(frozen=True, kw_only=True)
class Spec(ReadingOptions, SchedulerOptions):
    """Pick the rows to label next, a third of them at random to check the model by, and list doubtful labels."""

    verb = "suggest"
    performer = "softcount.verbs.suggest.task:perform"
    leading = ("out", "count", "random", "find", "uncertain", "labelled", "keep_columns")

    run: str = required(
        "The folder of a finished run of classify, condense, cluster or tag. With --random, it may be DATA instead.",
        "run",
        positional=True,
    )
    data: Names = option((), "The rows to pick from. Default: the run's own DATA.", "data", positional=True)
    labelled: Names = option((), "The rows that are labelled already. Default: the run's own.", "data")
    dev: Names = option((), "Dev rows, which are never offered. Default: the run's own.", "data")
    test: Names = option((), "Test rows, which are never offered. Default: the run's own.", "data")
    out: str = required(
        "The .csv, .xlsx or .jsonl file to write. Fill in its labels, then add it to --labelled.", "output"
    )
    overwrite: bool = option(False, "Replace the file that --out names, if it exists.", "circumstance")
    count: Annotated[int, Meta(ge=1, le=2000)] = option(50, "How many rows to pick.")
    random: bool = option(False, "Make every pick a check row, drawn at random. This needs no run.")
    find: str | None = option(None, "Pick the likeliest rows of this class, such as a rare one.")
    uncertain: bool = option(False, "Pick among the rows of lowest confidence, rather than among typical ones.")
    keep_columns: Names = option((), "Further columns to copy to the file. Default: those that the run kept.")
    seed: Count = option(0, "The seed of every random choice.")

    text_column: OneOrMore = option("text", "With no run: the column or columns of text.")
    feature_columns: Names = option((), "With no run: the columns of a table, in place of a text. '*' means all.")
    label_column: str = option("label", "With no run: the column of labels.")
    id_column: str = option("id", "With no run: the column that identifies a row.")

    def __post_init__(self) -> None:
        if self.random + self.uncertain + (self.find is not None) > 1:
            raise ValueError("--random, --find and --uncertain are different ways to pick rows. Give only one.")
