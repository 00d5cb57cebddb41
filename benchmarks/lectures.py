"""The lectures' experiments in classification: the job files in jobs/lectures, each over three draws of labels.

python benchmarks/lectures.py TASKS
"""

import sys
import tomllib
from pathlib import Path
from statistics import mean

from timing import print_table

import softcount

JOBS = Path(__file__).parents[1] / "jobs" / "lectures"
PUBLISHED = {
    "johansson-book-sentiment": "59.8, 64.3",
    "johansson-dvd-or-music": "64.8, 91.3",
    "johansson-all-sentiment": "62.5, 45.2",
}


def accuracy(tasks: Path, job: dict, **changes: object) -> str:
    task = tasks / Path(job["data"][0]).parent.name
    options = {name.replace("-", "_"): job[name] for name in job.keys() - {"verb", "data", "labelled", "test", "out"}}
    model = softcount.Classifier(**options | changes, folds=0)
    fits = (model.fit(task / "pool.parquet", labelled=task / f"labelled-{draw}.parquet") for draw in range(3))
    return f"{100 * mean(fit.evaluate(task / 'test.parquet')['accuracy'] for fit in fits):.1f}"


def main(tasks: Path) -> None:
    rows = []
    for path in sorted([*JOBS.glob("johansson-*-*.toml"), *JOBS.glob("sogaard-*training.toml")]):
        job = tomllib.loads(path.read_text(encoding="utf-8"))
        if job.get("verb") == "classify":
            rows.append([path.stem, PUBLISHED.get(path.stem, ""), accuracy(tasks, job, rounds=0), accuracy(tasks, job)])
    print_table(["Job", "Published, before and after", "Before the first round", "After"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
