"""The interface through which a job reports its progress."""

from collections.abc import Iterator
from contextlib import contextmanager


class Watcher:
    """Receives a job's progress. This base class ignores it; the command line's subclass draws bars."""

    def note(self, message: str) -> None:
        """Receive a one-line message for the user."""

    def dashboard(self, link: str) -> None:
        """Receive the link to the cluster's dashboard."""
        self.note(f"Dashboard: {link}")

    def tasks(self, name: str, done: int, total: int) -> None:
        """Receive how many of the current pass's tasks are done."""

    def rounds(self, name: str, done: int, total: int) -> None:
        """Receive how many of the current loop's rounds are done."""

    def begin(self, stage: str) -> None:
        """Receive the name of a stage that begins, perhaps within another."""

    def end(self) -> None:
        """Receive word that the latest stage has ended."""

    def check(self) -> None:
        """Raise if the job is to stop."""

    @contextmanager
    def during(self, stage: str) -> Iterator[None]:
        """Name the work of a block, for as long as it lasts. It need not report anything itself."""
        self.begin(stage)
        try:
            yield
        finally:
            self.end()


class ForwardingWatcher(Watcher):
    """Forwards every call to another watcher. A subclass overrides the calls that it also wants to record."""

    def __init__(self, onward: Watcher) -> None:
        self._onward = onward

    def note(self, message: str) -> None:
        self._onward.note(message)

    def dashboard(self, link: str) -> None:
        self._onward.dashboard(link)

    def tasks(self, name: str, done: int, total: int) -> None:
        self._onward.tasks(name, done, total)

    def rounds(self, name: str, done: int, total: int) -> None:
        self._onward.rounds(name, done, total)

    def begin(self, stage: str) -> None:
        self._onward.begin(stage)

    def end(self) -> None:
        self._onward.end()

    def check(self) -> None:
        self._onward.check()
