"""Sending a job off to run with nobody watching."""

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
from softcount.report.summary import Summary
from softcount.store.place import Place
from softcount.store.runs.claim import Claim, Detached, claim, contents
from softcount.store.runs.status import recorded_status
from softcount.tasks.job.chain import Chain
from softcount.tasks.job.options import Job, LearningJob, WritingJob
from softcount.tasks.job.values import resolved
from softcount.tasks.run.access import checked_cluster, input_files
from softcount.tasks.run.learning import open_folder
from softcount.tasks.run.perform import perform
from softcount.tasks.run.sources import output_folder
from softcount.tasks.run.steps import read_ledger


def detach(job: Job, watcher: Watcher) -> Summary:
    """On an existing cluster the job becomes a task. Any other cluster needs a process here to keep it alive."""
    if not isinstance(job, WritingJob | Chain):
        raise InputError(f"--detach is for jobs that write a folder, and {job.verb} writes none.")
    job, ticket = resolved(job), uuid4().hex
    with _claim(job, watcher) as claimed:
        inputs = _inputs(job)
        if deployment_of(job.scheduler).kind == "existing":
            with checked_cluster(job, inputs, claimed) as cluster:
                hand_over(cluster, partial(drive, replace(job, scheduler=None), ticket))
        else:
            _in_background(job, ticket)
        claimed.touch()
        claimed.watcher.update(state="queued", ticket=ticket)
    return Summary("The job is on its way.", [f"Follow it with: softcount status {quote(str(job.out))}"])


def drive(job: WritingJob | Chain, ticket: str) -> None:
    """The detached job itself. It starts again from here if its worker dies."""
    try:
        perform(job, Detached(ticket))
    except Exception:
        # A fault from before the job had its folder is recorded by claiming that. A later one has ended the ticket.
        with suppress(Exception), claim(Place.at(str(job.out)), Detached(ticket)):
            raise


@contextmanager
def _claim(job: WritingJob | Chain, watcher: Watcher) -> Iterator[Claim]:
    """Refuse now, while the user is here, a folder that the job would refuse."""
    if isinstance(job, LearningJob):
        with open_folder(job, watcher, {}) as run:
            yield run.claim
        return
    if isinstance(job, Chain):
        read_ledger(folder := Place.at(job.out))
    elif contents(folder := output_folder(job)) and not (job.overwrite and recorded_status(folder)):
        raise InputError(f"{folder} is not empty. Name a new folder, or give --overwrite if softcount wrote it.")
    with claim(folder, watcher) as claimed:
        yield claimed


def _inputs(job: WritingJob | Chain) -> list[File]:
    """Any worker may drive the job, so each must be able to read all of these. Later steps' do not exist yet."""
    first = next(iter(job.steps.values())) if isinstance(job, Chain) else job
    return [file for found in input_files(first).values() for file in found]


def _in_background(job: Job, ticket: str) -> None:
    nowhere, command = subprocess.DEVNULL, [sys.executable, "-P", "-m", __name__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True)
    assert process.stdin
    with process.stdin as stream:
        pickle.dump((job, ticket), stream)


if __name__ == "__main__":
    drive(*pickle.load(sys.stdin.buffer))
