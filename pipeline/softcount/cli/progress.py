"""Showing a job's progress: as bars in a terminal, and as lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from threading import Event, Thread

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from softcount.cli.terminal import plain_console, printable
from softcount.engine.watcher import Watcher

SHORTEST_SILENCE, LONGEST_SILENCE = 4.0, 30.0  # seconds between a log's lines, which thin out as a stage goes on
TICK_SECONDS = 0.5


def shown_progress() -> AbstractContextManager[Watcher]:
    console = plain_console(stderr=True)
    return Bars(console).shown() if console.is_terminal else Log(console).shown()


class Notes(Watcher):
    def __init__(self, console: Console) -> None:
        self._console = console

    def note(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)


class Bars(Notes):
    """Draws a bar for the current stage, one for the rounds and one for the current pass."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._progress = Progress(
            TextColumn("{task.description:<20}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
            speed_estimate_period=600,
        )
        self._stages: list[TaskID] = []
        self._bars: dict[str, tuple[str, TaskID]] = {}

    @contextmanager
    def shown(self) -> Iterator[Watcher]:
        with self._progress:
            yield self

    def begin(self, stage: str) -> None:
        self._stages.append(self._progress.add_task(printable(stage), total=None, count=""))

    def end(self) -> None:
        self._progress.remove_task(self._stages.pop())

    def tasks(self, name: str, done: int, total: int) -> None:
        self._draw("tasks", name, done, total)

    def rounds(self, name: str, done: int, total: int) -> None:
        self._draw("rounds", name, done, total)

    def _draw(self, row: str, name: str, done: int, total: int) -> None:
        if row in self._bars and (self._bars[row][0] != name or done == total):
            self._progress.remove_task(self._bars.pop(row)[1])
        if done < total:
            if row not in self._bars:
                self._bars[row] = name, self._progress.add_task(name, total=total, completed=done, count="")
            self._progress.update(self._bars[row][1], completed=done, count=f"{done}/{total}")


@dataclass(frozen=True)
class Activity:
    """A stage, a round or a pass that is under way."""

    name: str
    began: float
    done: int = 0  # of a pass's shards
    total: int = 0

    def line(self, now: float) -> str:
        spent = now - self.began
        if self.done:
            left = timedelta(seconds=round(spent * (self.total - self.done) / self.done))
            return f"{self.name}: {self.done:,} of {self.total:,} shards, about {left} left"
        return f"{self.name}: {timedelta(seconds=round(spent))} so far"


class Log(Notes):
    """Prints a line for a round, and says what the job is doing whenever it has been silent for some seconds."""

    def __init__(self, console: Console, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(console)
        self._clock, self._printed = clock, clock()
        self._changed = self._printed  # when a stage or a round last began or ended
        self._stages: tuple[Activity, ...] = ()
        self._round: Activity | None = None
        self._pass: Activity | None = None

    @contextmanager
    def shown(self) -> Iterator[Watcher]:
        ended = Event()

        def keep_time() -> None:
            while not ended.wait(TICK_SECONDS):
                self.tick()

        thread = Thread(target=keep_time, name="log", daemon=True)
        thread.start()
        try:
            yield self
        finally:
            ended.set()
            thread.join()

    def note(self, message: str) -> None:
        self._printed = self._clock()
        super().note(message)

    def begin(self, stage: str) -> None:
        self._stages = (*self._stages, Activity(stage, self._clock()))
        self._changed = self._clock()

    def end(self) -> None:
        self._stages = self._stages[:-1]
        self._changed = self._clock()

    def tasks(self, name: str, done: int, total: int) -> None:
        current = self._pass if self._pass and self._pass.name == name else Activity(name, self._clock())
        self._pass = replace(current, done=done, total=total) if done < total else None

    def rounds(self, name: str, done: int, total: int) -> None:
        self._round = Activity(f"{name}: round {done + 1} of {total}", self._clock()) if done < total else None
        self._changed = self._clock()
        if self._round and done % max(1, total // 20) == 0:
            self.note(self._round.name)

    def tick(self) -> None:
        """Break a long silence with the latest stage or round, and the pass within it."""
        now, current_pass = self._clock(), self._pass
        latest = max(filter(None, (*self._stages[::-1], self._round)), key=lambda one: one.began, default=None)
        if not (outer := latest or current_pass):
            return
        if now - self._printed >= min(max((now - self._changed) / 4, SHORTEST_SILENCE), LONGEST_SILENCE):
            if latest and current_pass:
                self.note(f"{latest.name}, {current_pass.line(now)}")
            else:
                self.note(outer.line(now))
