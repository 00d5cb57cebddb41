"""What a job reads and writes, and the checks that every worker can."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from math import ceil
from uuid import uuid4

from softcount.corpus.corpus import Source
from softcount.corpus.files import File, digest
from softcount.engine.checks import Check
from softcount.engine.cluster import Cluster
from softcount.engine.launch.connection import connect
from softcount.store.place import Place
from softcount.store.runs.claim import Claim
from softcount.tasks.job.options import Job, ReadingOptions, SchedulerOptions
from softcount.tasks.job.values import paths
from softcount.tasks.run.saved import model_url
from softcount.tasks.run.sources import files

FILES_CHECKED = 8
PROBE = "sign"  # a file that the client writes in the scratch folder, and each worker must see
USE_SHARED_STORAGE = "Use a path that all machines share, or object storage with its credentials set on every worker."


def input_files(job: Job) -> dict[str, list[File]]:
    """The files that the job reads, by the option that names them."""
    models = {name: files(list(map(model_url, runs))) for name, runs in paths(job, "run").items()}
    reading = job if isinstance(job, ReadingOptions) else None
    return {name: files(given, reading) for name, given in paths(job, "data", "file").items()} | models


def input_digests(job: Job) -> dict[str, str]:
    return {name: digest(found) for name, found in input_files(job).items()}


def checked_cluster(
    job: SchedulerOptions, source: Source, claimed: Claim, profile: bool = False
) -> AbstractContextManager[Cluster]:
    """The job's cluster, once its workers have shown that they can read `source` and write to the claimed folder."""
    (claimed.scratch / PROBE).write(b"")
    checks = [Check(partial(_check_can_write, claimed.scratch), f"write to {claimed.folder}", USE_SHARED_STORAGE)]
    if isinstance(source, list) and source:
        spread = source[:: ceil(len(source) / FILES_CHECKED)]
        checks.insert(0, Check(partial(_check_can_read, [*spread, source[-1]]), "read the input", USE_SHARED_STORAGE))
    return connect(job.scheduler, job.workers, claimed.watcher, checks, profile)


def _check_can_read(sample: Sequence[File]) -> None:
    for file in sample:
        with file.place.open() as stream:
            if file.size and not file.member and stream.seekable() and stream.seek(0, 2) != file.size:
                raise OSError(f"its {file} is not the same file")


def _check_can_write(scratch: Place) -> None:
    """Look for the client's file, then write one. A write alone could go to a local folder of the same name."""
    if not (scratch / PROBE).exists():
        raise OSError("it does not see the files that are there")
    (scratch / uuid4().hex).write(b"")
