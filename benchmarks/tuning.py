"""`--tune-encoder` against the frozen encoder, and whether its intervals hold.

python benchmarks/tuning.py accuracy TASK... [--pool-rows N] [--setfit]
python benchmarks/tuning.py intervals TRAIN [--runs N] [--labels N]

A TASK is a folder with pool.parquet, test.parquet and labelled-0.parquet. TRAIN is a Parquet file of labelled rows,
from which each run draws its own labels, corpus and test rows.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import measure, print_table

import softcount
from softcount.verbs.classify import tuning

SETFIT = Path(__file__).parent / "peers/setfit_classifier.py"
CORPUS_ROWS = 500  # in a run of `intervals`. Their true labels give the accuracy that the interval should hold.


def fit(model: str, pool: Any, tune: bool, **rows: Any) -> tuple[softcount.Classifier, float]:
    """The classifier, and the CPU seconds that all its encoders took to tune."""
    seconds, untimed = [0.0], tuning.tune_on_workers

    def timed(*arguments: Any) -> Any:
        start, result = time.process_time(), untimed(*arguments)
        seconds.append(time.process_time() - start)
        return result

    classifier = softcount.Classifier(features=f"embedding:{model}", tune_encoder=tune, workers=1)
    with patch.object(tuning, "tune_on_workers", timed):
        return classifier.fit(pool, **rows), seconds[-1]


def shuffled(file: Path, seed: int) -> pa.Table:
    table = pq.read_table(file)
    return table.take(np.random.default_rng(seed).permutation(len(table)))


def scored(scores: dict[str, Any]) -> str:
    return f"{100 * scores['accuracy']:.1f} / {100 * scores['macro_f1']:.1f}"


def spelt(interval: list[float]) -> str:
    return "{:.1f} to {:.1f}".format(*(100 * end for end in interval))


def accuracy_row(task: Path, model: str, pool_rows: int | None, setfit: bool) -> list[object]:
    pool = shuffled(task / "pool.parquet", 0)[:pool_rows]
    rows = {"labelled": task / "labelled-0.parquet", "test": task / "test.parquet"}
    frozen, (classifier, seconds) = fit(model, pool, False, **rows)[0].metrics_, fit(model, pool, True, **rows)
    tuned, peer = classifier.metrics_, ["not run", ""]
    if setfit:
        printed = json.loads(measure([sys.executable, SETFIT, model, *rows.values()]).output.splitlines()[-1])
        peer = [scored(printed), f"{printed['seconds']:.0f}"]
    own = [f"{tuned['tuning']['weight']:.0%}", spelt(tuned["cross_validation"]["accuracy_interval"]), f"{seconds:.0f}"]
    row = [task.name, f"{len(pool):,}", scored(frozen["test"]), scored(tuned["test"]), *own, *peer]
    print(*row, file=sys.stderr)
    return row


def interval_row(train: Path, model: str, labels: int, run: int) -> list[object]:
    table = shuffled(train, run).select(["text", "label"])
    corpus = table[labels : labels + CORPUS_ROWS]
    metrics = fit(model, corpus.select(["text"]), True, labelled=table[:labels], test=corpus)[0].metrics_
    verdict, test = metrics["cross_validation"], metrics["test"]
    row: list[object] = [run]
    for truth, interval in (
        (test["accuracy"], verdict["accuracy_interval"]),
        (test["accuracy"] - test["baseline_accuracy"], verdict["gain_interval"]),
    ):
        row += [f"{100 * truth:.1f}", spelt(interval), "yes" if interval[0] <= truth <= interval[1] else "no"]
    print(*row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["accuracy", "intervals"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--pool-rows", type=int)
    parser.add_argument("--setfit", action="store_true")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--labels", type=int, default=60)
    given = parser.parse_args()
    if given.what == "accuracy":
        header = ["Task", "Corpus", "Frozen", "Tuned", "Its weight", "Its own interval", "Seconds", "SetFit", "Seconds"]
        print_table(header, [accuracy_row(task, given.model, given.pool_rows, given.setfit) for task in given.paths])
    else:
        rows = [
            interval_row(train, given.model, given.labels, run) for train in given.paths for run in range(given.runs)
        ]
        print_table(["Run", "Accuracy", "Interval", "Holds", "Gain", "Interval", "Holds"], rows)


if __name__ == "__main__":
    main()
