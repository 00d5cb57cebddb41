"""`auto` on the wide suite against an SVM on the labels alone, and whether what it says of itself is true.

python benchmarks/wide.py WIDE [TASKS]

A task is a folder with pool.parquet, test.parquet, and labelled-N.parquet for each draw. Those of WIDE whose names end
in -even or -random are run. The tasks of `accuracy.py`, if their folder is named too, get a table of their own and
count towards the last one.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import FOR_SPEED
from peers.sklearn_svm import svm_scores
from timing import print_table

import softcount

Metrics = dict[str, Any]


def draws(task: Path) -> list[Path]:
    return sorted(task.glob("labelled-*.parquet"))


def runs_of(task: Path) -> list[Metrics]:
    print(task.name, file=sys.stderr)
    pool, test = task / "pool.parquet", task / "test.parquet"
    return [softcount.Classifier().fit(pool, labelled=draw, test=test).metrics_ for draw in draws(task)]


def tested(runs: list[Metrics], *keys: str) -> np.ndarray:
    """(draws, keys), in percent."""
    return 100 * np.array([[run["test"][key] for key in keys] for run in runs])


def print_against_svm(runs: dict[Path, list[Metrics]]) -> None:
    means, worst_draws = [], []
    for task, own in runs.items():
        svm = 100 * svm_scores(task / "pool.parquet", draws(task), task / "test.parquet")
        ours = tested(own, "baseline_accuracy", "baseline_macro_f1", "accuracy", "macro_f1")
        means.append(np.hstack([svm, ours]).mean(axis=0))
        worst_draws.append(np.min(ours[:, 2] - ours[:, 0]))
    names = [*(task.name for task in runs), "**mean**"]
    rows = []
    for name, mean, worst in zip(names, [*means, np.mean(means, axis=0)], [*worst_draws, None], strict=True):
        pairs = ["{:.1f} / {:.1f}".format(*pair) for pair in mean.reshape(3, 2)]
        rows.append([name, *pairs, f"{mean[4] - mean[0]:+.1f}", "" if worst is None else f"{worst:+.1f}"])
    worst_gain = "Less `supervised`, in the worst draw"
    print_table(["Task", "SVM", "`supervised`", "`auto`", "`auto` less SVM", worst_gain], rows)


def print_accuracies(runs: dict[Path, list[Metrics]]) -> None:
    keys = "baseline_accuracy", "accuracy", "calibration_error"
    means = {task.name: tested(own, *keys).mean(axis=0) for task, own in runs.items()}
    means["**mean**"] = np.mean(list(means.values()), axis=0)
    rows = [[name, *map("{:.1f}".format, mean)] for name, mean in means.items()]
    print_table(["Task", "`supervised`", "`auto`", "Calibration error"], rows)


def print_honesty(runs: list[Metrics]) -> None:
    """Cross-validation never sees the test rows, so they can check it."""
    accuracy, baseline = tested(runs, "accuracy", "baseline_accuracy").T
    gain, verdicts = accuracy - baseline, [run["cross_validation"] for run in runs]
    low, high = 100 * np.transpose([verdict["accuracy_interval"] for verdict in verdicts])
    least, most = 100 * np.transpose([verdict["gain_interval"] for verdict in verdicts])
    rows = [
        ["The interval of the gain holds the test gain", f"{np.mean((least <= gain) & (gain <= most)):.0%}"],
        ["The interval of accuracy holds the test accuracy", f"{np.mean((low <= accuracy) & (accuracy <= high)):.0%}"],
        ["Median width of that interval", f"{np.median(high - low):.1f} points"],
        ['Runs that say "helped"', np.sum(least > 0)],
        ["Of those, runs that lost over a point", np.sum((least > 0) & (gain < -1))],
    ]
    print_table([f"Over {len(runs)} runs", ""], rows)


def main(wide: Path, others: Path | None = None) -> None:
    runs = {task: runs_of(task) for task in sorted([*wide.glob("*-even"), *wide.glob("*-random")])}
    print_against_svm(runs)
    if others:
        tasks = [path.parent for path in sorted(others.glob("*/pool.parquet")) if path.parent.name not in FOR_SPEED]
        more = {task: runs_of(task) for task in tasks}
        print()
        print_accuracies(more)
        runs |= more
    print()
    print_honesty([run for own in runs.values() for run in own])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
