"""`--detach`: starting a job that goes on after the command has returned."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from shlex import quote
from uuid import uuid4

from softcount.corpus.files import File
from softcount.engine.launch.deployment import deployment_of
from softcount.engine.launch.driver import hand_over
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster, input_files
from softcount.jobs.chain import Chain
from softcount.jobs.learning import open_folder
from softcount.jobs.options import Job, LearningJob, TeacherOptions, WritingJob
from softcount.jobs.perform import perform
from softcount.jobs.sources import output_folder
from softcount.jobs.steps import read_ledger
from softcount.jobs.values import resolved
from softcount.report.summary import Summary
from softcount.store.place import Place
from softcount.store.runs.claim import Claim, Detached, claim, contents
from softcount.store.runs.status import recorded_status

BACKGROUND = "softcount.cli.background"  # the module that calls `drive` in a process of its own


def detach(job: Job, watcher: Watcher) -> Summary:
    """Start the job as a task of an existing cluster, or else in a background process that keeps its cluster alive."""
    if not isinstance(job, WritingJob | Chain):
        raise InputError(f"--detach is for jobs that write a folder, and {job.verb} writes none.")
    if isinstance(job, WritingJob) and job.writes_one_file():
        raise InputError("--detach keeps a job's status in its folder, so --out must name a folder and not one file.")
    steps = job.steps.values() if isinstance(job, Chain) else [job]
    asks = any(isinstance(step, TeacherOptions) and step.teacher_is_language_model for step in steps)
    runs_on_worker = deployment_of(job.scheduler).kind == "existing"
    if asks and runs_on_worker:
        raise InputError(
            "--detach would hand this job to a worker, but only this machine may send rows to a language model. "
            "Leave out --detach."
        )
    job, ticket = resolved(job), uuid4().hex
    with _claim(job, watcher) as claimed:
        inputs = _inputs(job)
        if runs_on_worker:
            with checked_cluster(job, inputs, claimed, detached=True) as cluster:
                hand_over(cluster, partial(drive, replace(job, scheduler=None), ticket))
        else:
            _in_background(job, ticket)
        claimed.touch()
        claimed.watcher.update(state="queued", ticket=ticket)
    return Summary("The job has been submitted.", [f"Follow it with: softcount status {quote(str(job.out))}"])


def drive(job: WritingJob | Chain, ticket: str) -> None:
    """Run a detached job. If its worker dies, Dask calls this again on another."""
    try:
        perform(job, Detached(ticket))
    except (Exception, KeyboardInterrupt):
        # If the job failed before it claimed its folder, claim it now and re-raise, which records the error there.
        # If it failed later, the error is recorded already and this claim is refused.
        with suppress(Exception), claim(Place.at(str(job.out)), Detached(ticket)):
            raise


@contextmanager
def _claim(job: WritingJob | Chain, watcher: Watcher) -> Iterator[Claim]:
    """Claim the output folder with the job's own checks, so that the user sees a refusal before the job detaches."""
    if isinstance(job, LearningJob):
        with open_folder(job, watcher, {}) as run:
            yield run.claim
        return
    if isinstance(job, Chain):
        folder = Place.at(job.out)
        read_ledger(folder)  # raises if the folder holds anything but a chain
    else:
        folder = output_folder(job)
        if contents(folder) and not (job.overwrite and recorded_status(folder)):
            raise InputError(f"{folder} is not empty. Name a new folder, or give --overwrite if softcount wrote it.")
    with claim(folder, watcher) as claimed:
        yield claimed


def _inputs(job: WritingJob | Chain) -> list[File]:
    """The files that every worker must be able to read, since any of them may run the job.

    For a chain these are the first step's, because the inputs of later steps may not exist yet.
    """
    first = next(iter(job.steps.values())) if isinstance(job, Chain) else job
    return [file for found in input_files(first).values() for file in found]


def _in_background(job: Job, ticket: str) -> None:
    nowhere, command = subprocess.DEVNULL, [sys.executable, "-P", "-m", BACKGROUND]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True)
    assert process.stdin
    with process.stdin as stream:
        pickle.dump((job, ticket), stream)
