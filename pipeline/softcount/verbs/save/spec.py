"""The options of `save`."""

from dataclasses import dataclass

from softcount.jobs.options import Job
from softcount.option import option, required


@dataclass(frozen=True, kw_only=True)
class Spec(Job):
    """Copy a run's model to a folder of its own, to take to another machine."""

    verb = "save"
    performer = "softcount.verbs.save.task:perform"
    leading = ("out", "with_encoder")

    run: str = required("The folder of a finished run.", "run", positional=True)
    out: str = required("A new or empty folder.", "output")
    with_encoder: bool = option(False, "Also copy any pretrained encoder that the model uses, to work offline.")
