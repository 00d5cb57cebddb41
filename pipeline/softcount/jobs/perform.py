"""Performing any job."""

from pkgutil import resolve_name

from softcount.engine.watcher import Watcher
from softcount.jobs.options import Job
from softcount.report.summary import Summary


def perform(job: Job, watcher: Watcher) -> Summary:
    with watcher.during(job.verb):
        summary: Summary = resolve_name(job.performer)(job, watcher)
    return summary
