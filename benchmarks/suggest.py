"""Rounds of `suggest` against rounds of random picks, with true labels standing in for the user.

    python benchmarks/suggest.py TASK... [--rounds 5] [--count 20] [--draws 3] [--method auto]

A TASK is a folder with labelled-N.parquet, test.parquet and pool.parquet. The pool's true labels are looked up by
text in the files that --truth names, which have `text` and `label` columns.
"""

import argparse
import contextlib
import io
import json
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import pandas as pd
from timing import print_table

from softcount.cli import run


def softcount(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        status = run(list(map(str, arguments)))
    if status:
        sys.exit(errors.getvalue())


def one_draw(task: Path, draw: int, pool: pd.DataFrame, options: argparse.Namespace, folder: Path) -> list[float]:
    """Accuracy at the start, after the random picks, and after the suggested ones."""
    first = task / f"labelled-{draw}.parquet"

    def train(added: pd.DataFrame) -> float:
        added.to_parquet(folder / "added.parquet")
        job = [
            "--labelled",
            first,
            folder / "added.parquet",
            "--test",
            task / "test.parquet",
            "--method",
            options.method,
        ]
        softcount("classify", task / "pool.parquet", *job, "--out", folder / "run", "--overwrite")
        return json.loads((folder / "run/metrics.json").read_text())["test"]["accuracy"]

    unseen = pool[~pool["text"].isin(pd.read_parquet(first)["text"])]
    random = train(unseen.sample(options.rounds * options.count, random_state=draw))
    start = suggested = train(added := pool[:0])
    for _ in range(options.rounds):
        softcount("suggest", folder / "run", "--count", options.count, "--out", folder / "next.csv", "--overwrite")
        added = pd.concat([added, pool[pool["id"].isin(pd.read_csv(folder / "next.csv")["id"])]])
        suggested = train(added)
    return [start, random, suggested]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--truth", nargs="+", required=True)
    for name, default in (("rounds", 5), ("count", 20), ("draws", 3), ("method", "auto")):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    truth = pd.concat(pd.read_parquet(path, columns=["text", "label"]) for path in options.truth)
    labels = truth.drop_duplicates("text").set_index("text")["label"]

    results = {}
    for task in options.tasks:
        pool = pd.read_parquet(task / "pool.parquet", columns=["id", "text"])
        pool["label"] = labels[pool["text"]].to_numpy()
        with TemporaryDirectory() as folder:
            draws = [one_draw(task, draw, pool, options, Path(folder)) for draw in range(options.draws)]
        results[task.name] = list(map(mean, zip(*draws, strict=True)))
    results["mean"] = list(map(mean, zip(*results.values(), strict=True)))
    rows = [[name, *(f"{100 * score:.1f}" for score in scores)] for name, scores in results.items()]
    print_table(["Task", "At the start", "Random picks", "suggest"], rows)


if __name__ == "__main__":
    main()
