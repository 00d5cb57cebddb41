"""What one pass costs: the scheduler's time, the bytes on the wire, and the parts of a round of EM.

    python benchmarks/pass_cost.py scheduler      an empty pass over 10,000 shards, on 32 worker processes
    python benchmarks/pass_cost.py wire TASK      a round of EM on three worker processes
    python benchmarks/pass_cost.py round TASK     a round of EM on the embedded cluster

TASK is a folder with pool.parquet and labelled-0.parquet. Every process listens on loopback only.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from distributed import Client
from timing import print_table

from softcount.cli.parser import parse
from softcount.engine.cluster import Cluster
from softcount.engine.launch.connection import connect
from softcount.engine.parcel import Packed
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher

WORKERS, SHARDS, REPEATS = 32, 10_000, 3
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@contextmanager
def processes(workers: int) -> Iterator[Client]:
    """A client of a scheduler and of workers with one thread, each in a process of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
    environment = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "false"}
    with ExitStack() as stack:
        for role in [["scheduler", "--port", str(port)], *[worker] * workers]:
            command = [sys.executable, "-m", "dask", *role, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment))
            stack.callback(process.kill)
        client = stack.enter_context(Client(address, timeout=300))
        client.wait_for_workers(workers)
        yield client


def scheduler() -> dict[str, str]:
    with processes(WORKERS) as client, connect(None, None, Watcher()) as cluster:

        def clocks() -> tuple[float, float, float, int]:
            cpu, tasks = client.run_on_scheduler(lambda dask_scheduler: (time.process_time(), dask_scheduler.n_tasks))
            return time.perf_counter(), cpu, time.process_time(), tasks

        def cost(name: str, work: Callable[[], object], repeats: int) -> dict[str, str]:
            costs = []
            for _ in range(repeats):
                before = clocks()
                work()
                costs.append([now - then for now, then in zip(clocks(), before, strict=True)])
            clock, its_cpu, own_cpu, tasks = map(median, zip(*costs, strict=True))
            return {
                name: f"{tasks} tasks; CPU: scheduler {its_cpu:.3f} s, client {own_cpu:.3f} s; {clock:.2f} s in all"
            }

        numbers = Shards.spread(cluster, "numbers", range(SHARDS))
        few = Shards.spread(cluster, "numbers", range(WORKERS))
        few.sum("warm-up", abs)
        return (
            cost("A sum over one shard on each worker", lambda: few.sum("nothing", abs), 3 * REPEATS)
            | cost("The first pass, which also sends the shards", lambda: numbers.sum("nothing", abs), 1)
            | cost("A sum", lambda: numbers.sum("nothing", abs), REPEATS)
            | cost("A gather", lambda: numbers.gather("nothing", abs), REPEATS)
        )


def run_em(task: Path, e_step: Callable[..., object]) -> None:
    """Run ten rounds of EM, with `e_step(the real pass, its arguments)` in place of each E-step's pass."""
    total = Cluster.total

    def overheard(cluster, name, *arguments):
        return e_step(total, cluster, name, *arguments) if name == "e-step" else total(cluster, name, *arguments)

    with TemporaryDirectory() as out, patch.object(Cluster, "total", overheard):
        job = ["classify", task / "pool.parquet", "--labelled", task / "labelled-0.parquet", "--out", out]
        parse([*map(str, job), "--method", "em", "--rounds", "10", "--tolerance", "0", "--folds", "0"])(Watcher())


def bytes_received() -> int:
    """What this process has read from Dask's sockets since the first call."""
    from tornado.iostream import IOStream

    if not hasattr(IOStream, "received"):
        IOStream.received, read = 0, IOStream.read_from_fd

        def counted(stream, buffer):
            size = read(stream, buffer)
            IOStream.received += size or 0
            return size

        IOStream.read_from_fd = counted
    return IOStream.received


def wire(task: Path) -> dict[str, str]:
    marks = []
    with processes(3) as client:

        def e_step(total, *arguments):
            workers = sum(client.run(bytes_received).values())
            marks.append((workers, client.run_on_scheduler(bytes_received), bytes_received()))
            return total(*arguments)

        run_em(task, e_step)
    rounds = [[(now - then) / 1e6 for then, now in zip(*pair, strict=True)] for pair in pairwise(marks)]
    columns = [*zip(*rounds, strict=True), list(map(sum, rounds))]
    names = ["Received by the workers", "By the scheduler", "By the client", "In all"]
    return {name: f"{median(one):.2f} MB, at most {max(one):.2f}" for name, one in zip(names, columns, strict=True)}


def shard_cost(function, *sources) -> tuple[float, float, int]:
    """Seconds for a shard's E-step, seconds to add two such results, and the bytes of one."""
    start = time.thread_time()
    counts = function(*sources)
    middle = time.thread_time()
    counts + counts
    return middle - start, time.thread_time() - middle, len(Packed.of(counts).content)


def one_round(task: Path) -> dict[str, str]:
    spans, rows = [], {}

    def e_step(total, cluster, name, function, sources, count):
        if not spans:
            costs = cluster.results("measure", partial(shard_cost, function), sources, count)
            seconds, addition, size = map(median, zip(*costs, strict=True))
            rows["Shards"] = str(count)
            rows["E-step, a shard"] = f"{seconds * 1e3:.0f} ms"
            rows["Adding two shards' counts"] = f"{addition * 1e3:.1f} ms"
            rows["Counts of a shard"] = f"{size / 1e6:.2f} MB"
            rows["Model"] = f"{len(Packed.of(function).content) / 1e6:.2f} MB"
        start = time.perf_counter()
        result = total(cluster, name, function, sources, count)
        spans.append((start, time.perf_counter()))
        return result

    run_em(task, e_step)
    rows["The whole pass"] = f"{median(end - start for start, end in spans) * 1e3:.0f} ms"
    gaps = [start - end for (_, end), (start, _) in pairwise(spans)]
    return rows | {"Central step: M-step and checkpoint": f"{median(gaps) * 1e3:.0f} ms"}


def main() -> None:
    measure = {"scheduler": scheduler, "wire": wire, "round": one_round}[sys.argv[1]]
    print_table(["", "Cost"], list(map(list, measure(*map(Path, sys.argv[2:])).items())))


if __name__ == "__main__":
    main()
