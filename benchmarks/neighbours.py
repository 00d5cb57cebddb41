"""Condensation's speed against imbalanced-learn, and its accuracy with a teacher.

    python benchmarks/neighbours.py speed
    python benchmarks/neighbours.py teacher TASK

TASK is a folder with pool.parquet, test.parquet and labelled-0.parquet to labelled-2.parquet.
`speed` needs imbalanced-learn.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import print_table

import softcount


def speed() -> None:
    """imbalanced-learn keeps its smallest class whole, so the two keep different rows."""
    from imblearn.under_sampling import CondensedNearestNeighbour
    from sklearn.datasets import make_classification

    points, labels = make_classification(5000, 50, n_informative=20, n_classes=2, random_state=0)
    ours, peer = softcount.Condenser(method="cnn", k=1), CondensedNearestNeighbour(random_state=0)
    first, *later = (_seconds(lambda: ours.fit(points, labels)) for _ in range(6))
    theirs = _seconds(lambda: peer.fit_resample(points, labels))
    rows = [
        ["imbalanced-learn", theirs, len(peer.sample_indices_)],
        ["softcount, a process's first fit", first, len(ours.kept_)],
        ["softcount, median of five more", np.median(later), len(ours.kept_)],
    ]
    print_table(
        ["", "Seconds", "Kept", "Speed-up"], [[n, f"{s:.2f}", kept, f"{theirs / s:.0f}x"] for n, s, kept in rows]
    )


def teacher(task: Path) -> None:
    rows = []
    for draw in range(3):
        with TemporaryDirectory() as folder:
            _fit(softcount.Classifier(), task, draw).save(folder)
            usual, plain = (
                _fit(softcount.Condenser(teacher=folder, **options), task, draw).metrics_
                for options in ({}, {"guide": 0, "margin": 0})
            )
        rows.append([100 * usual["test"]["teacher_accuracy"]])
        for metrics in (usual, plain):
            rows[-1] += [
                100 * metrics["test"]["accuracy"],
                100 * metrics["kept"]["rows"] / metrics["rows"]["unlabelled"],
            ]
    _by_draw(["Teacher", "SCNN", "% kept", "With --guide 0 --margin 0", "% kept"], rows)


def _fit(estimator, task: Path, draw: int):
    return estimator.fit(task / "pool.parquet", labelled=task / f"labelled-{draw}.parquet", test=task / "test.parquet")


def _seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _by_draw(header: list[str], rows: list[list[float]]) -> None:
    named = [*enumerate(rows), ("**mean**", np.mean(rows, axis=0))]
    print_table(["Draw", *header], [[name, *(f"{value:.1f}" for value in row)] for name, row in named])


if __name__ == "__main__":
    benchmarks = {"speed": speed, "teacher": teacher}
    if len(sys.argv) < 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    benchmarks[sys.argv[1]](*map(Path, sys.argv[2:]))
