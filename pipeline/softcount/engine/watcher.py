"""The interface through which a job reports its progress."""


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
