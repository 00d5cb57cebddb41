"""LDA at its defaults, whole process, against tomotopy if it is installed. Both are scored here, from their top words.

python benchmarks/topics.py DOCUMENTS.txt [--topics 20 100] [--no-peer] [other options of `softcount topics`]
"""

import argparse
import json
import sys
from collections import defaultdict
from importlib.util import find_spec
from itertools import combinations
from math import log
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from timing import measure, print_table, softcount

PEER = Path(__file__).parent / "peers/tomotopy_lda.py"


def scores(documents: Path, listed: Path) -> list[str]:
    """NPMI over all pairs of each topic's ten words, by co-occurrence in documents; and the share that are distinct."""
    lines, topics = documents.read_text(encoding="utf-8").splitlines(), json.loads(listed.read_bytes())
    holders = defaultdict(set)
    for number, line in enumerate(lines):
        for word in line.split():
            holders[word].add(number)

    def npmi(first: str, second: str) -> float:
        a, b, both = (
            len(rows) / len(lines) for rows in (holders[first], holders[second], holders[first] & holders[second])
        )
        return log(both / (a * b)) / -log(both) if both else -1

    coherence = mean(npmi(*pair) for words in topics for pair in combinations(words, 2))
    return [f"{coherence:.3f}", f"{len(set().union(*topics)) / sum(map(len, topics)):.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("documents", type=Path)
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 100])
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    options, others = parser.parse_known_args()
    if options.peer and not find_spec("tomotopy"):
        print("tomotopy is not installed, so softcount runs alone.")
        options.peer = False

    rows, text = [], options.documents
    with TemporaryDirectory() as out:
        listed = Path(out, "run/topics.json")
        job = softcount("topics", text, "--out", listed.parent, "--overwrite", *others)
        measure([*job, "--topics", 1, "--rounds", 1])  # compiles the kernels, as the first run after installing does
        for size in options.topics:
            ours = measure([*job, "--topics", size]).seconds
            rows.append([size, "softcount", *scores(text, listed), f"{ours:.1f}", "1.0"])
            if options.peer:
                theirs = measure([sys.executable, PEER, text, size, listed]).seconds
                rows.append([size, "tomotopy", *scores(text, listed), f"{theirs:.1f}", f"{theirs / ours:.1f}"])
    print_table(["Topics", "", "NPMI", "Distinct words", "Seconds", "Time over softcount's"], rows)


if __name__ == "__main__":
    main()
