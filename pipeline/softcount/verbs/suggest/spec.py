"""The options of `suggest`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from softcount.jobs.options import SchedulerOptions
from softcount.option import Count, Names, option, required


@dataclass(frozen=True, kw_only=True)
class Spec(SchedulerOptions):
    """Pick the rows to label next, and list the labelled rows that are most likely to be wrong."""

    verb = "suggest"
    performer = "softcount.verbs.suggest.task:perform"
    leading = ("out", "count", "uncertain", "labelled", "keep_columns")

    run: str = required(
        "The folder of a finished run of classify, condense or cluster, or of tag for entities.", "run", positional=True
    )
    data: Names = option((), "The rows to pick from. Default: the run's own DATA.", "data", positional=True)
    labelled: Names = option((), "The rows that are labelled already. Default: the run's own.", "data")
    out: str = required("The .csv or .jsonl file to write. Fill in its labels, then add it to --labelled.", "output")
    overwrite: bool = option(False, "Replace the file that --out names, if it exists.", "circumstance")
    count: Annotated[int, Meta(ge=1, le=2000)] = option(50, "How many rows to pick.")
    uncertain: bool = option(False, "Pick among the rows of lowest confidence, rather than among typical ones.")
    keep_columns: Names = option((), "Further columns to copy to the file. Default: those that the run kept.")
    seed: Count = option(0, "The seed of every random choice.")
