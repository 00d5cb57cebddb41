"""Ten rounds over a large corpus, Parquet to Parquet, whole process: softcount, scikit-learn, and Spark if installed.

    python benchmarks/million.py TASK [--methods em tri-training auto condense] [--repeats 3] [--no-peers]

TASK is a folder with pool.parquet and labelled-0.parquet.
"""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import measure, print_table, softcount

PEERS = Path(__file__).parent / "peers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("--methods", nargs="+", default=["em"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    pool, labelled = options.task / "pool.parquet", options.task / "labelled-0.parquet"

    costs = {}
    with TemporaryDirectory() as out:
        for method in options.methods:
            verb, *job = ["condense"] if method == "condense" else ["classify", "--method", method]
            job += ["--labelled", labelled, "--out", f"{out}/run", "--overwrite"]
            job += ["--rounds", 10, "--tolerance", 0] if method == "em" else []
            measure(softcount(verb, labelled, *job))  # compiles the kernels, as the first run after installing does
            costs[f"softcount {method}"] = measure(softcount(verb, pool, *job), options.repeats)
        for name, module in (("scikit-learn", "sklearn"), ("Spark", "pyspark")) if options.peers else ():
            if find_spec(module):
                script = PEERS / f"{module}_self_training.py"
                costs[name] = measure([sys.executable, script, pool, labelled, f"{out}/{module}"])
            else:
                print(f"{name} is not installed.")
    first = next(iter(costs.values())).seconds
    rows = [[name, f"{c.seconds:.1f}", f"{c.gigabytes:.2f}", f"{c.seconds / first:.2f}"] for name, c in costs.items()]
    print_table(["", "Seconds", "GB", "Time over the first row's"], rows)


if __name__ == "__main__":
    main()
