"""Updating a running job's status file, renewing its lock, and noticing a request to cancel it."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Any

from softcount.engine.watcher import ForwardingWatcher, Watcher
from softcount.errors import Cancelled, RunError
from softcount.store.place import Place
from softcount.store.runs import lock as locks
from softcount.store.runs.status import Status

CANCEL = ".cancel"
RATE_ROUNDS = 10  # the rate is measured over this many of the latest rounds


class Tracker(ForwardingWatcher):
    """A watcher that records a job's progress in its status file.

    A background thread does the writing, so slow storage does not delay the job. Once the job is cancelled or loses
    its lock, `check` raises the error that stops it, and so does its next report of progress.
    """

    def __init__(self, onward: Watcher, folder: Place, lock: locks.Lock, ticket: str | None) -> None:
        super().__init__(onward)
        self.status = Status("running", ticket=ticket)
        self._folder, self._lock = folder, lock
        self._marks: deque[tuple[int, float]] = deque(maxlen=RATE_ROUNDS + 1)
        self._reported = 0.0  # when the current round began
        self._stages: tuple[tuple[str, float], ...] = ()  # each with the time at which it began
        self._stop: RunError | None = None

    def update(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        self.check()

    def check(self) -> None:
        if self._stop:
            raise self._stop
        super().check()

    def begin(self, stage: str) -> None:
        self.check()
        self._stages = (*self._stages, (stage, time.perf_counter()))
        super().begin(stage)

    def end(self) -> None:
        self._stages = self._stages[:-1]
        super().end()

    def dashboard(self, link: str) -> None:
        self.update(dashboard=link)
        super().dashboard(link)

    def tasks(self, name: str, done: int, total: int) -> None:
        self.update(current_pass=name if done < total else None, shards_done=done, shards=total)
        super().tasks(name, done, total)

    def rounds(self, name: str, done: int, total: int) -> None:
        if name != self.status.loop or done <= self.status.round:
            self._marks.clear()
        self._reported = time.perf_counter()
        self._marks.append((done, self._reported))
        first, then = self._marks[0]
        rate = (done - first) / (self._reported - then) if done > first else None
        self.update(loop=name, round=done, rounds=total, rate=rate)
        super().rounds(name, done, total)

    def confirm(self) -> None:
        """Raise if the lock is no longer ours. A job that stalls can lose its lease, and must then write no more."""
        if not self._lock.held():
            raise RunError(f"Another run has taken over {self._folder}, as this one did not renew its lock in time.")

    def save(self) -> None:
        status = self._at_present() if self.status.state == "running" else self.status
        replace(status, updated=time.time()).save(self._folder)

    def _at_present(self) -> Status:
        """The status with what the clock adds to the job's last report."""
        status, now = self.status, time.perf_counter()
        for stage, began in self._stages[-1:]:
            status = replace(status, stage=stage, stage_seconds=now - began)
        if status.round == status.rounds:
            return replace(status, loop=None, round=0, rounds=None, rate=None, seconds_remaining=None)
        if status.rate and status.rounds:  # a round that is overdue sets the pace
            seconds = max(1 / status.rate, now - self._reported)
            return replace(status, rate=1 / seconds, seconds_remaining=seconds * (status.rounds - status.round))
        return status

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """While the block runs, a thread renews the lock, saves the status and looks for a request to cancel."""
        ended = Event()
        self.save()
        thread = Thread(target=self._beat, args=(ended,), name="heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
            self._stop = Cancelled("The job has ended.")  # for any of its work that was left running

    def _beat(self, ended: Event) -> None:
        while not ended.wait(locks.BEAT_SECONDS):
            try:
                with suppress(OSError):  # if the store stays broken, the job's own writes will say so
                    self.confirm()
                    self._lock.renew()
                    if (self._folder / CANCEL).exists():
                        self._stop = Cancelled("Cancelled. The same command resumes the run.")
                    self.save()
            except RunError as error:
                self._stop = error
