"""Whether `auto` gives a rare class probabilities that average to its true share, from random labels.

    python benchmarks/rare_classes.py SET... [--draws 3] [--against-the-rest CLASS]

A SET is as in `labelling.py`. Only its training rows are used: they are the corpus, and 200 of them are labelled, or
five for each class if that is more. A class is rare if it has under a tenth of them.
"""

import argparse
from pathlib import Path

import numpy as np
from labelling import read
from timing import print_table

import softcount

RARE = 0.1


def row(folder: Path, draws: int, sought: str | None) -> list[object]:
    rows, _ = read(folder)
    if sought:
        rows = rows.assign(label=rows["label"].where(rows["label"] == sought, "the rest"))
    shares = rows["label"].value_counts(normalize=True)
    rare, ratios = shares.index[shares < RARE], []
    for draw in range(draws):
        labelled = rows.sample(max(200, 5 * len(shares)), random_state=draw)
        classifier = softcount.Classifier().fit(rows[["text"]], labelled=labelled)
        probabilities = classifier.predict_proba(rows["text"])[:, np.isin(classifier.classes_, rare)]
        ratios.append(np.nanmean(probabilities.sum(axis=1)) / shares[rare].sum())
    return [folder.name, len(rare), f"{np.mean(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--against-the-rest")
    options = parser.parse_args()
    rows = [row(folder, options.draws, options.against_the_rest) for folder in options.sets]
    print_table(["Set", "Rare classes", "Mean probability over true share", "In single draws"], rows)


if __name__ == "__main__":
    main()
