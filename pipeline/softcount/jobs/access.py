"""What a job reads and writes, the checks that the workers can, and when the client stands in for them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from math import ceil
from uuid import uuid4
from zlib import crc32

from softcount.corpus.corpus import Source
from softcount.corpus.files import File, digest
from softcount.corpus.formats import unreadable
from softcount.engine.checks import Check
from softcount.engine.cluster import Cluster
from softcount.engine.launch.connection import connect
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.encoders import encoders_in
from softcount.jobs.options import Job, ReadingOptions, SchedulerOptions, TeacherOptions
from softcount.jobs.sources import files
from softcount.jobs.values import paths, values_of
from softcount.store.place import Place
from softcount.store.runs.claim import Claim
from softcount.trained.saved import model_url

STAND_IN_BYTES = 2_000_000_000  # the largest input for which the client stands in for shared storage
FILES_CHECKED = 8
END_BYTES = 1 << 16
PROBE = "sign"  # a file that the client writes in the scratch folder, and each worker must see
USE_SHARED_STORAGE = "Use a path that all machines share, or object storage with its credentials set on every worker."
CANNOT_DETACH = "Only a job without --detach can use files that the workers do not see."


def input_files(job: Job) -> dict[str, list[File]]:
    """The files that the job reads, by the option that names them."""
    if (
        isinstance(job, TeacherOptions)
        and job.teacher
        and not (job.teacher_is_encoder or job.teacher_is_language_model or Place.at(job.teacher).exists())
    ):
        raise InputError(f"There is no run {job.teacher}. For a pretrained encoder, give --teacher embedding:MODEL.")
    models = {name: files(list(map(model_url, runs))) for name, runs in paths(job, "run").items()}
    reading = job if isinstance(job, ReadingOptions) else None
    return {name: files(given, reading) for name, given in paths(job, "data", "file").items()} | models


def input_digests(job: Job) -> dict[str, str]:
    return {name: digest(found) for name, found in input_files(job).items()}


def checked_cluster(
    job: SchedulerOptions, source: Source, claimed: Claim, profile: bool = False, detached: bool = False
) -> AbstractContextManager[Cluster]:
    """The job's cluster, whose workers can read `source` and write to the claimed folder, if need be through here."""
    inputs = _files_of([source])
    obstacle = CANNOT_DETACH if detached else _too_large(inputs)
    checks = [*_reading_checks(inputs, obstacle), _writing_check(claimed.folder, claimed.scratch, obstacle)]
    checks += _encoder_checks(job)
    return connect(job.scheduler, job.workers, claimed.watcher, checks, profile)


def cluster_with_scratch(
    job: SchedulerOptions, sources: Iterable[Source], scratch: Place, watcher: Watcher
) -> AbstractContextManager[Cluster]:
    """The same for a job whose workers write only to a scratch folder. The client keeps that if any cannot."""
    inputs = _files_of(sources)
    checks = [*_reading_checks(inputs, _too_large(inputs)), *_encoder_checks(job)]
    if scratch.local:
        with suppress(OSError):  # a folder that cannot be written matters only if the input must be converted
            checks.append(replace(_writing_check(scratch, scratch, None), optional=True))
    return connect(job.scheduler, job.workers, watcher, checks)


def _files_of(sources: Iterable[Source]) -> list[File]:
    return list(dict.fromkeys(file for source in sources if isinstance(source, list) for file in source))


def _too_large(inputs: Sequence[File]) -> str | None:
    if (size := sum(file.size for file in inputs)) <= STAND_IN_BYTES:
        return None
    return (
        f"This machine would stand in for an input of up to {STAND_IN_BYTES / 1e9:g} GB, but it has {size / 1e9:.1f}."
    )


def _reading_checks(inputs: Sequence[File], obstacle: str | None) -> list[Check]:
    """One for the local files and one for the rest. An `obstacle` says why the client cannot send the first."""
    local = [file for file in inputs if "://" not in file.place.url]
    remote = [file for file in inputs if "://" in file.place.url]
    checks = []
    if local:
        fingerprints = {}
        for file in _sample(local):
            with unreadable(file):
                fingerprints[file.place] = _fingerprint(file.place)
        urls = frozenset(file.place.url for file in local)
        checks.append(_check(partial(_check_same_files, fingerprints), "read the input", urls, obstacle))
    if remote:
        checks.append(Check(partial(_check_can_read, _sample(remote)), "read the input", USE_SHARED_STORAGE))
    return checks


def _writing_check(folder: Place, scratch: Place, obstacle: str | None) -> Check:
    (scratch / PROBE).write(b"")
    action, ability = partial(_check_can_write, scratch), f"write to {folder}"
    if not folder.local:
        return Check(action, ability, USE_SHARED_STORAGE)
    return _check(action, ability, frozenset([folder.url]), obstacle)


def _encoder_checks(job: SchedulerOptions) -> list[Check]:
    """The client sends no encoder, because the libraries that load one read only from a disk."""
    remedy = "Copy that folder to the same path on every worker, or name a model on the Hugging Face Hub."
    folders = filter(os.path.isdir, encoders_in(values_of(job), "features", "views", "teacher"))
    return [Check(partial(os.listdir, folder), f"read the encoder {folder}", remedy) for folder in folders]


def _check(action: Callable[[], None], ability: str, urls: frozenset[str], obstacle: str | None) -> Check:
    if obstacle:
        return Check(action, ability, f"{obstacle} {USE_SHARED_STORAGE}")
    return Check(action, ability, USE_SHARED_STORAGE, urls)


def _sample(inputs: Sequence[File]) -> list[File]:
    return [*inputs[:: ceil(len(inputs) / FILES_CHECKED)], inputs[-1]]


def _fingerprint(file: Place) -> tuple[int, int]:
    """A file's size and a checksum of its two ends, to tell it from another that a worker has at the same path."""
    with file.open() as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        head = stream.read(END_BYTES)
        stream.seek(max(size - END_BYTES, 0))
        return size, crc32(head + stream.read())


def _check_same_files(fingerprints: Mapping[Place, tuple[int, int]]) -> None:
    for file, fingerprint in fingerprints.items():
        if _fingerprint(file) != fingerprint:
            raise OSError(f"its {file} is not the same file")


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
