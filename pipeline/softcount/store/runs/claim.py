"""Taking an output folder for one job, and leaving word there of how the job ended."""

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
HANDOVER_SECONDS = 60  # for whoever sent a detached job, or its own last life, to let go of the folder


@dataclass
class Detached(Watcher):
    """Nobody watches a detached job. It runs only while the folder's status bears its ticket."""

    ticket: str


@dataclass
class Claim:
    folder: Place
    scratch: Place  # this attempt's own, so that the late tasks of a killed one do no harm
    watcher: Tracker
    touched: bool = False

    def touch(self) -> None:
        """Call before changing the folder."""
        self.watcher.confirm()
        self.touched = True


def contents(folder: Place) -> list[str]:
    """What the folder holds, leaving out what a claim puts there."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    return [name for name in folder.names() if not name.startswith((LOCK, SCRATCH, STATUS, CANCEL, PARTIAL))]


@contextmanager
def claim(folder: Place, watcher: Watcher) -> Iterator[Claim]:
    """Lock the folder and track the job. One that changes nothing, with its user there to see why, leaves no trace."""
    ticket = watcher.ticket if isinstance(watcher, Detached) else None
    with locked(folder, HANDOVER_SECONDS if ticket else 0) as lock:
        earlier = recorded_status(folder)
        if ticket and not (earlier and earlier.active and earlier.ticket == ticket):
            raise Cancelled("The job was cancelled, or another has taken its place.")
        if not ticket:
            if earlier and earlier.due:
                raise _in_use(folder)
            (folder / CANCEL).remove()
        claimed = Claim(folder, folder / SCRATCH / uuid4().hex, Tracker(watcher, folder, lock, ticket), bool(ticket))
        try:
            with claimed.watcher.beating():
                (folder / SCRATCH).remove()
                yield claimed
        except BaseException as error:
            claimed.touched |= isinstance(error, Cancelled)
            with suppress(OSError, RunError):  # the first fault is the one to tell
                _leave(claimed, _failed(claimed.watcher.status, error), earlier)
            raise
        status = claimed.watcher.status
        _leave(claimed, status.ended("finished") if status.state == "running" else status, earlier)


@contextmanager
def locked(folder: Place, patience: float = 0) -> Iterator[Lock]:
    """A folder that was made for nothing is removed again."""
    existed, lock, deadline = folder.exists(), lock_of(folder), time.monotonic() + patience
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


def _leave(claimed: Claim, status: Status, earlier: Status | None) -> None:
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
    if isinstance(error, Cancelled | KeyboardInterrupt):
        return status.ended("cancelled" if isinstance(error, Cancelled) else "interrupted")
    return status.ended("failed", str(error) if isinstance(error, InputError | RunError | OSError) else repr(error))


def _in_use(folder: Place) -> InputError:
    return InputError(f"{folder} is in use by another run. Wait for it, cancel it, or name another folder.")
