"""What one pass costs, on two worker processes: Dask's overhead, the bytes moved, and the central step.

    python benchmarks/pass_cost.py TASK

TASK is a folder with pool.parquet and labelled-0.parquet.
"""

import sys
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from timing import print_table

from softcount.cli.parser import parse
from softcount.engine.cluster import Cluster
from softcount.engine.launch.connection import connect
from softcount.engine.parcel import Packed
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher

WORKERS = str(Path(__file__).parents[1] / "cluster_config/embedded.toml")
MANY = 1000


def empty_pass(cluster: Cluster, count: int, repeats: int) -> tuple[float, float]:
    """Seconds on the clock, and of this process's CPU: it holds the client and the scheduler."""
    shards, costs = Shards.spread(cluster, "numbers", range(count)).cache("copy"), []
    for _ in range(repeats + 1):
        clock, cpu = time.perf_counter(), time.process_time()
        shards.sum("nothing", abs)
        costs.append((time.perf_counter() - clock, time.process_time() - cpu))
    return median(clock for clock, _ in costs[1:]), median(cpu for _, cpu in costs[1:])


def shard_cost(function, *sources) -> tuple[float, float, int]:
    """Seconds for a shard's E-step, seconds to add two such results, and the bytes of one."""
    start = time.thread_time()
    counts = function(*sources)
    middle = time.thread_time()
    counts + counts
    return middle - start, time.thread_time() - middle, len(Packed.of(counts).content)


def em_rounds(task: Path) -> dict[str, str]:
    """Listen in on the E-steps of a real run."""
    total, spans, rows = Cluster.total, [], {}

    def overheard(cluster, name, function, sources):
        if name == "e-step" and not spans:
            costs = cluster.collect("measure", partial(shard_cost, function), sources)
            e_step, addition, size = map(median, zip(*costs, strict=True))
            rows["Shards"] = str(len(sources))
            rows["E-step, a shard"] = f"{e_step * 1e3:.0f} ms"
            rows["Adding two shards' counts"] = f"{addition * 1e3:.1f} ms"
            rows["Counts, from each shard"] = f"{size / 1e6:.2f} MB"
            rows["Model, to each worker"] = f"{len(Packed.of(function).content) / 1e6:.2f} MB"
        start = time.perf_counter()
        result = total(cluster, name, function, sources)
        if name == "e-step":
            spans.append((start, time.perf_counter()))
        return result

    with TemporaryDirectory() as out, patch.object(Cluster, "total", overheard):
        job = ["classify", task / "pool.parquet", "--labelled", task / "labelled-0.parquet", "--out", out]
        parse([*map(str, job), "--method", "em", "--rounds", "10", "--tolerance", "0"])(Watcher())
    rows["The whole pass"] = f"{median(end - start for start, end in spans) * 1e3:.0f} ms"
    gaps = [start - end for (_, end), (start, _) in pairwise(spans)]
    return rows | {"Central step: M-step and checkpoint": f"{median(gaps) * 1e3:.0f} ms"}


def main() -> None:
    with connect(WORKERS, None, Watcher()) as cluster:
        (latency, _), (clock, cpu) = empty_pass(cluster, 1, 20), empty_pass(cluster, MANY, 2)
        rows = {
            "An empty pass over one shard": f"{latency * 1e3:.0f} ms",
            f"An empty pass over {MANY:,}, for each shard": f"{clock / MANY * 1e3:.1f} ms",
            "Of that, CPU of the scheduler and the client": f"{cpu / MANY * 1e3:.1f} ms",
        }
        rows |= em_rounds(Path(sys.argv[1]))
    print_table(["", "Cost"], list(map(list, rows.items())))


if __name__ == "__main__":
    main()
