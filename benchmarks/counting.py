"""`count` against the labels alone and counted predictions; its speed; and what `predict` notices of new data.

    python benchmarks/counting.py groups FILE:COLUMN... [--draws 10] [--checks 500]
    python benchmarks/counting.py simulated FILE... [--draws 10]
    python benchmarks/counting.py drift FILE... [--draws 10]
    python benchmarks/counting.py speed TASK [--draws 10]

A FILE is Parquet with `text` and a `label` for every row, and COLUMN is as in --by. A TASK is a folder with
pool.parquet, and with labelled-0.parquet and labelled-1.parquet, whose rows are in the pool.
"""

import argparse
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from timing import measure, print_table
from timing import softcount as command

import softcount
from softcount.cli import run
from softcount.corpus.sample import GLIMPSE_ROWS
from softcount.evaluation.counting.changes import REST, real_changes
from softcount.evaluation.counting.recalibration import Recalibration
from softcount.evaluation.counting.shares import GroupSums, Sample, estimate_shares
from softcount.trained.profile import CorpusProfile

MOST_ROWS, TRAINING_ROWS, GROUPS = 15_000, 400, 12  # of a simulation


def run_here(*arguments: object) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        if run(list(map(str, arguments))):
            sys.exit(errors.getvalue())


def wilson_width(shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of the 95% interval from labels alone. With no rows it is 1."""
    return 2 * 1.96 * np.sqrt(rows * shares * (1 - shares) + 1.96**2 / 4) / (rows + 1.96**2)


def shares_by(groups: pd.Series, labels: pd.Series, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """A group with no rows gets the shares of all."""
    shares = pd.crosstab(groups, labels, normalize="index")
    if like is None:
        return shares
    shares = shares.reindex(columns=like.columns, fill_value=0).reindex(like.index)
    return shares.fillna(labels.value_counts(normalize=True)).fillna(0)


def one_draw(rows: pd.DataFrame, by: list[str], checks: int, draw: int, folder: Path) -> list[list[float]]:
    """The check rows are the only labels, and the commands do the rest."""
    checked = rows.sample(checks, random_state=draw)
    rows.drop(columns="label").to_parquet(corpus := folder / "corpus.parquet")
    checked[["text", "label"]].to_parquet(folder / "checked.parquet")
    run_here("classify", corpus, "--checked", folder / "checked.parquet", "--out", folder / "run", "--overwrite")
    predicted, results = pd.read_parquet(folder / "run/predictions")["prediction"], []
    for one in by:
        name, _, unit = one.partition(":")
        run_here(
            "count",
            folder / "run",
            corpus,
            *(["--by", one] if one else []),
            "--out",
            folder / "counts.parquet",
            "--overwrite",
        )
        counts = pd.read_parquet(folder / "counts.parquet").assign(**{"": "all"})
        groups = rows.assign(**{"": "all"})[name].str[: {"month": 7, "day": 10}.get(unit)]
        true = shares_by(groups, rows["label"])
        share, low, high = (
            counts.pivot(index=name, columns="label", values=key).reindex_like(true).to_numpy()
            for key in ("share", "low", "high")
        )
        alone = shares_by(groups[checked.index], checked["label"], true).to_numpy()
        sizes = groups[checked.index].value_counts().reindex(true.index, fill_value=0).to_numpy()[:, None]
        estimates, true = (alone, shares_by(groups, predicted, true).to_numpy(), share), true.to_numpy()
        errors = [np.abs(estimate - true).mean() for estimate in estimates]
        results.append(
            [*errors, np.mean((low <= true) & (true <= high)), np.mean(high - low), wilson_width(alone, sizes).mean()]
        )
    return results


def real_groups(options: argparse.Namespace) -> None:
    named = [given.partition(":")[::2] for given in options.inputs]
    lines = []
    for file in dict.fromkeys(file for file, _ in named):
        by, rows = [column for other, column in named if other == file], pd.read_parquet(file)
        with TemporaryDirectory() as folder:
            draws = [one_draw(rows, by, options.checks, draw, Path(folder)) for draw in range(options.draws)]
        for column, results in zip(by, 100 * np.swapaxes(draws, 0, 1), strict=True):
            alone, predicted, error, held, width, labels_width = results.mean(axis=0)
            errors = [f"{alone:.1f}", f"{predicted:.1f}", f"{error:.2f} ({results[:, 2].max():.1f})"]
            intervals = [f"{held:.1f}% ({results[:, 3].min():.0f}%)", f"{width:.1f}", f"{width / labels_width:.2f}"]
            lines.append([Path(file).parent.name, column or "the whole", *errors, *intervals])
    header = [
        "Labels alone",
        "Predictions",
        "`count` (worst draw)",
        "Intervals hold (worst draw)",
        "Width",
        "Over the labels'",
    ]
    print_table(["Corpus", "By", *header], lines)


def scenario(kind: str, labels: np.ndarray, probabilities: np.ndarray, random: np.random.Generator) -> tuple:
    """Each row's group, label and chance of being a check row."""
    classes, rare = probabilities.shape[1], np.bincount(labels).argmin()
    size = {"400 tiny groups": 400, "one group": 1}.get(kind, GROUPS)
    leanings = random.normal(0, 0.6, (classes, size))  # of each class towards each group, in log-odds
    if kind in (
        "groups alike",
        "a sixfold rise of the rarest class",
        "one group differs sharply",
        "the same, unseen in its text",
    ):
        leanings[:] = 0
    if kind == "a sixfold rise of the rarest class":
        leanings[rare] = np.linspace(0, np.log(6), size)
    if kind == "one group differs sharply":
        leanings[rare, 0] = 2.5
    scores = (
        np.log(probabilities + 1e-3) @ leanings / np.sqrt(classes) if kind == "groups by wording" else leanings[labels]
    )
    groups = np.unique((scores + random.gumbel(size=scores.shape)).argmax(axis=1), return_inverse=True)[1]
    if kind == "the same, unseen in its text":
        labels = np.where((groups == 0) & (random.random(len(labels)) < 0.5), rare, labels)
    chances = {
        "half the groups unchecked": 1.0 * (groups >= size // 2),
        "chances as from --find": np.sqrt(probabilities[:, rare]) + 0.03,
    }.get(kind, np.ones(len(labels)))
    return groups, labels, chances / chances.sum() * (60 if kind == "60 check rows" else 400)


def simulated_draw(kind: str, labels: np.ndarray, probabilities: np.ndarray, draw: int) -> list[float]:
    random = np.random.default_rng(draw)
    groups, labels, chances = scenario(kind, labels, probabilities, random)
    truth, size = labels[:, None] == np.arange(probabilities.shape[1]), groups.max() + 1
    drawn = random.random(len(labels)) < chances
    scaled = Recalibration.of(truth[drawn], probabilities[drawn], 1 / chances[drawn]).applied(probabilities)
    sample = Sample(truth[drawn], scaled[drawn], 1 / chances[drawn], groups[drawn])
    known = GroupSums.of(1.0 * truth[drawn], groups[drawn], size)
    shares = estimate_shares(GroupSums.of(scaled[~drawn], groups[~drawn], size), sample, known=known)

    true, soft = (GroupSums.of(values, groups, size) for values in (1.0 * truth, probabilities))
    held = (shares.low <= true.means + 1e-6) & (true.means - 1e-6 <= shares.high)
    farthest, rare = np.abs(true.means - truth.mean(axis=0)).argmax(), truth.sum(axis=0).argmin()
    pairs = np.array([(REST, group) for group in range(size)])
    changes = real_changes(shares, soft.rows.astype(int), pairs, np.arange(truth.shape[1]))[0] if size > 1 else []
    errors = [np.abs(estimate - true.means).mean() for estimate in (soft.means, shares.share)]
    return [*errors, held.mean(), held[:, rare].mean(), held.flat[farthest], bool(changes)]


def simulated(options: argparse.Namespace) -> None:
    sets = []
    for file in options.inputs:
        rows = pd.read_parquet(file, columns=["text", "label"]).sample(frac=1, random_state=0)[:MOST_ROWS]
        model = softcount.Classifier().fit(rows[["text"]], labelled=rows[:TRAINING_ROWS])
        rest = rows[TRAINING_ROWS:][lambda rest: rest["label"].isin(model.classes_)]  # noqa: B023
        sets.append((np.searchsorted(model.classes_, rest["label"]), model.predict_proba(rest[["text"]])))
    lines = []
    for kind in (
        *("one group", "groups alike", "mixes differ", "groups by wording", "a sixfold rise of the rarest class"),
        *("one group differs sharply", "the same, unseen in its text", "400 tiny groups", "half the groups unchecked"),
        *("60 check rows", "chances as from --find"),
    ):
        results = [
            simulated_draw(kind, *one, 1000 * at + draw) for at, one in enumerate(sets) for draw in range(options.draws)
        ]
        means = 100 * np.mean(results, axis=0)
        lines.append([kind, *(f"{error:.1f}" for error in means[:2]), *(f"{share:.0f}%" for share in means[2:])])
    header = [
        "Mean probability",
        "`count`",
        "Intervals hold",
        "Of the rarest class",
        "Of the most unusual share",
        "Reports a difference",
    ]
    print_table(["Groups", *header], lines)


def drift(options: argparse.Namespace) -> None:
    """How often new rows are said to differ: if they are like the corpus, and if a fifth are of new classes."""
    lines = []
    for file in options.inputs:
        rows = pd.read_parquet(file, columns=["text", "label"])
        profiler = (
            softcount.Classifier(method="supervised", folds=0)
            .fit(rows.sample(500, random_state=0))
            .model_.corpus.profiler
        )
        classes, alarms = rows["label"].unique(), []
        for draw in range(options.draws):
            random = np.random.default_rng(draw)
            rows = rows.sample(frac=1, random_state=draw)
            is_new = rows["label"].isin(random.choice(classes, max(len(classes) // 5, 1), replace=False))
            old, new = (
                pa.table({"text": pa.array(part["text"].tolist(), pa.large_string()), "row": range(len(part))})
                for part in (rows[~is_new], rows[is_new])
            )
            corpus, fresh = old[: min(len(old) // 2, GLIMPSE_ROWS)], old[len(old) // 2 :]
            samples = [fresh[:size] for size in (50, 500, GLIMPSE_ROWS)]
            for size in (200, 1000, GLIMPSE_ROWS):
                fifth = min(size // 5, len(new), len(fresh) // 4)
                samples.append(pa.concat_tables([fresh[: 4 * fifth], new[:fifth]]))
            profile = CorpusProfile.of(profiler, corpus)
            alarms.append([profile.difference(sample) is not None for sample in samples])
        lines.append([Path(file).parent.name, *np.sum(alarms, axis=0)])
    print_table(["Corpus", "Alike: 50 rows", "500", "5,000", "A fifth new: 200 rows", "1,000", "5,000"], lines)


def speed(options: argparse.Namespace) -> None:
    """Whole processes, taking turns. The pool gets invented times and sources, and the second labels are checks."""
    task = Path(options.inputs[0])
    with TemporaryDirectory() as folder:
        rows, random = pd.read_parquet(task / "pool.parquet"), np.random.default_rng(0)
        rows["time"] = (
            np.datetime64("2024-01-01T00:00:00") + random.integers(2 * 365 * 86_400, size=len(rows))
        ).astype(str)
        rows["source"] = random.choice(["chat", "mail", "phone", "web"], len(rows))
        rows.to_parquet(pool := f"{folder}/pool.parquet", index=False, row_group_size=100_000)
        labels = ["--labelled", task / "labelled-0.parquet", "--checked", task / "labelled-1.parquet"]
        measure(command("classify", pool, *labels, "--out", trained := f"{folder}/run"))
        jobs = {
            "`predict` to Parquet parts": ["predict", "--out", f"{folder}/parts"],
            "`predict` to CSV": ["predict", "--out", f"{folder}/predictions.csv"],
            "`count`": ["count", "--out", f"{folder}/counts.csv"],
            "`count --by source time:month`": [
                "count",
                "--by",
                "source",
                "time:month",
                "--out",
                f"{folder}/counts.csv",
            ],
        }
        commands = [command(verb, trained, pool, *rest, "--overwrite") for verb, *rest in jobs.values()]
        turns = [list(map(measure, commands)) for _ in range(options.draws + 1)][1:]  # The first compiles kernels.
    seconds, cpu = (
        [median(getattr(turn[at], key) for turn in turns) for at in range(len(jobs))]
        for key in ("seconds", "cpu_seconds")
    )
    lines = [
        [name, f"{wall:.2f}", f"{used:.2f}", f"{wall / seconds[0]:.2f}"]
        for name, wall, used in zip(jobs, seconds, cpu, strict=True)
    ]
    print_table(["", "Seconds", "CPU seconds", "Time over the first row's"], lines)


def main() -> None:
    parts = {"groups": real_groups, "simulated": simulated, "drift": drift, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--checks", type=int, default=500)
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
