"""Brown clusters, whole process, against the `wcluster` on PATH. Both are scored here, from their `paths` files.

python benchmarks/brown.py SENTENCES.txt [--clusters 100 500] [--no-peer] [other options of `softcount brown`]
"""

import argparse
import os
import shutil
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import mutual_info_score
from timing import measure, print_table, softcount


def ami(sentences: Path, paths: Path) -> float:
    """In bits, over the bigrams within lines."""
    cells = [line.split("\t") for line in paths.read_text(encoding="utf-8").splitlines()]
    clusters = {word: int("1" + path, 2) for path, word, _ in cells}
    numbers = {cluster: number for number, cluster in enumerate(set(clusters.values()))}
    with sentences.open(encoding="utf-8") as lines:
        pairs = np.array([pair for line in lines for pair in pairwise(numbers[clusters[w]] for w in line.split())])
    return mutual_info_score(*pairs.T) / np.log(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--clusters", type=int, nargs="+", default=[100, 500])
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    options, others = parser.parse_known_args()
    if options.peer and not shutil.which("wcluster"):
        print("There is no wcluster on PATH, so softcount runs alone.")
        options.peer = False

    rows, text = [], options.sentences
    with TemporaryDirectory() as out:
        job = softcount("brown", text, "--tokeniser", "whitespace", "--no-lowercase", "--out", f"{out}/softcount")
        job += others
        measure([*job, "--clusters", 2, "--rounds", 1])  # compiles the kernels, as the first run after installing does
        for size in options.clusters:
            costs = {"softcount": measure([*job, "--clusters", size, "--overwrite"])}
            if options.peer:
                shutil.rmtree(f"{out}/wcluster", ignore_errors=True)
                flags = ["--text", text, "--c", size, "--threads", os.cpu_count(), "--output_dir", f"{out}/wcluster"]
                costs["wcluster"] = measure(["wcluster", *flags])
            for name, cost in costs.items():
                score, ratio = ami(text, Path(out, name, "paths")), cost.seconds / costs["softcount"].seconds
                rows.append([size, name, f"{score:.3f}", f"{cost.seconds:.1f}", f"{ratio:.1f}"])
    print_table(["Clusters", "", "AMI", "Seconds", "Time over softcount's"], rows)


if __name__ == "__main__":
    main()
