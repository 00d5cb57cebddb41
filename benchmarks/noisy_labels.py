"""Many cheap labels of which some are wrong, with a few good ones: accuracy, and whether confidence matches it.

    python benchmarks/noisy_labels.py TRAIN TEST [--wrong 0.25] [--cheap 3000] [--good 200]

TRAIN and TEST are Parquet files with `text` and `label`. TRAIN's texts are the corpus. The cheap labels are those of
its first rows after shuffling, with a share of them changed to another class at random.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_table

import softcount


def with_errors(rows: pd.DataFrame, share: float) -> pd.DataFrame:
    random = np.random.default_rng(0)
    ids, classes = pd.factorize(rows.label)
    shifts = (random.random(len(rows)) < share) * random.integers(1, len(classes), len(rows))
    return rows.assign(label=classes[(ids + shifts) % len(classes)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--wrong", type=float, default=0.25)
    parser.add_argument("--cheap", type=int, default=3000)
    parser.add_argument("--good", type=int, default=200)
    options = parser.parse_args()
    train = pd.read_parquet(options.train, columns=["text", "label"]).sample(frac=1, random_state=0)
    test = pd.read_parquet(options.test, columns=["text", "label"])
    cheap, good = with_errors(train[: options.cheap], options.wrong), train[options.cheap :][: options.good]

    rows = []
    for name, given in {
        "The good labels alone": {"labelled": good},
        "Cheap labels, and the good ones as `--dev`": {"labelled": cheap, "dev": good},
        "Both kinds pooled": {"labelled": pd.concat([cheap, good])},
    }.items():
        model = softcount.Classifier().fit(train[["text"]], test=test, **given)
        scores, noise = model.metrics_["test"], model.metrics_.get("label_noise")
        confidence = np.nanmean(model.predict_table(test)["confidence"].to_numpy())
        figures = (scores["accuracy"], confidence, scores["calibration_error"])
        rows.append([name, *(f"{100 * figure:.1f}" for figure in figures), f"{noise:.0%}" if noise else ""])
    print_table(["Labels", "Accuracy", "Mean confidence", "Calibration error", "Noise found"], rows)


if __name__ == "__main__":
    main()
