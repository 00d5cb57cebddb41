"""Where progress goes."""


class Watcher:
    """Hears how a run is going. This one keeps it to itself; the command line's draws bars."""

    def note(self, message: str) -> None:
        """Something worth a line."""

    def dashboard(self, link: str) -> None:
        """Where the cluster can be watched."""
        self.note(f"Dashboard: {link}")

    def tasks(self, name: str, done: int, total: int) -> None:
        """How far the current pass is."""

    def rounds(self, name: str, done: int, total: int) -> None:
        """How far the current loop is."""


class ForwardingWatcher(Watcher):
    """Passes on all that it hears. A subclass listens in."""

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
