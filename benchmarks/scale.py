"""Ten rounds of EM on a corpus and on a larger one: embedded, on two worker processes of 1 GB, and in scikit-learn.

    python benchmarks/scale.py SMALL LARGE [--parts embedded limited tenfold peer]

Each is a folder with pool.parquet and labelled-0.parquet. `tenfold` is the embedded job on ten copies of LARGE.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import measure, print_table, softcount

HERE = Path(__file__).parent
SCHEDULERS = {"embedded": "embedded", "limited": HERE.parent / "cluster_config/embedded.toml"}
PARTS = [*SCHEDULERS, "tenfold", "peer"]


def em(pool: Path, labelled: Path, out: str, scheduler: object) -> list[object]:
    job = ["--labelled", labelled, "--method", "em", "--rounds", 10, "--tolerance", 0]
    return softcount("classify", pool, *job, "--scheduler", scheduler, "--out", out, "--overwrite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs=2, type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    small, large = ((task / "pool.parquet", task / "labelled-0.parquet") for task in options.tasks)

    costs = {}
    with TemporaryDirectory() as folder:
        measure(em(small[1], small[1], f"{folder}/run", "embedded"))  # compiles the kernels
        for part in options.parts:
            if part == "peer":
                peer = [sys.executable, HERE / "peers/sklearn_self_training.py", *large, f"{folder}/peer"]
                costs["scikit-learn, large"] = measure(peer)
            elif part == "tenfold":
                (copies := Path(folder) / "copies").mkdir()
                for copy in range(10):
                    (copies / f"{copy}.parquet").symlink_to(large[0].resolve())
                costs["embedded, ten times large"] = measure(em(copies, large[1], f"{folder}/run", "embedded"))
            else:
                costs[f"{part}, small"] = measure(em(*small, f"{folder}/run", SCHEDULERS[part]))
                costs[f"{part}, large"] = measure(em(*large, f"{folder}/run", SCHEDULERS[part]))
    rows = [[name, f"{c.seconds:.1f}", f"{c.gigabytes:.2f}", f"{c.own_gigabytes:.2f}"] for name, c in costs.items()]
    print_table(["", "Seconds", "GB in all", "GB in the client's process"], rows)


if __name__ == "__main__":
    main()
