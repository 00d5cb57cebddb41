"""The verbs. Each is a package: `spec` declares its options, and `task` wires the corpus to the outputs.

A spec imports nothing heavy, so that `--help` answers at once.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.tasks.options import Job, Learning


@cache
def verbs() -> dict[str, type[Job]]:
    """Each verb's spec, those that learn first."""
    specs = [import_module(f"{__name__}.{found.name}.spec").Spec for found in iter_modules(__path__) if found.ispkg]
    return {spec.verb(): spec for spec in sorted(specs, key=lambda spec: not issubclass(spec, Learning))}


def perform(job: Job, watcher: Watcher) -> Summary:
    task = import_module(f"{__name__}.learning") if isinstance(job, Learning) else job.task()
    if not isinstance(job, Learning):  # whose summary and report say it
        for note in import_module(f"{__name__}.sources").passed_over(job):
            watcher.note(note)
    summary: Summary = task.perform(job, watcher)
    return summary
