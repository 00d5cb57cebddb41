"""Time and memory of whole processes, for the benchmarks to set side by side."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from statistics import median

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the most that the process and its children held at once
    output: str
    own_gigabytes: float = 0.0  # without the children
    cpu_seconds: float = 0.0  # of all its threads, which depends less on what else the machine is doing

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def softcount(*arguments: object) -> list[object]:
    compileall.compile_dir(str(files("softcount")), quiet=1)  # as an installer does, and has done for the peers
    return [sys.executable, "-m", "softcount", *arguments]


def measure(command: list[object], repeats: int = 1) -> Cost:
    """The median time and the largest memory of some runs."""
    costs = [_once(list(map(str, command))) for _ in range(repeats)]
    return replace(max(costs, key=lambda cost: cost.gigabytes), seconds=median(cost.seconds for cost in costs))


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """In Markdown, as the docs have it."""
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _once(command: list[str]) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, used, peak, own = time.perf_counter(), _children_cpu(), 0, 0
        process = psutil.Popen(command, stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                held = [one.memory_info().rss for one in (process, *process.children(recursive=True))]
                peak, own = max(peak, sum(held)), max(own, held[0])
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        return Cost(seconds, peak / 1e9, output.read(), own / 1e9, _children_cpu() - used)


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system
