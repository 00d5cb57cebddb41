"""Word alignment against eflomal, and against fast_align if that is on the PATH.

    python benchmarks/align.py FOLDER [--tenfold]

FOLDER holds pairs.parquet (source, target) and test.parquet (source, target, links), whose pairs are among the others.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import Cost, measure, print_table, softcount

from softcount.labels.links import parse_links
from softcount.metrics.links import count_links, link_scores
from softcount.models.alignment.decoding import HEURISTICS


def sentences(table):
    return list(zip(table["source"].to_pylist(), table["target"].to_pylist(), strict=True))


def eflomal(text, work):
    cost = measure(["eflomal-align", "-i", text, "-f", work / "forward", "-r", work / "backward"])
    return cost, [(work / name).read_text().splitlines() for name in ("forward", "backward")]


def fast_align(text, work):
    runs = [measure(["fast_align", "-i", text, "-d", "-o", "-v", *reverse]) for reverse in ([], ["-r"])]
    cost = Cost(sum(run.seconds for run in runs), max(run.gigabytes for run in runs), "")
    return cost, [run.output.splitlines() for run in runs]


def symmetrised(heuristic, pair, *directions):
    shape = np.array([len(side.split()) for side in pair])
    grids = np.zeros((2, *shape), bool)
    for grid, text in zip(grids, directions, strict=True):
        links = parse_links(pa.array([text]))
        grid[links.source, links.target] = True
    linked = HEURISTICS[heuristic](*grids.reshape(2, -1), shape[None]).reshape(shape)
    return " ".join(f"{source}-{target}" for source, target in np.argwhere(linked))


def main(folder, work, tenfold):
    table, test = (pq.read_table(folder / f"{name}.parquet") for name in ("pairs", "test"))
    pairs, reference = sentences(table), parse_links(test["links"].combine_chunks())
    row_of = {pair: row for row, pair in enumerate(pairs)}
    rows = [row_of[pair] for pair in sentences(test)]

    def line(name, links, cost):
        aer = link_scores(count_links(parse_links(pa.array(links)), reference))["aer"]
        return [name, f"{aer:.3f}", cost, f"{cost.seconds / ours.seconds:.1f}"]

    def align(data, repeats=1):
        cost = measure(softcount("align", data, "--out", work / "run", "--overwrite"), repeats)
        lines = (work / "run/links.txt").read_text().splitlines()
        return cost, [lines[row] for row in rows]

    measure(softcount("align", folder / "test.parquet", "--out", work / "compile"))
    ours, links = align(folder / "pairs.parquet", repeats=3)
    lines = [line("softcount", links, ours)]
    if tenfold:
        pq.write_table(pa.concat_tables([table] * 10), work / "tenfold.parquet", row_group_size=100_000)
        cost, links = align(work / "tenfold.parquet")
        lines.append(line("softcount, every pair ten times", links, cost))

    spaced = (" ||| ".join(" ".join(side.split()) for side in pair) for pair in pairs)  # fast_align knows one space
    (text := work / "pairs.txt").write_text("\n".join([*spaced, ""]).lower())
    for peer in [eflomal, fast_align] if shutil.which("fast_align") else [eflomal]:
        cost, (forward, backward) = peer(text, work)
        for heuristic in ("intersection", "grow-diag-final-and"):
            links = [symmetrised(heuristic, pairs[row], forward[row], backward[row]) for row in rows]
            lines.append(line(f"{peer.__name__}, {heuristic}", links, cost))
    print_table(["Aligner", "AER", "Whole process", "Times as long"], lines)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), "--tenfold" in sys.argv)
