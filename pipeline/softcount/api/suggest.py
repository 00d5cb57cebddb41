"""`softcount.suggest`."""

from os import PathLike
from typing import Any

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.tasks import perform
from softcount.tasks.jobs import make_job
from softcount.tasks.suggest.spec import Spec


def suggest(run: str | PathLike[str], *, out: str | PathLike[str], **options: Any) -> Summary:
    """Write the rows to label next. The options are those of `softcount suggest`, and so is what is returned."""
    return perform(make_job(Spec, {"run": run, "out": out} | options), Watcher())
