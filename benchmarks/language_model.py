"""What `--teacher llm:MODEL` gains by choosing its rows, with a simulated teacher. Nothing is sent anywhere.

    python benchmarks/language_model.py SET... [--draws 3] [--requests 1000] [--right 0.9]

A SET is as in `labelling.py`. The teacher gives a row its true label with the chance --right, and otherwise any other
class. There are no other labels, only the classes' names. Each corpus is encoded once.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from labelling import read
from timing import print_table

from softcount.engine.here import Here
from softcount.jobs.workspace import Workspace
from softcount.labels.labelled import class_ids
from softcount.store.checkpoints import Checkpoints
from softcount.store.place import Place
from softcount.trained.classifier import answers
from softcount.verbs.classify.encoding import encode
from softcount.verbs.classify.labels_alone import LabelsAlone
from softcount.verbs.classify.language_model.rounds import UNASKED, Said, Sieve, Unasked, spend
from softcount.verbs.classify.language_model.tuition import with_model_labels
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.training import train
from softcount.verbs.shared.encoding import Encoded

JOB = Spec(teacher="llm:simulated", endpoint="http://localhost/unused")


def student_accuracy(people: Encoded, pool: Unasked, said: Said, workspace: Workspace, seed: int) -> float:
    data, standing = with_model_labels(people, pool, said)
    data = replace(data, labels=replace(data.labels, test=None))
    model = train(
        replace(JOB, seed=seed), workspace, data, standing, LabelsAlone.of(data, workspace), None
    ).outcome.model
    test = people.labels.test
    return 100 * float(np.mean(answers(model, people.encoder.encode(test)) == class_ids(test, people.labels.classes)))


def draws_of(folder: Path, scratch: str, options: argparse.Namespace) -> Iterator[dict[str, float]]:
    corpus, test = (pa.Table.from_pandas(rows, preserve_index=False) for rows in read(folder))
    sources = {
        "data": corpus.select(["text"]),
        "class_names": pa.table({"label": corpus["label"].unique()}),
        "test": test,
    }
    workspace = Workspace(JOB, sources, Here(), Checkpoints(), Place.at(scratch))
    people = encode(JOB, workspace)
    classes = len(people.labels.classes)
    for seed in range(1, options.draws + 1):
        sieve = Sieve.of(people.labels, people.inputs, np.zeros(0, np.int64), options.requests, len(corpus), seed)
        pool, random = Unasked.of(people, people.corpus.read("text"), sieve), np.random.default_rng([seed, 1])
        truth, size = class_ids(corpus, people.labels.classes)[pool.rows.numbers], len(pool.keys)
        given = np.where(
            random.random(size) < options.right, truth, (truth + random.integers(1, classes, size)) % classes
        )

        def ask(places: np.ndarray, at_random: bool, given: np.ndarray = given) -> np.ndarray:
            return given[places]

        nothing = Said(np.full(size, UNASKED), np.zeros(size, bool))
        # The same order as in `spend`, so that the two students share their first rows.
        at_random = np.random.default_rng(seed).permutation(size)[: options.requests]
        taught = {
            "random": nothing.and_also(at_random, True, ask),
            "rounds": spend(people, pool, nothing, options.requests, ask, seed),
        }
        yield {name: student_accuracy(people, pool, said, workspace, seed) for name, said in taught.items()}


def row(name: str, draws: pd.DataFrame) -> list[str]:
    lead = draws["rounds"] - draws["random"]
    means = [f"{draws[arm].mean():.1f}" for arm in ("random", "rounds")]
    return [name, *means, f"{lead.mean():+.1f}", f"{lead.min():+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    for name, default in (("draws", 3), ("requests", 1000), ("right", 0.9)):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options, records = parser.parse_args(), []
    for folder in options.sets:
        with TemporaryDirectory() as scratch:
            for draw in draws_of(folder, scratch, options):
                records.append({"set": folder.name} | draw)
                print(records[-1], file=sys.stderr)
    draws = pd.DataFrame(records)
    rows = [row(str(name), own) for name, own in [*draws.groupby("set"), ("**mean**", draws)]]
    print_table(["Set", "Random rows", "In rounds", "Lead", "In the worst draw"], rows)


if __name__ == "__main__":
    main()
