"""Test accuracy on few-label tasks, as the mean over each task's draws of labels.

python benchmarks/accuracy.py TASKS [METHOD ...]

A task is a folder of TASKS with pool.parquet, test.parquet, and labelled-N.parquet for each draw.
"""

import sys
from pathlib import Path

import numpy as np
from timing import print_table

import softcount

FOR_SPEED = ("million", "ten-million")


def scores(task: Path, method: str) -> np.ndarray:
    """The baseline's accuracy, the method's, and the method's calibration error."""
    found = []
    for labelled in sorted(task.glob("labelled-*.parquet")):
        model = softcount.Classifier(method=method)
        test = model.fit(task / "pool.parquet", labelled=labelled, test=task / "test.parquet").metrics_["test"]
        found.append([test["baseline_accuracy"], test["accuracy"], test["calibration_error"]])
    return 100 * np.mean(found, axis=0)


def main(folder: Path, methods: list[str]) -> None:
    tasks = [path.parent for path in sorted(folder.glob("*/pool.parquet")) if path.parent.name not in FOR_SPEED]
    found = np.array([[scores(task, method) for method in methods] for task in tasks])  # (tasks, methods, 3)
    accuracies = np.column_stack([found[:, 0, 0], found[:, :, 1]])
    rows = [[task.name, *map("{:.1f}".format, row)] for task, row in zip(tasks, accuracies, strict=True)]
    rows.append(["**mean**", *map("{:.1f}".format, accuracies.mean(axis=0))])
    rows.append(["least gain", "", *map("{:+.1f}".format, (found[:, :, 1] - found[:, :, 0]).min(axis=0))])
    rows.append(["mean calibration error", "", *map("{:.1f}".format, found[:, :, 2].mean(axis=0))])
    print_table(["Task", "Labels alone", *methods], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["em", "auto"]) if len(sys.argv) > 1 else sys.exit(__doc__)
