"""`--dry-run`: go as far as the shard plan and the labels, and say what the job would take."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from softcount.engine.cluster import Cluster
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster
from softcount.jobs.chain import Chain
from softcount.jobs.estimate import estimate
from softcount.jobs.learning import open_folder, sources_of
from softcount.jobs.memory import Outline
from softcount.jobs.options import Job, LearningJob, WritingJob
from softcount.jobs.values import paths, resolved
from softcount.jobs.workspace import Workspace
from softcount.report.summary import Summary
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place


class Planned(Exception):
    """Stops a dry run. Its argument is the summary to print."""


@dataclass(frozen=True)
class DryRun(Workspace):
    """A workspace that stops the verb once it has planned its corpus and read its labels."""

    cluster: Cluster

    def foresee(self, outline: Outline) -> None:
        raise Planned(estimate(self.costs(outline), self.cluster.workers, outline))


def dry_run(job: Job, watcher: Watcher) -> Summary:
    if isinstance(job, Chain):
        return Summary("\n".join(f"{name}: {_step(step, job, watcher)}" for name, step in job.steps.items()))
    if not isinstance(job, LearningJob):
        raise InputError(f"--dry-run is for the verbs that learn, and {job.verb} does not.")
    if not job.data:
        return Summary("The job has no DATA, and so no shards.")
    with TemporaryDirectory() as spare:
        job = resolved(replace(job, out=job.out or spare))
        sources = sources_of(job, {}, watcher.note)
        try:
            with open_folder(job, watcher, {}) as run, checked_cluster(job, sources["data"], run.claim) as cluster:
                resolve_name(job.trainer)(job, DryRun(job, sources, cluster, Checkpoints(), run.scratch))
        except Planned as planned:
            summary: Summary = planned.args[0]
            return summary
    return Summary("The job does not read its DATA in shards.")


def _step(job: Job, chain: Chain, watcher: Watcher) -> str:
    outputs = {name: Place.at(str(step.out)) for name, step in chain.steps.items() if isinstance(step, WritingJob)}
    inputs = [Place.at(path) for given in paths(job, "data", "file", "run").values() for path in given]
    if awaited := [name for name, out in outputs.items() if any(map(out.holds, inputs)) and not out.exists()]:
        return f"{job.verb}, once there is the output of {' and '.join(awaited)}."
    if not isinstance(job, LearningJob):
        return f"{job.verb}, which holds only a shard at a time."
    summary = dry_run(replace(job, scheduler=chain.scheduler, workers=chain.workers), watcher)
    return "\n  ".join([summary.answer, *summary.notes])
