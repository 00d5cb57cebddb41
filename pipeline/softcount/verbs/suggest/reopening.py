"""The finished run that `suggest` starts from, if any: its job, its labelled rows, and the rows to pick from."""

import json
import tomllib
from collections.abc import Container, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from uuid import uuid4

from softcount.corpus.corpus import Source
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import cluster_with_scratch
from softcount.jobs.options import LabelOptions, ReadingOptions
from softcount.jobs.sources import files
from softcount.jobs.values import make_job, paths, resolved
from softcount.jobs.workspace import Workspace
from softcount.labels.language_model.saved import answer_files
from softcount.option import refuse_without
from softcount.store.checkpoints import Checkpoints
from softcount.store.outputs import MANIFEST
from softcount.store.place import Place
from softcount.store.runs.status import STATUS
from softcount.verbs.classify.spec import Spec as ClassifySpec
from softcount.verbs.cluster.spec import Spec as ClusterSpec
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.table import VERBS
from softcount.verbs.tag.spec import Spec as TagSpec

TrainingJob = LabelOptions | TagSpec | ClusterSpec
COLUMN_OPTIONS = ("text_column", "feature_columns", "label_column", "id_column")  # A run has its own.


@dataclass(frozen=True)
class Reopened:
    training: TrainingJob  # With no run, it is a job of `classify` that would read the same columns.
    has_model: bool
    trained: Workspace  # with the run's own input
    picking: Workspace  # the same, but its DATA is the rows to pick from
    notes: list[str]


def names_run(job: Spec) -> bool:
    """Otherwise its first argument is DATA, or is empty because those rows are in memory."""
    if not job.run or (folder := Place.at(job.run)).is_file():
        return False
    marks = ("job.toml", "model.json", "model/model.json", STATUS)
    return any((folder / name).exists() for name in marks) or bool(answer_files(folder))


@contextmanager
def reopened(job: Spec, watcher: Watcher, in_memory: Mapping[str, Source]) -> Iterator[Reopened]:
    """Check that --out may be written, and start a cluster on the run's input."""
    out, has_model = Place.at(job.out), names_run(job)
    if has_model:
        training = training_job(job.run)
        refuse_without(job, COLUMN_OPTIONS, "DATA in place of the run, which knows its own columns", present=False)
        inputs = set(json.loads((Place.at(job.run) / MANIFEST).read())["inputs"])
    else:
        job = replace(job, data=tuple(filter(None, [job.run, *job.data])))
        training = make_job(ClassifySpec, {name: getattr(job, name) for name in COLUMN_OPTIONS})
        inputs = set()
    stated = ("keep_columns", *(option.name for option in fields(ReadingOptions)))
    training = replace(training, **{name: getattr(job, name) for name in stated if getattr(job, name)})
    if out.exists() and not job.overwrite:
        raise InputError(f"{job.out} exists, and may hold labels. Name another file, or give --overwrite.")

    given = {name: files(named, training, watcher.note) for name, named in paths(resolved(job), "data").items()}
    given |= in_memory
    sources, offered = _sources(job.run, training, given, inputs)
    scored, notes = _scored_sources(training, given, inputs)
    sources |= scored
    if any(file.place == out for found in (offered, *sources.values()) if isinstance(found, list) for file in found):
        raise InputError(f"{job.out} is among the run's input. Name another file.")
    with ExitStack() as stack:
        scratch = (Place.at(job.run) if has_model else out.parent) / f".scratch-{uuid4().hex}"
        stack.callback(scratch.remove)
        cluster = stack.enter_context(cluster_with_scratch(job, [offered, sources.get("data")], scratch, watcher))
        trained = Workspace(training, sources, cluster, Checkpoints(), scratch / "trained")
        picking = replace(trained, sources=sources | {"data": offered}, scratch=scratch / "offered")
        yield Reopened(training, has_model, trained, picking, notes)


def training_job(run: str) -> TrainingJob:
    if not (file := Place.at(run) / "job.toml").exists():
        raise InputError(f"{run} has no job.toml to say which rows are labelled. Name the --out folder of a run.")
    values = tomllib.loads(file.read().decode())
    training = make_job(VERBS[str(values.pop("verb"))], values)
    if not isinstance(training, TrainingJob):
        raise unsuitable_run(run)
    return resolved(replace(training, sample=None))


def unsuitable_run(run: str) -> InputError:
    return InputError(f"{run} is no run of classify, condense, cluster or tag. Name one that is.")


def _sources(
    run: str, training: TrainingJob, given: Mapping[str, Source], inputs: Container[str]
) -> tuple[dict[str, Source], Source]:
    """The run's `data` and any `labelled` and `checked` rows, and then the rows to pick from.

    `inputs` are the options for which the run had rows. If those were in memory, they must be `given` again.
    """
    sources = {}
    for name in ("labelled", "checked"):
        if name in given:
            sources[name] = given[name]
        elif "labelled" in given:  # It names all that are labelled.
            continue
        elif named := paths(training, "data").get(name):
            sources[name] = files(named, training)
        elif name in inputs:
            raise InputError(
                f"{run} was fitted on labelled rows in memory, which it has not kept. "
                "Name a file of them with --labelled, or in Python pass them as labelled=."
            )
    if "data" in given and ("labelled" in sources or not training.data):
        sources["data"] = given["data"]  # the run's own is not needed, and may be gone
    elif training.data:
        sources["data"] = files(training.data, training)
    else:
        raise InputError(
            f"{run} names no DATA to pick from: rows that were fitted in memory are not kept. "
            "Name a file of them after the run, or in Python pass them as data=."
        )
    return sources, given.get("data", sources["data"])


def _scored_sources(
    training: TrainingJob, given: Mapping[str, Source], inputs: Container[str]
) -> tuple[dict[str, Source], list[str]]:
    """The `dev` and `test` rows, and a note on any that the run had but that are no longer to be found."""
    sources, notes = {}, []
    for name in ("dev", "test"):
        if name in given:
            sources[name] = given[name]
        elif named := paths(training, "data").get(name):
            with suppress(InputError):
                sources[name] = files(named, training)
        if name in inputs and name not in sources:
            notes.append(f"The run's {name} rows were not found. If DATA holds them too, name them with --{name}.")
    return sources, notes
