"""Where progress goes."""


class Watcher:
    """Hears how a run is going. This one keeps it to itself; the command line's draws bars."""

    def note(self, message: str) -> None:
        """Something worth a line, such as the dashboard's address."""

    def tasks(self, name: str, done: int, total: int) -> None:
        """How far the current pass is."""

    def rounds(self, name: str, done: int, total: int) -> None:
        """How far the current loop is."""
