"""Jobs with many classes or many labels, whole process, beside the main job and scikit-learn's self-training.

    python benchmarks/shapes.py MAIN TASK... [--em TASK...]

Each is a folder with pool.parquet and labelled-0.parquet. MAIN gets the main job, and each TASK gets `auto`. A task
that is named after --em also gets ten rounds of `em`, and of scikit-learn.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Cost, measure, print_table, softcount

PEER = Path(__file__).parent / "peers/sklearn_self_training.py"
METHODS = {"em": ["--method", "em", "--rounds", 10, "--tolerance", 0], "auto": []}


def classify(task: Path, method: str, out: str, corpus: str = "pool.parquet", repeats: int = 1) -> Cost:
    job = ["--labelled", task / "labelled-0.parquet", *METHODS[method], "--out", f"{out}/run", "--overwrite"]
    return measure(softcount("classify", task / corpus, *job), repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("main", type=Path)
    parser.add_argument("tasks", nargs="*", type=Path)
    parser.add_argument("--em", nargs="+", type=Path, default=[])
    options = parser.parse_args()

    costs, peers = {}, {}
    with TemporaryDirectory() as out:
        for task in options.em:  # These compile the kernels, as the first run after installing does.
            for method in METHODS:
                classify(task, method, out, "labelled-0.parquet")
        main_job = costs[options.main, "em"] = classify(options.main, "em", out, repeats=3)
        for task in options.em:
            peer = [sys.executable, PEER, task / "pool.parquet", task / "labelled-0.parquet", f"{out}/peer"]
            peers[task] = costs[task, "scikit-learn"] = measure(peer)
            costs[task, "em"] = classify(task, "em", out)
        for task in options.tasks:
            costs[task, "auto"] = classify(task, "auto", out)

    rows = []
    for (task, method), cost in costs.items():
        lead = f"{peers[task].seconds / cost.seconds:.1f}" if task in peers else ""
        figures = f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}", f"{cost.seconds / main_job.seconds:.1f}"
        rows.append([f"`{task.name}`", method, *figures, lead])
    print_table(["Task", "Method", "Seconds", "GB", "Time over the main job's", "Times as fast as scikit-learn"], rows)


if __name__ == "__main__":
    main()
