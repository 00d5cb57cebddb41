"""Routing rows at a precision when some have no class, and the audit of wrong labels.

    python benchmarks/decisions.py WIDE [--features NAME] [--draws 10] [--sets SET ...]
    python benchmarks/decisions.py --audit TRAIN [--draws 3]

The tasks are the folders of WIDE whose names end in -open. Each has pool.parquet, test.parquet, and labelled-N.parquet
and dev-N.parquet for each draw. Dev and test rows of no class have the label `other`. TRAIN is a Parquet file with
`text` and `label`: its texts are the corpus, and 3,000 of its rows are labelled, a quarter of them wrongly.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from timing import print_table

import softcount

PRECISION, NEAR_ENOUGH = 0.9, 0.89
LABELS, WRONG = 3000, 750


def route(task: Path, draw: int, features: list[str]) -> dict[str, object]:
    model = softcount.Classifier(features=features, other="other", precision=PRECISION)
    model.fit(task / "pool.parquet", labelled=task / f"labelled-{draw}.parquet", dev=task / f"dev-{draw}.parquet")
    test = pd.read_parquet(task / "test.parquet")
    found = model.predict_table(test).to_pandas()
    return {
        "task": task.name,
        "routed": found.accepted.mean(),
        "precision": (found.prediction == test.label)[found.accepted].mean(),
        "auroc": roc_auc_score(test.label != "other", found.confidence.fillna(0)),
    }


def print_routing(tasks: list[Path], draws: int, features: list[str]) -> None:
    runs = []
    for draw in range(draws):
        for task in tasks:
            if (task / f"dev-{draw}.parquet").exists():
                runs.append(route(task, draw, features))
                print(draw, runs[-1], flush=True)
    table = pd.DataFrame(runs)
    rows = [
        [
            name,
            f"{own.routed.mean():.1%}",
            f"{own.precision.mean():.1%}",
            f"{own.precision.min():.1%}",
            f"{(own.precision >= NEAR_ENOUGH).sum()} of {len(own)}",
            f"{own.auroc.mean():.3f}",
        ]
        for name, own in [*table.groupby("task"), ("**all**", table)]
    ]
    print_table(["Task", "Routed", "Precision", "In the worst draw", "Runs at 89% or more", "AUROC"], rows)


def audit(train: pd.DataFrame, draw: int, features: list[str]) -> list[object]:
    labelled = train.sample(LABELS, random_state=draw)
    ids, classes = pd.factorize(labelled.label)
    ids[:WRONG] += np.random.default_rng(draw).integers(1, len(classes), WRONG)
    with TemporaryDirectory() as folder:
        model = softcount.Classifier(features=features, out=f"{folder}/run")
        model.fit(train[["text"]], labelled=labelled.assign(label=classes[ids % len(classes)]))
        listed = pd.read_csv(f"{folder}/run/doubtful_labels.csv").row
    hits = (listed <= WRONG).sum()
    return [draw, len(listed), f"{hits / len(listed):.1%}", f"{hits / WRONG:.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wide", type=Path, nargs="?")
    parser.add_argument("--audit", type=Path)
    parser.add_argument("--features", nargs="*", default=[])
    parser.add_argument("--sets", nargs="*", default=["*"])
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    if options.wide:
        tasks = [task for name in options.sets for task in sorted(options.wide.glob(f"{name}-open"))]
        print_routing(tasks, options.draws, options.features)
    if options.audit:
        train = pd.read_parquet(options.audit, columns=["text", "label"]).drop_duplicates("text", ignore_index=True)
        rows = [audit(train, draw, options.features) for draw in range(options.draws)]
        print_table(["Draw", "Labels listed", "Precision", "Recall"], rows)


if __name__ == "__main__":
    main()
