"""The labelling loop, with true labels standing in for the user: what it gains, and whether its figures are true.

    python benchmarks/labelling.py SET... [--draws 10] [--rounds 4] [--count 60] [--find CLASS] [--start ROWS]

A SET is a folder with train.parquet and test.parquet, which have `text` and `label`. The distinct texts of the first
are the corpus. A draw starts from ten labels a class, or five if there are 20 classes or more, or from --start random
rows. Only the last fit of a draw is judged, so the earlier ones save time with --folds 0.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from timing import print_table

import softcount


def read(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    train, test = (pd.read_parquet(folder / f"{part}.parquet", columns=["text", "label"]) for part in ("train", "test"))
    train, test = (rows[rows["label"] != "oos"] for rows in (train.drop_duplicates("text"), test))
    return train.reset_index(drop=True), test[~test["text"].isin(train["text"])]


def first_labels(corpus: pd.DataFrame, draw: int, start: int | None) -> pd.DataFrame:
    if start:
        return corpus.sample(start, random_state=draw)
    return corpus.sample(frac=1, random_state=draw).groupby("label").head(5 if corpus["label"].nunique() >= 20 else 10)


def after_rounds(corpus: pd.DataFrame, labelled: pd.DataFrame, draw: int, options: argparse.Namespace) -> pd.DataFrame:
    """The labelled rows, with those of every round of `suggest`."""
    with TemporaryDirectory() as name:
        run, sheet, texts = Path(name, "run"), Path(name, "next.jsonl"), corpus[["text"]]
        for _ in range(options.rounds):
            softcount.Classifier(folds=0, out=run, overwrite=True).fit(texts, labelled=labelled)
            choice = {"count": options.count, "find": options.find, "seed": draw}
            softcount.suggest(run, data=texts, labelled=labelled, out=sheet, overwrite=True, **choice)
            picks = pd.read_json(sheet, lines=True)
            labelled = pd.concat([labelled, corpus.loc[picks["id"]].assign(how_chosen=picks["how_chosen"].to_numpy())])
    return labelled


def judged(corpus: pd.DataFrame, test: pd.DataFrame, labelled: pd.DataFrame, find: str | None) -> dict[str, Any]:
    """What the model says of its accuracy, or of its recall of one class, beside the truth."""
    model = softcount.Classifier().fit(corpus[["text"]], labelled=labelled.reset_index(drop=True), test=test)
    said = model.metrics_["cross_validation"]
    right = corpus["label"] == model.predict_table(corpus)["prediction"].to_pylist()
    if find:
        right, said = right[corpus["label"] == find], said["classes"][find]
    measure = "recall" if find else "accuracy"
    low, high = said[f"{measure}_interval"]
    truths = {"corpus": right.mean(), "rest": right[~right.index.isin(labelled.index)].mean()}
    return {
        **truths,
        **{f"{name} error": said[measure] - truth for name, truth in truths.items()},
        **{f"{name} held": low <= truth <= high for name, truth in truths.items()},
        "width": high - low,
        "test": model.metrics_["test"]["accuracy"],
    }


def one_draw(corpus: pd.DataFrame, test: pd.DataFrame, draw: int, options: argparse.Namespace) -> dict[str, Any]:
    first = first_labels(corpus, draw, options.start)
    labelled = after_rounds(corpus, first, draw, options)
    found = judged(corpus, test, labelled, options.find)
    if options.find:
        return found | {"found": np.sum(labelled["label"][len(first) :] == options.find)}
    at_random = pd.concat([first, corpus.drop(first.index).sample(len(labelled) - len(first), random_state=draw)])
    rival = softcount.Classifier().fit(corpus[["text"]], labelled=at_random.reset_index(drop=True), test=test)
    return found | {"lead": found["test"] - rival.metrics_["test"]["accuracy"]}


def row(name: str, draws: pd.DataFrame) -> list[str]:
    means = 100 * draws.mean(numeric_only=True)
    gained = f"{draws['found'].mean():.0f}" if "found" in draws else f"{means['lead']:+.1f}"
    cells = [name, f"{means['corpus']:.1f}", gained, f"{means['width']:.0f}"]
    for truth in ("corpus", "rest"):
        cells += [f"{means[f'{truth} held']:.0f}%", f"{means[f'{truth} error']:+.1f}"]
    return [*cells, f"{100 * draws['corpus error'].abs().mean():.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    for name, default in (("draws", 10), ("rounds", 4), ("count", 60), ("start", None)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--find")
    options, records = parser.parse_args(), []
    for folder in options.sets:
        corpus, test = read(folder)
        for draw in range(options.draws):
            records.append({"set": folder.name} | one_draw(corpus, test, draw, options))
            print(records[-1], file=sys.stderr)
    draws = pd.DataFrame(records)
    header = ["Set", "Truth", "Rows found" if options.find else "Lead over random picks", "Interval's width"]
    header += ["Holds", "Mean error", "Holds, unlabelled rows", "Mean error, unlabelled rows", "Mean absolute error"]
    print_table(header, [row(str(name), own) for name, own in [*draws.groupby("set"), ("**all**", draws)]])


if __name__ == "__main__":
    main()
