"""What `--teacher llm:MODEL` gains by choosing its rows, or by weighing its labels. The teacher is simulated.

    python benchmarks/language_model.py SET... [--draws 3] [--requests 1000] [--right 0.9] [--merges 0]
        [--labels ROWS] [--training-rows]

A SET is as in `labelling.py`. The teacher gives a row its true label with the chance --right, and otherwise any other
class. Before that, it takes every second class for its neighbour with the chance --merges. There are only the classes'
names, unless --labels gives some random rows their true labels. To choose a design, give --training-rows, which scores
a quarter of the corpus in place of the test rows.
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
from softcount.verbs.classify.language_model.consulting import Consultation
from softcount.verbs.classify.language_model.questions import RECORD_ROWS
from softcount.verbs.classify.language_model.rounds import UNASKED, Said, Unasked, eligible, spend
from softcount.verbs.classify.language_model.tuition import Tuition
from softcount.verbs.classify.spec import Spec
from softcount.verbs.classify.training import train

JOB = Spec(teacher="llm:simulated", endpoint="http://localhost/unused")


def student_accuracy(job: Spec, tuition: Tuition, workspace: Workspace, alone: bool = False) -> float:
    data, standing = (tuition.people, tuition.their_standing) if alone else (tuition.data, tuition.standing)
    test, data = data.labels.test, replace(data, labels=replace(data.labels, test=None))
    model = train(job, workspace, data, standing, LabelsAlone.of(data, workspace), None).outcome.model
    return 100 * float(np.mean(answers(model, data.encoder.encode(test)) == class_ids(test, data.labels.classes)))


def simulated(truth: np.ndarray, classes: int, random: np.random.Generator, options: argparse.Namespace) -> np.ndarray:
    if options.merges:
        truth = truth - truth % 2 * (random.random(len(truth)) < options.merges)
    is_right = random.random(len(truth)) < options.right
    return np.where(is_right, truth, (truth + random.integers(1, classes, len(truth))) % classes)


def draws_of(folder: Path, scratch: str, options: argparse.Namespace) -> Iterator[dict[str, float]]:
    train_rows, test_rows = read(folder)
    if options.training_rows:
        test_rows = train_rows.sample(frac=0.25, random_state=0)
        train_rows = train_rows.drop(test_rows.index)
    corpus, test = (pa.Table.from_pandas(rows, preserve_index=False) for rows in (train_rows, test_rows))
    names = pa.table({"label": corpus["label"].unique()})
    sources, people = {"data": corpus.select(["text"]), "class_names": names, "test": test}, None
    for seed in range(1, options.draws + 1):
        if options.labels:
            sources["labelled"] = corpus.take(np.random.default_rng(seed).permutation(len(corpus))[: options.labels])
        job, workspace = replace(JOB, seed=seed), Workspace(JOB, sources, Here(), Checkpoints(), Place.at(scratch))
        if options.labels or not people:
            people = encode(JOB, workspace)
        eligibility = eligible(people.labels, people.inputs, np.zeros(0, np.int64), options.requests, len(corpus), seed)
        pool, random = Unasked.of(people, people.corpus.read("text"), eligibility), np.random.default_rng([seed, 1])
        classes, size, measured = people.labelled.classes, len(pool.keys), min(options.labels, RECORD_ROWS)
        given = simulated(class_ids(corpus, people.labels.classes)[pool.rows.numbers], classes, random, options)
        unmeasured = np.full(len(people.labelled), UNASKED)
        on_peoples = np.append(
            simulated(people.labelled.labels[:measured], classes, random, options), unmeasured[measured:]
        )

        def ask(places: np.ndarray, at_random: bool, given: np.ndarray = given) -> np.ndarray:
            return given[places]

        nothing = Said(np.full(size, UNASKED), np.zeros(size, bool))
        asked = Consultation(
            pool, spend(people, pool, nothing, options.requests - measured, ask, seed), on_peoples, {}, []
        )
        tuition = Tuition.of(job, people, asked)
        if options.labels:
            rivals = {
                "Labels alone": student_accuracy(job, tuition, workspace, alone=True),
                "Unweighed": student_accuracy(
                    job, Tuition.of(job, people, replace(asked, on_peoples=unmeasured)), workspace
                ),
            }
        else:  # in the same order as in `spend`, so that the two students share their first rows
            said = nothing.and_also(np.random.default_rng(seed).permutation(size)[: options.requests], True, ask)
            rivals = {
                "Random rows": student_accuracy(job, Tuition.of(job, people, replace(asked, said=said)), workspace)
            }
        yield rivals | {"softcount": student_accuracy(job, tuition, workspace)}


def row(name: str, draws: pd.DataFrame) -> list[str]:
    lead = draws.iloc[:, -1] - draws.iloc[:, 0]
    return [name, *(f"{mean:.1f}" for mean in draws.mean()), f"{lead.mean():+.1f}", f"{lead.min():+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--training-rows", action="store_true")
    for name, default in (("draws", 3), ("requests", 1000), ("right", 0.9), ("merges", 0.0), ("labels", 0)):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options, records = parser.parse_args(), []
    for folder in options.sets:
        with TemporaryDirectory() as scratch:
            for draw in draws_of(folder, scratch, options):
                records.append({"set": folder.name} | draw)
                print(records[-1], file=sys.stderr)
    draws = pd.DataFrame(records).set_index("set")
    rows = [row(str(name), own) for name, own in [*draws.groupby("set"), ("**mean**", draws)]]
    print_table(["Set", *draws.columns, "Lead", "In the worst draw"], rows)


if __name__ == "__main__":
    main()
