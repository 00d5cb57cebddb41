"""Locks that allow one writer to a folder: a file lock for a local folder, and a lease for any other."""

import json
import os
import time
from contextlib import suppress
from typing import Any, Protocol
from uuid import uuid4

import locket

from softcount.store.place import Place

LOCK = ".lock"
BEAT_SECONDS = 1.0  # between renewals
LEASE_SECONDS = 15.0


class Lock(Protocol):
    def acquire(self) -> bool:
        """Take the lock, unless its holder is alive."""

    def taken(self) -> bool:
        """Whether anybody seems to hold it. This changes nothing."""

    def held(self) -> bool:
        """Whether it is still ours."""

    def renew(self) -> None: ...

    def release(self) -> None: ...


def lock_of(folder: Place) -> Lock:
    return FileLock(folder / LOCK) if folder.local else Lease(folder / LOCK)


class FileLock:
    """The operating system's lock on a file, which is released if the process dies."""

    def __init__(self, file: Place) -> None:
        self._file, self._lock = file, locket.lock_file(file.path, timeout=0)

    def acquire(self) -> bool:
        for _ in range(3):  # another process may hold it for a moment, in `taken`
            self._file.parent.make_folder()
            with suppress(locket.LockError, FileNotFoundError):
                self._lock.acquire()
                if self._file.exists():  # else its last holder removed it just as we opened it
                    return True
                self._lock.release()
            time.sleep(0.05)
        return False

    def taken(self) -> bool:
        try:
            if self._file.exists():
                with self._lock:
                    pass
        except (locket.LockError, PermissionError):  # the second is another user's run
            return True
        return False

    def held(self) -> bool:
        return True

    def renew(self) -> None:
        pass

    def release(self) -> None:
        try:
            os.remove(self._file.path)  # while it is still ours, or else it might be another's by then
        except OSError:  # Windows removes no open file, which also makes a second try safe.
            self._lock.release()
            with suppress(OSError):
                os.remove(self._file.path)
        else:
            self._lock.release()


class Lease:
    """A lock for remote storage: a folder of numbered files, called terms, each with its holder and the time.

    The writer of the last term holds the lease for as long as it keeps rewriting that file. An expired lease is taken
    by creating the next term, which only one of several contenders can do.
    """

    def __init__(self, terms: Place) -> None:
        self._terms, self._holder = terms, uuid4().hex

    def acquire(self) -> bool:
        number, term = self._last()
        if term:
            # Clocks differ, so however old the term looks, wait long enough to see whether it is renewed.
            wait = min(max(term["time"] + LEASE_SECONDS - time.time(), 3 * BEAT_SECONDS), LEASE_SECONDS)
            deadline = time.monotonic() + wait
            while time.monotonic() < deadline:
                time.sleep(BEAT_SECONDS / 2)
                latest_number, latest_term = self._last()
                if not latest_term:  # it was released
                    return self.acquire()
                if (latest_number, latest_term) != (number, term):  # it was renewed, or another has taken it
                    return False
        self._ours = self._terms / f"{number + 1:06}"
        try:
            self._ours.create(self._term())
        except FileExistsError:
            return False
        return True

    def taken(self) -> bool:
        term = self._last()[1]
        return bool(term) and time.time() - term["time"] < LEASE_SECONDS

    def held(self) -> bool:
        return self._last()[1].get("holder") == self._holder

    def renew(self) -> None:
        if self.held():
            self._ours.write(self._term())

    def release(self) -> None:
        if self.held():
            self._terms.remove()

    def _term(self) -> bytes:
        return json.dumps({"holder": self._holder, "time": time.time()}).encode()

    def _last(self) -> tuple[int, dict[str, Any]]:
        with suppress(ValueError, FileNotFoundError):
            name = max(filter(str.isdigit, self._terms.names()))
            return int(name), json.loads((self._terms / name).read())
        return 0, {}
