"""Labels from several sources: how many combined labels are right, and how good a classifier they make.

    python benchmarks/votes.py FOLDER [--votes-a-row 3] [--draws 5] [--peer PYTHON]

FOLDER has rows.parquet, with `id`, `text`, the true `label` and `split` (train or test), and votes.parquet, with `id`,
`source` and `label`. Only the votes on training rows are used. PYTHON is an interpreter that has crowd-kit.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_table

import softcount


def majority(votes: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Ties are broken at random."""
    counts = votes.groupby(["id", "label"]).size().sample(frac=1, random_state=seed).sort_values(kind="stable")
    return counts.reset_index().drop_duplicates("id", keep="last")[["id", "label"]]


def by_peer(python: str, votes: pd.DataFrame, folder: Path) -> pd.DataFrame:
    votes.to_parquet(folder / "votes.parquet")
    script = Path(__file__).parent / "peers/crowd_kit_dawid_skene.py"
    subprocess.run([python, script, folder / "votes.parquet", folder / "peer.parquet"], check=True)
    return pd.read_parquet(folder / "peer.parquet")


def one_draw(rows: pd.DataFrame, votes: pd.DataFrame, seed: int, peer: str | None, folder: Path) -> dict[str, float]:
    train, test = (rows[rows.split == split] for split in ("train", "test"))
    truth, most = train.set_index("id").label, majority(votes, seed)

    def right(labels: pd.DataFrame) -> pd.Series:
        return labels.label == labels.id.map(truth)

    def metrics(labelled: pd.DataFrame, **options: object) -> dict:
        model = softcount.Classifier(seed=seed, **options)
        return model.fit(train[["id", "text"]], labelled=labelled, test=test[["text", "label"]]).metrics_

    ours, theirs = metrics(votes, out=str(folder / "run")), metrics(most)
    combined = pd.read_csv(folder / "run/combined_labels.csv", dtype={"id": str, "label": str})
    accuracies = right(votes).groupby(votes.source).agg(["mean", "size"]).query("size >= 20")["mean"]
    errors = (pd.Series({name: one["accuracy"] for name, one in ours["sources"].items()}) - accuracies).dropna()
    return {
        "Combined labels that are right: majority": right(most).mean(),
        "The same: crowd-kit's Dawid-Skene": right(by_peer(peer, votes, folder)).mean() if peer else np.nan,
        "The same: softcount": right(combined).mean(),
        "Their mean `confidence`": combined.confidence.mean(),
        "Test accuracy, from the majority": theirs["test"]["accuracy"],
        "Test accuracy, from all the votes": ours["test"]["accuracy"],
        "The gain": ours["test"]["accuracy"] - theirs["test"]["accuracy"],
        "Accuracy in cross-validation, from all the votes": ours["cross_validation"]["accuracy"],
        "A source's estimated accuracy, less its true one": errors.mean(),
        "The same, without its sign": errors.abs().mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--votes-a-row", type=int, help="keep only so many, at random")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--peer")
    options = parser.parse_args()
    rows, votes = (pd.read_parquet(options.folder / f"{name}.parquet") for name in ("rows", "votes"))
    votes = votes[votes.id.isin(rows.id[rows.split == "train"])]

    draws = []
    for seed in range(options.draws):
        kept = votes.sample(frac=1, random_state=seed).groupby("id").head(options.votes_a_row or len(votes))
        with tempfile.TemporaryDirectory() as folder:
            draws.append(one_draw(rows, kept, seed, options.peer, Path(folder)))
    figures = (100 * pd.DataFrame(draws)).agg(["mean", "min", "max"]).T.dropna().round(1)
    print_table(["", "Mean", "Least", "Most"], figures.reset_index().to_numpy().tolist())


if __name__ == "__main__":
    main()
