"""Book sentiment from words, from Brown clusters and from both (Johansson 2015), by cross-validation.

    python benchmarks/brown_features.py REVIEWS.parquet TEXT... [--clusters 1000]

REVIEWS has `text`, `domain` and `sentiment`. The clusters are learned from TEXT, which should not hold those reviews.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from timing import print_table

import softcount

FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("text", type=Path, nargs="+")
    parser.add_argument("--clusters", type=int, default=1000)
    options = parser.parse_args()
    books = pd.read_parquet(options.reviews).query("domain == 'books'").drop_duplicates("text")
    books = books.sample(frac=1, random_state=0)

    rows = []
    with TemporaryDirectory() as out:
        softcount.BrownClusters(clusters=options.clusters, min_count=3, out=out).fit(options.text)
        choices = {"Words": ["words"], "Brown clusters": [f"run:{out}"], "Both": ["words", f"run:{out}"]}
        for name, features in choices.items():
            model = softcount.Classifier(method="supervised", features=features, folds=0)
            scores = cross_val_score(model, list(books.text), list(books.sentiment), cv=FOLDS)
            rows.append([name, f"{scores.mean():.1%}", f"{scores.std(ddof=1) / np.sqrt(FOLDS):.1%}"])
    print_table(["Features", "Accuracy", "Standard error"], rows)


if __name__ == "__main__":
    main()
