"""Locking an output folder for one job, and recording there how the job ended."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from uuid import uuid4

from softcount.engine.watcher import Watcher
from softcount.errors import Cancelled, Disconnected, InputError, RunError
from softcount.store.place import PARTIAL, Place
from softcount.store.runs.lock import LOCK, Lock, lock_of
from softcount.store.runs.status import STATUS, Status, recorded_status
from softcount.store.runs.tracker import CANCEL, Tracker

SCRATCH = ".scratch"
STAGES = ".stages"
TEACHER_LABELS = "teacher_labels-"  # starts the name of a file of paid answers, which no run clears
HANDOVER_SECONDS = 60  # how long a detached job waits for the lock, which its sender or an earlier attempt may hold


@dataclass
class Detached(Watcher):
    """The watcher of a detached job. The job runs only while the folder's status file holds its ticket, a unique id."""

    ticket: str


@dataclass
class Claim:
    """A job's exclusive hold on its output folder."""

    folder: Place
    scratch: Place  # this attempt's own, so that the late tasks of a killed one do no harm
    watcher: Tracker
    touched: bool = False

    def touch(self) -> None:
        """Check that the job may go on, and note that it is changing the folder. Call before each change."""
        self.watcher.check()
        self.watcher.confirm()
        self.touched = True


def contents(folder: Place) -> list[str]:
    """What the folder holds, leaving out what a job puts there before it has any result."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    early = (LOCK, SCRATCH, STAGES, STATUS, CANCEL, PARTIAL, TEACHER_LABELS)
    return [name for name in folder.names() if not name.startswith(early)]


@contextmanager
def claim(folder: Place, watcher: Watcher) -> Iterator[Claim]:
    """Lock the folder, and keep its status file up to date while the block runs.

    A foreground job that fails and has changed nothing leaves the earlier status, since its user has seen the error.
    """
    ticket = watcher.ticket if isinstance(watcher, Detached) else None
    with locked(folder, HANDOVER_SECONDS if ticket else 0) as lock:
        earlier = recorded_status(folder)
        if ticket and not (earlier and earlier.active and earlier.ticket == ticket):
            raise Cancelled("The job was cancelled, or another has taken its place.")
        if not ticket:
            if earlier and earlier.about_to_start:
                raise _in_use(folder)
            (folder / CANCEL).remove()
        tracker = Tracker(watcher, folder, lock, ticket)
        claimed = Claim(folder, scratch=folder / SCRATCH / uuid4().hex, watcher=tracker, touched=bool(ticket))
        try:
            with claimed.watcher.heartbeat():
                (folder / SCRATCH).remove()
                yield claimed
        except BaseException as error:
            if isinstance(error, Cancelled | KeyboardInterrupt):
                claimed.touched = True
            with suppress(OSError, RunError):  # an error in cleaning up must not hide the first one
                _clean_up(claimed, _failed(claimed.watcher.status, error), earlier)
            raise
        status = claimed.watcher.status
        _clean_up(claimed, status.ended("finished") if status.state == "running" else status, earlier)


@contextmanager
def locked(folder: Place, patience: float = 0) -> Iterator[Lock]:
    """Hold the folder's lock, waiting up to `patience` seconds for it. A new folder that stays empty is removed."""
    existed = folder.exists()
    lock = lock_of(folder)
    deadline = time.monotonic() + patience
    try:
        while not lock.acquire():
            if time.monotonic() >= deadline:
                raise _in_use(folder)
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error}). Name another folder with --out.") from error
    try:
        yield lock
    finally:
        with suppress(OSError):  # a lock that cannot be released will lapse
            lock.release()
            if not existed and folder.local:
                folder.system.rmdir(folder.path)  # only if it is empty


def _clean_up(claimed: Claim, status: Status, earlier: Status | None) -> None:
    folder, tracker = claimed.folder, claimed.watcher
    tracker.confirm()
    for name in (SCRATCH, CANCEL):
        (folder / name).remove()
    folder.sweep()
    if claimed.touched:
        tracker.status = status
        tracker.save()
    elif earlier:
        earlier.save(folder)
    else:
        (folder / STATUS).remove()


def _failed(status: Status, error: BaseException) -> Status:
    if status.ticket and isinstance(error, Disconnected):
        return status  # its worker may be shutting down, and then Dask starts the job again on another
    if isinstance(error, Cancelled):
        return status.ended("cancelled")
    if isinstance(error, KeyboardInterrupt):
        return status.ended("interrupted")
    return status.ended("failed", str(error) if isinstance(error, InputError | RunError | OSError) else repr(error))


def _in_use(folder: Place) -> InputError:
    return InputError(f"{folder} is in use by another run. Wait for it, cancel it, or name another folder.")
