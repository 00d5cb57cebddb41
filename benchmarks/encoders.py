"""Pretrained encoders: `auto` with one, class names alone, a teacher's student, and their speed.

    python benchmarks/encoders.py accuracy WIDE [--model MODEL] [--sets NAME ...] [--no-student]
    python benchmarks/encoders.py names WIDE [--model MODEL] [--sets NAME ...]
    python benchmarks/encoders.py million TASK [--model MODEL]
    python benchmarks/encoders.py speed TASK [--model MODEL] [--peer MODEL]

WIDE holds the tasks SET-even and SET-random, as for `wide.py`, and each has a names.csv that lists its classes. Vectors
are cached as in any run, so only the first run on a set embeds it. `million` starts from an empty cache, and `speed`
needs the sentence-transformers extra.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from timing import measure, print_table
from timing import softcount as command

import softcount
from softcount.features.pretrained.embedding import Embedding
from softcount.store.vector_cache import VARIABLE

SPEED_ROWS = 1000


def fitted(task: Path, options: dict[str, Any], **rows: Path) -> dict[str, Any]:
    return softcount.Classifier(**options).fit(task / "pool.parquet", test=task / "test.parquet", **rows).metrics_


def pair(scores: dict[str, Any]) -> list[float]:
    return [100 * scores["accuracy"], 100 * scores["macro_f1"]]


def one_draw(task: Path, draw: Path, model: str, student: bool) -> list[float]:
    """Accuracy and macro-F1 of `auto` with the encoder; then the student's, and its loss as the run estimated it.

    Where the teacher sees the whole pool and is scored on all the test rows, it is `auto` with the encoder.
    """
    if not student:
        return [*pair(fitted(task, {"features": model}, labelled=draw)["test"]), np.nan, np.nan, np.nan]
    run = fitted(task, {"teacher": model}, labelled=draw)
    teacher, pool_rows = run["teacher"], pq.read_metadata(task / "pool.parquet").num_rows
    whole = teacher["rows"] == pool_rows and teacher["test"]["rows"] == run["test"]["rows"]
    scores = teacher["test"] if whole else fitted(task, {"features": model}, labelled=draw)["test"]
    return [*pair(scores), *pair(run["test"]), 100 * teacher["expected_loss"]]


def accuracy(options: argparse.Namespace) -> None:
    print_table(["Task", "`auto`", "Its worst draw", "The student", "Its loss", "Its loss, as estimated"], [])
    means: dict[str, np.ndarray] = {}
    for task in tasks(options, "even") + tasks(options, "random"):
        student = options.student and task.name.endswith("even")
        draws = sorted(task.glob("labelled-*.parquet"))
        runs = np.array([one_draw(task, draw, f"embedding:{options.model}", student) for draw in draws])
        means[task.name] = runs.mean(axis=0)
        print_row(task.name, means[task.name], f"{runs[:, 0].min():.1f}")
    for kind in ("even", "random", ""):
        print_row(
            f"**mean** {kind}", np.mean([mean for name, mean in means.items() if name.endswith(kind)], axis=0), ""
        )


def print_row(name: str, mean: np.ndarray, worst: str) -> None:
    taught = [f"{mean[2]:.1f} / {mean[3]:.1f}", f"{mean[0] - mean[2]:.1f}", f"{mean[4]:.1f}"]
    cells = [name, f"{mean[0]:.1f} / {mean[1]:.1f}", worst, *([""] * 3 if np.isnan(mean[2]) else taught)]
    print("| " + " | ".join(cells) + " |", flush=True)


def names(options: argparse.Namespace) -> None:
    found = {}
    for task in tasks(options, "even"):
        scores = fitted(task, {"features": f"embedding:{options.model}"}, class_names=task / "names.csv")["test"]
        found[task.name.removesuffix("-even")] = [
            100 * scores["baseline_accuracy"],
            *pair(scores),
            100 * scores["calibration_error"],
        ]
    found["**mean**"] = list(np.mean(list(found.values()), axis=0))
    rows = [[name, f"{one[0]:.1f}", f"{one[1]:.1f} / {one[2]:.1f}", f"{one[3]:.0f}"] for name, one in found.items()]
    print_table(["Set", "The names, without the corpus", "`auto`", "Its calibration error"], rows)


def tasks(options: argparse.Namespace, kind: str) -> list[Path]:
    return [options.data / f"{name}-{kind}" for name in options.sets] or sorted(options.data.glob(f"*-{kind}"))


def million(options: argparse.Namespace) -> None:
    pool, labelled = options.data / "pool.parquet", options.data / "labelled-0.parquet"
    rows, first = [], 0.0
    with TemporaryDirectory() as out:
        os.environ[VARIABLE] = f"{out}/vectors"
        learn = ["classify", pool, "--labelled", labelled]
        for name, job in {
            "`--method em`, ten rounds": [*learn, "--method", "em", "--tolerance", 0, "--out", f"{out}/em"],
            "`--teacher`": [*learn, "--teacher", f"embedding:{options.model}", "--out", f"{out}/student"],
            "`predict` with the student": ["predict", f"{out}/student", pool, "--out", f"{out}/predictions"],
        }.items():
            cost = measure(command(*job))
            first = first or cost.seconds
            rows.append([name, f"{cost.seconds:.1f}", f"{cost.seconds / first:.1f}", f"{cost.gigabytes:.2f}"])
        for row, run in zip(rows, ("em", "student", "student"), strict=True):
            row.append(
                f"{100 * softcount.load(f'{out}/{run}').evaluate(options.data / 'test.parquet')['accuracy']:.1f}"
            )
    print_table(["", "Seconds", "Over the first row's", "GB", "Test accuracy"], rows)


def speed(options: argparse.Namespace) -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    texts = pq.read_table(options.data / "pool.parquet")["text"][:SPEED_ROWS].to_pylist()
    embedders = {"sentence-transformers": SentenceTransformer(options.peer, device="cpu").encode}
    embedders |= {f"`{runtime}`": Embedding.of(options.model, runtime).embed for runtime in ("onnx", "onnx-8bit")}
    results = {}
    for name, embed in embedders.items():
        embed(texts[:10])
        start = time.process_time()
        vectors = embed(texts)
        results[name] = len(texts) / (time.process_time() - start), vectors
    peer_rate, exact = results["sentence-transformers"]
    rows = []
    for name, (rate, vectors) in results.items():
        cosines = np.sum(vectors * exact, axis=1)
        rows.append([name, f"{rate:.0f}", f"{rate / peer_rate:.1f}", f"{cosines.mean():.4f}", f"{cosines.min():.4f}"])
    print_table(["", "Texts a CPU second", "Over the library's", "Mean cosine with the library's", "Least"], rows)


def main() -> None:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (accuracy, names, million, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--peer", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--student", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    benchmarks[options.benchmark](options)


if __name__ == "__main__":
    main()
