"""The finished run that `suggest` starts from: its job, its labelled rows, and the rows to pick from."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from uuid import uuid4

from softcount.corpus.corpus import Source
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import cluster_with_scratch
from softcount.jobs.options import LabelOptions
from softcount.jobs.sources import files
from softcount.jobs.values import make_job, paths, resolved
from softcount.jobs.workspace import Workspace
from softcount.store.checkpoints import Checkpoints
from softcount.store.outputs import MANIFEST
from softcount.store.place import Place
from softcount.verbs.cluster.spec import Spec as ClusterSpec
from softcount.verbs.suggest.spec import Spec
from softcount.verbs.table import VERBS
from softcount.verbs.tag.spec import Spec as TagSpec

TrainingJob = LabelOptions | TagSpec | ClusterSpec


@dataclass(frozen=True)
class Reopened:
    trained: Workspace  # with the run's own input
    picking: Workspace  # the same, but its DATA is the rows to pick from


@contextmanager
def reopened(job: Spec, watcher: Watcher, in_memory: Mapping[str, Source]) -> Iterator[Reopened]:
    """Check that --out may be written, and start a cluster on the run's input."""
    training, out = training_job(job.run), Place.at(job.out)
    training = replace(training, keep_columns=job.keep_columns or training.keep_columns)
    if out.exists() and not job.overwrite:
        raise InputError(f"{job.out} exists, and may hold labels. Name another file, or give --overwrite.")
    sources, offered = _sources(job, training, watcher, in_memory)
    if any(file.place == out for found in (offered, *sources.values()) if isinstance(found, list) for file in found):
        raise InputError(f"{job.out} is among the run's input. Name another file.")
    with ExitStack() as stack:
        stack.callback((scratch := Place.at(job.run) / f".scratch-{uuid4().hex}").remove)
        cluster = stack.enter_context(cluster_with_scratch(job, [offered, sources.get("data")], scratch, watcher))
        trained = Workspace(training, sources, cluster, Checkpoints(), scratch / "trained")
        yield Reopened(trained, replace(trained, sources=sources | {"data": offered}, scratch=scratch / "offered"))


def training_job(run: str) -> TrainingJob:
    if not (file := Place.at(run) / "job.toml").exists():
        raise InputError(f"{run} has no job.toml to say which rows are labelled. Name the --out folder of a run.")
    values = tomllib.loads(file.read().decode())
    training = make_job(VERBS[str(values.pop("verb"))], values)
    if not isinstance(training, TrainingJob):
        raise unsuitable_run(run)
    return resolved(replace(training, sample=None, test=()))


def unsuitable_run(run: str) -> InputError:
    return InputError(f"{run} is no run of classify, condense or cluster, nor of tag for entities. Name one that is.")


def _sources(
    job: Spec, training: TrainingJob, watcher: Watcher, in_memory: Mapping[str, Source]
) -> tuple[dict[str, Source], Source]:
    """The run's `data` and any `labelled` rows, and then the rows to pick from.

    A run that was fitted in Python on rows in memory has kept none of them, so they must be given again.
    """
    given = {name: files(named, training, watcher.note) for name, named in paths(resolved(job), "data").items()}
    given |= in_memory
    sources = {}
    if "labelled" in given:
        sources["labelled"] = given["labelled"]
    elif not isinstance(training, ClusterSpec) and training.labelled:
        sources["labelled"] = files(training.labelled, training)
    elif "labelled" in json.loads((Place.at(job.run) / MANIFEST).read())["inputs"]:
        raise InputError(
            f"{job.run} was fitted on labelled rows in memory, which it has not kept. "
            "Name a file of them with --labelled, or in Python pass them as labelled=."
        )
    if "data" in given and ("labelled" in sources or not training.data):
        sources["data"] = given["data"]  # the run's own is not needed, and may be gone
    elif training.data:
        sources["data"] = files(training.data, training)
    else:
        raise InputError(
            f"{job.run} names no DATA to pick from: rows that were fitted in memory are not kept. "
            "Name a file of them after the run, or in Python pass them as data=."
        )
    return sources, given.get("data", sources["data"])
