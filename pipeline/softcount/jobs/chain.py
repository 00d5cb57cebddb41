"""The options of a chain of jobs."""

from dataclasses import dataclass
from typing import Any

from softcount.jobs.options import LearningJob, SchedulerOptions, WritingJob
from softcount.option import Size, option, redefault, required


@dataclass(frozen=True, kw_only=True)
class Chain(SchedulerOptions):
    """Steps that run in order on one cluster. Each writes to the folder of its name within `out`."""

    verb = "a chain"
    performer = "softcount.jobs.steps:perform"

    out: str = required("The folder to write.", "output")
    overwrite: bool = redefault(WritingJob, "overwrite", False)
    sample: Size | None = redefault(LearningJob, "sample", None)
    profile: bool = redefault(LearningJob, "profile", False)
    steps: dict[str, Any] = option(None, "The steps' jobs, by name.")
