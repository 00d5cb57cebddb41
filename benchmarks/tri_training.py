"""Tri-training against sslearn's, whole process.

    python benchmarks/tri_training.py TASK

TASK is a folder with pool.parquet, labelled-0.parquet and test.parquet.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import measure, print_table, softcount


def main(task: Path) -> None:
    pool, labelled, test = (task / f"{name}.parquet" for name in ("pool", "labelled-0", "test"))
    with TemporaryDirectory() as out:
        job = ["--labelled", labelled, "--test", test, "--method", "tri-training", "--out", out, "--overwrite"]
        ours = measure(softcount("classify", pool, *job), repeats=3)
        results = {"softcount": (ours, json.loads(Path(out, "metrics.json").read_text())["test"]["accuracy"])}
    if find_spec("sslearn"):
        theirs = measure(
            [sys.executable, Path(__file__).parent / "peers/sslearn_tri_training.py", pool, labelled, test]
        )
        results["sslearn"] = theirs, float(theirs.output)
    else:
        print("sslearn is not installed.")
    rows = [
        [name, f"{accuracy:.1%}", cost, f"{cost.seconds / ours.seconds:.1f}", f"{cost.gigabytes / ours.gigabytes:.1f}"]
        for name, (cost, accuracy) in results.items()
    ]
    print_table(["", "Accuracy", "Cost", "Time over ours", "Memory over ours"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
