"""Performing any job."""

from pkgutil import resolve_name

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary
from softcount.tasks.job.options import Job, LearningJob
from softcount.tasks.run.sources import passed_over


def perform(job: Job, watcher: Watcher) -> Summary:
    if not isinstance(job, LearningJob):  # a job that learns has these notes in its summary and its report
        for note in passed_over(job):
            watcher.note(note)
    with watcher.during(job.verb):
        summary: Summary = resolve_name(job.performer)(job, watcher)
    return summary
