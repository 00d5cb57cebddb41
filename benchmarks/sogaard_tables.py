"""Søgaard's CNN against SCNN on sixteen tables; then k-NN, editing and CNN beside their semi-supervised forms.

    python benchmarks/sogaard_tables.py TABLES [--k 3] [--seed 0]

TABLES holds NAME.csv, with the class in `label`, and column_types.json, which lists each table's `categorical` columns.
A table is shuffled and cut in ten. Each tenth in turn is the test set, the next one (or half of it) is labelled, and
the rest is unlabelled. The methods run in this process with no budget, since there are thousands of small fits.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import print_table

from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.measurements import Number
from softcount.corpus.corpus import read_rows
from softcount.corpus.inspection import other_names, table_columns
from softcount.engine.shards import Shards
from softcount.features.dense.measurements import learn_fields
from softcount.jobs.sources import files
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.propagation import LabelPropagation
from softcount.methods.classification.wrappers.self_training import SelfTraining
from softcount.methods.prototypes.condensation import Cnn, Scnn
from softcount.methods.prototypes.editing import Editing, KeepAll, SemiSupervisedEditing
from softcount.methods.prototypes.rule import Rule
from softcount.methods.rounds import Loop
from softcount.models.classification.linear import Logistic, Ridge
from softcount.models.neighbours.knn import Knn
from softcount.models.rows import Examples, Rows, View
from softcount.trained.classifier import Predictor
from softcount.verbs.condense.spec import Spec

PUBLISHED = {  # CNN and SCNN, with a tenth labelled
    "anneal": (81.11, 83.33),
    "balance-scale": (69.84, 82.54),
    "brown-selected": (78.95, 89.47),
    "bupa": (57.14, 62.86),
    "car": (78.61, 87.28),
    "crx": (81.16, 84.06),
    "ionosphere": (88.89, 72.22),
    "lung": (52.38, 90.48),
    "monks-2": (80.33, 81.97),
    "mushroom": (77.61, 82.17),
    "primary-tumor": (52.94, 58.82),
    "shuttle-landing-control": (80.77, 96.15),
    "tic-tac-toe": (34.38, 76.04),
    "titanic": (70.59, 76.92),
    "wdbc": (98.25, 98.25),
    "yeast": (65.10, 69.13),
}
VIEW, SWEEP, ROUNDS = View(("table",)), Loop(1), Loop(10, 1e-4)


def splits(folder: Path, name: str, share: int, seed: int) -> Iterator[tuple[Problem, Examples]]:
    """Each problem, with one row in `share` labelled, and its test rows, which the encoding never sees."""
    source, answers = files([str(folder / f"{name}.csv")]), {"label": Label(("label",), "")}
    categorical = json.loads((folder / "column_types.json").read_text())[name]["categorical"]
    columns = table_columns(source, other_names(source, answers), categorical, None)
    table = read_rows(source, {**columns, **answers})
    classes, labels = np.unique(table["label"], return_inverse=True)
    numbers = [role for role, column in columns.items() if isinstance(column, Number)]
    tenths = np.array_split(np.random.default_rng(seed).permutation(len(labels)), 10)
    for at, test in enumerate(tenths):
        train = np.concatenate(tenths[at + 1 :] + tenths[:at])
        known, unknown = np.split(train, [round(len(labels) / share)])
        fields = learn_fields(
            Shards.here(table.take(train)), numbers, [*sorted(columns.keys() - {*numbers})], table[:0]
        )
        every = Examples.of(Rows(np.arange(len(labels)), {"table": fields.encode(table, {})}), labels, len(classes))
        yield Problem.of(every.take(known), Shards.here(every.rows.take(np.sort(unknown))), seed), every.take(test)


def scores(folder: Path, methods: list, share: int, seed: int) -> np.ndarray:
    """(tables, methods, 2): the mean accuracy in per cent, and the mean number of points kept."""

    def score(method, loop: Loop, problem: Problem, test: Examples) -> tuple[float, int]:
        scorer = method(problem, loop).model
        return 100 * np.mean(Predictor((), scorer).posteriors(test.rows)[1] == test.labels), len(scorer.scorer.points)

    each = (
        [[score(*how, *split) for how in methods] for split in splits(folder, name, share, seed)] for name in PUBLISHED
    )
    return np.array([np.mean(table, axis=0) for table in each])


def pair(before: float, after: float) -> list[str]:
    """With the error reduction."""
    return [f"{before:.1f}", f"{after:.1f}", f"{(after - before) / (100 - before):.0%}" if before < 100 else ""]


def tally(before: np.ndarray, after: np.ndarray) -> str:
    gains = np.round(after - before, 6)
    return f"wins {sum(gains > 0)}, ties {sum(gains == 0)}, loses {sum(gains < 0)}; {gains.mean():+.1f} points"


def first_table(folder: Path, k: int, seed: int) -> None:
    rule = Rule(VIEW, Knn(k))
    methods = [(method, SWEEP) for method in (Cnn(rule), Scnn(rule, margin=Spec.margin), Scnn(rule), KeepAll(rule))]
    found = [scores(folder, methods, share, seed) for share in (10, 20)]
    his, rows = np.array(list(PUBLISHED.values())), []
    for at, name in [*enumerate(PUBLISHED), (slice(None), "**mean**")]:
        rows.append([name, *pair(*his[at].reshape(-1, 2).mean(axis=0))])
        for ours in (one[at, :2].reshape(-1, 2, 2).mean(axis=0) for one in found):
            rows[-1] += [*pair(*ours[:, 0]), "{:.0f}, {:.0f}".format(*ours[:, 1])]
    ours = ["SCNN", "Fewer errors", "Kept"]
    print_table(["Table", "His CNN", *ours[:2], "1/10: CNN", *ours, "1/20: CNN", *ours], rows)
    for share, one in zip((10, 20), found, strict=True):
        cnn, scnn, published, knn = one[:, :, 0].T
        print(f"At 1/{share} and k = {k}, SCNN {tally(cnn, scnn)}. With --margin 0 it {tally(cnn, published)},")
        print(
            f"  keeping {one[:, 2, 1].mean():.0f} rows. k-NN on all {one[:, 3, 1].mean():.0f} scores {knn.mean():.1f}."
        )


def second_table(folder: Path, seed: int) -> None:
    rule = Rule(VIEW, knn := Knn(9))
    view_learners = tuple(ViewLearner(learner, VIEW) for learner in (knn, Logistic(), Ridge()))
    methods = {
        "k-NN": (KeepAll(rule), SWEEP),
        "Self-trained k-NN": (SelfTraining(view_learners[0]), ROUNDS),
        "Editing": (Editing(rule), SWEEP),
        "Semi-supervised editing": (SemiSupervisedEditing(rule, view_learners), SWEEP),
        "The same, keeping pseudo-labels": (SemiSupervisedEditing(rule, view_learners, keep=True), SWEEP),
        "CNN": (Cnn(rule), SWEEP),
        "SCNN": (Scnn(rule, margin=Spec.margin), SWEEP),
        "Label propagation": (LabelPropagation(VIEW, knn), ROUNDS),
    }
    found = scores(folder, list(methods.values()), 10, seed)
    rows = [[name, *(f"{value:.1f}" for value in row[:, 0])] for name, row in zip(PUBLISHED, found, strict=True)]
    accuracy, kept = found.mean(axis=0).T
    rows += [["**mean**", *(f"{one:.1f}" for one in accuracy)], ["**rows kept**", *(f"{one:.0f}" for one in kept)]]
    print_table(["1/10, k = 9", *methods], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--k", type=int, default=3, help="of the first table")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    first_table(options.tables, options.k, options.seed)
    print()
    second_table(options.tables, options.seed)
