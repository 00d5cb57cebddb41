"""The labelling loop, with true labels standing in for the user: what it gains, and whether its figures are true.

    python benchmarks/labelling.py SET... [--draws 10] [--rounds 4] [--count 60] [--find CLASS] [--start ROWS]

A SET is a folder with train.parquet and test.parquet, which have `text` and `label`. The distinct texts of the first
are the corpus. A draw starts from ten labels a class, or five if there are 20 classes or more, or from --start random
rows. To save time, the rounds run on a corpus that is encoded once, with the functions that `suggest` calls and with
`auto`'s usual weights. The last fit, which is the one that is judged, is an ordinary one.
"""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from timing import print_table

import softcount
from softcount.engine.here import Here
from softcount.engine.shards import Shards
from softcount.evaluation.calibration import calibrate
from softcount.evaluation.standing import Standing
from softcount.features.dense.lsa import learn_lsa
from softcount.jobs.workspace import Workspace
from softcount.labels.chosen import Chosen, Reason
from softcount.labels.keys import BLANK, occurrences, row_keys
from softcount.labels.picking import Aim, Offer, pick
from softcount.methods.classification.active import DIMENSIONS, likeliest, worth_labelling
from softcount.methods.classification.auto.method import Auto
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.mix_estimate import estimate_mix
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop
from softcount.models.rows import Examples
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place
from softcount.verbs.classify.encoding import encode
from softcount.verbs.classify.spec import Spec
from softcount.verbs.suggest.pool import POOL_ROWS


def read(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    train, test = (pd.read_parquet(folder / f"{part}.parquet", columns=["text", "label"]) for part in ("train", "test"))
    train, test = (rows[rows["label"] != "oos"] for rows in (train.drop_duplicates("text"), test))
    return train.reset_index(drop=True), test[~test["text"].isin(train["text"])]


def first_labels(corpus: pd.DataFrame, draw: int, start: int | None) -> pd.DataFrame:
    if start:
        return corpus.sample(start, random_state=draw)
    return corpus.sample(frac=1, random_state=draw).groupby("label").head(5 if corpus["label"].nunique() >= 20 else 10)


class Rounds:
    """Rounds of `suggest` on one corpus."""

    def __init__(self, corpus: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(corpus)
        sources = {"data": table.select(["text"]), "labelled": pa.Table.from_pandas(first_labels(corpus, 0, None))}
        with TemporaryDirectory() as scratch:
            self.data = data = encode(Spec(), Workspace(Spec(), sources, Here(), Checkpoints(), Place.at(scratch)))
        table = pa.concat_tables(data.corpus.read("text").gather("read", lambda part: part))
        self.corpus, self.keys, classes = corpus, row_keys(table, data.inputs), data.labels.classes
        self.examples = Examples.of(data.encoder.encode(table), corpus["label"].map(classes.index), len(classes))
        self.problem, self.choice = Problem.of(data.labelled, data.unlabelled), None
        matrix = data.view.of(self.examples.rows)
        self.points = learn_lsa(Shards.here(matrix), "", matrix.shape, DIMENSIONS, 0).project(matrix)

    def labelled(self, first: pd.DataFrame, draw: int, options: argparse.Namespace) -> pd.DataFrame:
        """The `first` rows, and those of every round."""
        rows, cells, keys = first.index.to_numpy(), [None] * len(first), self.keys
        problem = replace(self.problem, labelled=self.examples.take(rows))
        expected = estimate_mix(problem, self._auto(problem).baseline)
        for round in range(1, options.rounds + 1):
            standing = Standing.of(Chosen.of(cells), keys[rows], occurrences(keys[rows], keys), len(keys))
            mix = standing.class_mix(labelled := self.examples.take(rows), expected)
            probabilities = self._fit(replace(problem, labelled=labelled, mix=mix.shares, mix_source=mix.source))
            share = 1 if options.find else min(1, POOL_ROWS / len(keys))
            pooled = np.random.default_rng([draw, round, 0]).random(len(keys)) < share
            pool = np.flatnonzero(pooled & ~np.isin(keys, [BLANK, *keys[rows]]))
            if options.find:
                sought = probabilities[pool, self.data.labels.classes.index(options.find)]
                aim = Aim(Reason.LIKELY, partial(likeliest, sought), sought)
            else:
                known = self.points[rows[~standing.is_check]]
                aim = Aim(Reason.UNSURE, partial(worth_labelling, self.points[pool], probabilities[pool], known, draw))
            picks = pick(Offer(keys[pool], len(keys), round, share), options.count, draw, aim)
            rows, cells = np.append(rows, pool[picks.rows]), [*cells, *picks.cells]
        return self.corpus.loc[rows].assign(how_chosen=cells)

    def _auto(self, problem: Problem) -> Auto:
        data, labels = self.data, self.data.labels
        start = baseline(data.view, data.encoder, problem.labelled, labels.classes)
        return Auto(data.encoder, dict(zip(labels.classes, labels.class_texts, strict=True)), start, folds=0)

    def _fit(self, problem: Problem) -> np.ndarray:
        """The probabilities of all the rows. The first fit lends later ones its LSA, and nothing else."""
        auto = self._auto(problem)
        self.choice = self.choice or replace(auto(problem, Loop(1)), history=(), weights={})
        model = auto.refit(self.choice, problem, Loop(3)).model
        return calibrate(model, problem, None).probabilities(model.scores(self.examples.rows))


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


def one_draw(rounds: Rounds, test: pd.DataFrame, draw: int, options: argparse.Namespace) -> dict[str, Any]:
    corpus = rounds.corpus
    first = first_labels(corpus, draw, options.start)
    labelled = rounds.labelled(first, draw, options)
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
        rounds = Rounds(corpus)
        for draw in range(options.draws):
            records.append({"set": folder.name} | one_draw(rounds, test, draw, options))
            print(records[-1], file=sys.stderr)
    draws = pd.DataFrame(records)
    header = ["Set", "Truth", "Rows found" if options.find else "Lead over random picks", "Interval's width"]
    header += ["Holds", "Mean error", "Holds, unlabelled rows", "Mean error, unlabelled rows", "Mean absolute error"]
    print_table(header, [row(str(name), own) for name, own in [*draws.groupby("set"), ("**all**", draws)]])


if __name__ == "__main__":
    main()
