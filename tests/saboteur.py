"""A way into a run that is under way."""

from softcount.engine.watcher import Watcher


class Saboteur(Watcher):
    """Calls `before()` ahead of one round, and `during()` if a later pass has to wait."""

    def __init__(self, round, before, during):
        self.round, self.before, self.in_pass = round, before, during
        self.seen, self.notes = [], []

    def note(self, message):
        self.notes.append(message)

    def rounds(self, name, done, total):
        self.seen.append(done)
        if done == self.round:
            self.before()

    def tasks(self, name, done, total):
        if self.in_pass and done < total and self.round in self.seen:
            during, self.in_pass = self.in_pass, None
            during()
