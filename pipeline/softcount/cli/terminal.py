"""Progress bars and summaries. Users' text is never read as markup or as a control code."""

import re
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table

from softcount.engine.watcher import Watcher
from softcount.report.summary import Summary

LOG_SECONDS = 30


@dataclass
class LongPasses:
    """Makes a log's lines about a pass that takes minutes, as embedding does."""

    name: str | None = None  # of the current pass
    began: float = 0.0
    logged: float = 0.0

    def line(self, name: str, done: int, total: int, now: float) -> str | None:
        if name != self.name or done == total:
            self.name, self.began, self.logged = name if done < total else None, now, now
        if not done or now - self.logged < LOG_SECONDS:
            return None
        self.logged = now
        left = timedelta(seconds=round((now - self.began) * (total - done) / done))
        return f"{name}: {done:,} of {total:,} shards, about {left} left"


class Bars(Watcher):
    """Draws a bar for the rounds and one for the current pass. Outside a terminal, it prints lines for the rounds."""

    def __init__(self) -> None:
        self._console = _console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.description:<20}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
            speed_estimate_period=600,
            disable=not self._console.is_terminal,
        )
        self._bars: dict[str, tuple[str, TaskID]] = {}
        self._long_passes = LongPasses()

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._console.is_terminal:
            self._progress.stop()

    def note(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=True)

    def tasks(self, name: str, done: int, total: int) -> None:
        self._draw("tasks", name, done, total)
        if not self._console.is_terminal and (line := self._long_passes.line(name, done, total, time.monotonic())):
            self.note(line)

    def rounds(self, name: str, done: int, total: int) -> None:
        self._draw("rounds", name, done, total)
        if done < total and not self._console.is_terminal and done % max(1, total // 20) == 0:
            self.note(f"{name}: round {done + 1} of {total}")

    def _draw(self, row: str, name: str, done: int, total: int) -> None:
        if row in self._bars and (self._bars[row][0] != name or done == total):
            self._progress.remove_task(self._bars.pop(row)[1])
        if done < total:
            if row not in self._bars:
                self._bars[row] = name, self._progress.add_task(name, total=total, completed=done)
            self._progress.update(self._bars[row][1], completed=done)


def show(summary: Summary) -> None:
    console = _console(stderr=False)
    console.print(printable(summary.answer), style="bold", soft_wrap=True)
    for table in summary.brief_tables:
        drawn = Table(*map(printable, table.header), title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
        for row in table.rows:
            drawn.add_row(*(printable(str(cell)) for cell in row))
        console.print()
        console.print(drawn)
    for note in summary.notes:
        console.print(printable(note), soft_wrap=True)


def printable(text: str) -> str:
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def _console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
