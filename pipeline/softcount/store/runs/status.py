"""A job's state and progress, kept in a file in its folder so that anybody who can read the folder can see them."""

import json
import time
from dataclasses import asdict, dataclass, replace
from typing import Literal

from softcount.store.place import Place
from softcount.store.runs.lock import LEASE_SECONDS, lock_of

STATUS = ".status.json"
QUEUE_SECONDS = 120  # after which a job that has never started counts as lost

State = Literal["queued", "running", "finished", "failed", "cancelled", "interrupted", "lost"]


@dataclass(frozen=True)
class Status:
    state: State
    step: str | None = None  # of a chain
    stage: str | None = None
    stage_seconds: float | None = None  # since it began
    loop: str | None = None
    round: int = 0  # rounds done
    rounds: int | None = None  # at most
    rate: float | None = None  # rounds a second
    seconds_remaining: float | None = None  # in this loop, if it runs every round
    current_pass: str | None = None
    shards_done: int = 0
    shards: int = 0
    error: str | None = None
    dashboard: str | None = None
    ticket: str | None = None  # names a detached job
    updated: float = 0.0  # Unix time

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def about_to_start(self) -> bool:
        """Whether this is a detached job that should start at any moment."""
        return self.state == "queued" and time.time() - self.updated < QUEUE_SECONDS

    @property
    def is_silent(self) -> bool:
        """Whether a running job has stopped writing its status, as when its process is suspended or frozen."""
        return self.state == "running" and bool(self.updated) and time.time() - self.updated > LEASE_SECONDS

    def ended(self, state: State, error: str | None = None) -> "Status":
        stopped = replace(self, stage=None, stage_seconds=None, seconds_remaining=None, current_pass=None)
        return replace(stopped, state=state, error=error, dashboard=None)

    def save(self, folder: Place) -> None:
        with (folder / STATUS).writing(durable=not self.active) as stream:
            stream.write(json.dumps(asdict(self), indent=1).encode())


def recorded_status(folder: Place) -> Status | None:
    """The status that the job last wrote, or None if there is none that can be read."""
    try:
        return Status(**json.loads((folder / STATUS).read()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def current_status(folder: Place) -> Status | None:
    """The recorded status, corrected by the lock: a job that holds it is running, and one that has died is lost."""
    if lock_of(folder).taken():
        status = recorded_status(folder)
        if status is None:
            return Status("running")
        if status.is_silent:
            return replace(status, rate=None, seconds_remaining=None)
        return status if status.active else replace(status, state="running", updated=0.0)
    status = recorded_status(folder)
    if not status or not status.active or status.about_to_start or lock_of(folder).taken():
        return status
    if status.ticket and time.time() - status.updated < LEASE_SECONDS * (1 if folder.local else 2):
        return replace(status, state="queued")  # its worker has died, and Dask is starting it on another
    return status.ended("lost", "The job stopped without recording why: its process, or its cluster, has died.")
