"""What a log and a terminal are told."""

import io

from rich.console import Console

from softcount.cli.progress import Bars, Log


class Logged:
    """A log on a clock that the test moves."""

    def __init__(self):
        self.now, self.stream = 0, io.StringIO()
        self.log = Log(Console(file=self.stream), lambda: self.now)

    def lines_in(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self.log.tick()
        lines = self.stream.getvalue().splitlines()
        self.stream.seek(0)
        self.stream.truncate()
        return lines


def test_a_log_is_told_of_a_long_stage_less_and_less_often_and_nothing_of_a_short_one():
    logged = Logged()
    with logged.log.during("classify"):
        with logged.log.during("class mix"):
            assert logged.lines_in(2) == []
        with logged.log.during("baseline"):
            assert logged.lines_in(6) == ["baseline: 0:00:02 so far", "baseline: 0:00:06 so far"]
            logged.lines_in(200)
            assert len(logged.lines_in(300)) == 10
        assert logged.lines_in(4)[0].startswith("classify: 0:08:")
    assert logged.lines_in(60) == []


def test_a_log_is_told_the_time_left_of_a_long_pass():
    logged = Logged()
    logged.log.rounds("em", 0, 10)
    logged.log.tasks("e-step", 0, 100)
    assert logged.lines_in(4) == ["em: round 1 of 10", "em: round 1 of 10, e-step: 0:00:04 so far"]
    logged.log.tasks("e-step", 10, 100)
    assert logged.lines_in(4) == ["em: round 1 of 10, e-step: 10 of 100 shards, about 0:01:12 left"]


def test_a_terminal_shows_the_stage_and_the_pass():
    stream = io.StringIO()
    with Bars(Console(file=stream, force_terminal=True, width=100)).shown() as bars, bars.during("baseline"):
        bars.tasks("count", 3, 8)
        bars.rounds("em", 0, 2)
    assert all(part in stream.getvalue() for part in ("baseline", "count", "3/8"))
