"""`classify --multi-label`: its F1 beside a one-vs-rest SVM's, and its cost on a large corpus beside that of `em`.

    python benchmarks/multi_label.py [--wide FOLDER] [--large TASK] [-- OPTIONS]

FOLDER has tasks named *-multi, each with pool.parquet, test.parquet and labelled-N.parquet, whose `labels` are lists.
TASK has pool.parquet and labelled-0.parquet, with one label to a row. OPTIONS go to softcount in place of the SVM.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from timing import measure, print_table, softcount

LABELS, LABELLED_ROWS = 90, 1000  # of the large job


def svm_micro_f1(task: Path, draws: list[Path]) -> float:
    """From the labels alone, on tf-idf of words, word pairs and character n-grams."""
    test, weighting = pd.read_parquet(task / "test.parquet"), {"sublinear_tf": True, "min_df": 2}
    spelling = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), preprocessor=lambda text: text[:1500].lower(), **weighting
    )
    features = make_union(TfidfVectorizer(ngram_range=(1, 2), **weighting), spelling)
    rows, scores = features.fit(pd.read_parquet(task / "pool.parquet")["text"]).transform(test["text"]), []
    for labelled in map(pd.read_parquet, draws):
        names = MultiLabelBinarizer().fit([*labelled["labels"], *test["labels"]])
        known = names.transform(labelled["labels"])
        truth, seen = names.transform(test["labels"]), known.any(axis=0)
        svm = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0))
        predicted = np.zeros_like(truth)
        predicted[:, seen] = svm.fit(features.transform(labelled["text"]), known[:, seen]).predict(rows)
        scores.append(f1_score(truth, predicted, average="micro"))
    return float(np.mean(scores))


def print_accuracy(wide: Path, out: Path, options: list[str]) -> None:
    names, figures, runs = [], [], []
    for task in sorted(wide.glob("*-multi")):
        draws = sorted(task.glob("labelled-*.parquet"))
        for draw in draws:
            given = ["--labelled", draw, "--test", task / "test.parquet", "--out", out, "--overwrite", *options]
            measure(softcount("classify", task / "pool.parquet", "--multi-label", *given))
            runs.append(json.loads((out / "metrics.json").read_text()))
        tests = pd.DataFrame([run["test"] for run in runs[-len(draws) :]])
        means = tests[["micro_f1", "macro_f1", "baseline_micro_f1", "baseline_macro_f1"]].mean().tolist()
        worst_gain = (tests["micro_f1"] - tests["baseline_micro_f1"]).min()
        names.append(task.name)
        figures.append([*means, np.nan if options else svm_micro_f1(task, draws), tests["micro_f1"].min(), worst_gain])
    rows = zip([*names, "Mean"], 100 * np.vstack([figures, np.mean(figures, axis=0)]), strict=True)
    header = ["Micro-F1", "Macro-F1", "Labels alone: micro", "macro", "SVM: micro", "Worst draw", "Least gain"]
    print_table(["Task", *header], [[name, *(f"{figure:.1f}" for figure in row)] for name, row in rows])
    print_honesty([run for run in runs if "cross_validation" in run])


def print_honesty(runs: list[dict]) -> None:
    """Whether cross-validation's intervals hold what the test rows then showed."""
    scores = gains = 0
    for run in runs:
        test, said = run["test"], run["cross_validation"]
        low, high = said["micro_f1_interval"]
        scores += low <= test["micro_f1"] <= high
        low, high = said["gain_interval"]
        gains += low <= test["micro_f1"] - test["baseline_micro_f1"] <= high
    print(f"Of {len(runs)} runs, cross-validation's interval held the test micro-F1 in {scores}, the gain in {gains}.")


def print_cost(task: Path, folder: Path) -> None:
    """A row's labels are those of 90 fairly common words that it has. They serve for timing, and not for accuracy."""
    pool = task / "pool.parquet"
    rows = pd.read_parquet(pool, columns=["text"]).sample(LABELLED_ROWS, random_state=0)
    counter = CountVectorizer(binary=True, stop_words="english", max_features=LABELS)
    rows["labels"] = counter.inverse_transform(counter.fit_transform(rows["text"]))
    rows.to_parquet(folder / "labelled.parquet")
    jobs = {
        "em": ["--method", "em", "--rounds", 10, "--tolerance", 0, "--labelled", task / "labelled-0.parquet"],
        f"{LABELS} labels": ["--multi-label", "--labelled", folder / "labelled.parquet"],
    }
    costs = {}
    for name, job in jobs.items():
        job += ["--out", folder / "run", "--overwrite"]
        measure(softcount("classify", task / "test.parquet", *job, "--sample", 2000))  # compiles the kernels
        costs[name] = measure(softcount("classify", pool, *job))
    unit = costs["em"].cpu_seconds
    lines = [
        [name, f"{c.cpu_seconds:.1f}", f"{c.cpu_seconds / unit:.1f}", f"{c.gigabytes:.2f}"] for name, c in costs.items()
    ]
    print_table(["Job", "CPU seconds", "Over `em`", "GB"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wide", type=Path)
    parser.add_argument("--large", type=Path)
    parser.add_argument("options", nargs="*")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        if given.wide:
            print_accuracy(given.wide, Path(folder, "run"), given.options)
        if given.large:
            print_cost(given.large, Path(folder))


if __name__ == "__main__":
    main()
