"""Running any learning verb: open the run folder and the cluster, learn, and write what was learned."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from softcount.corpus.corpus import Source
from softcount.corpus.plan import SHARD_BYTES
from softcount.engine.cluster import Cluster
from softcount.engine.here import Here
from softcount.engine.launch.connection import connect_for_little
from softcount.engine.launch.dashboard import profiled
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster, cluster_with_scratch, input_digests
from softcount.jobs.encoders import cut_rows_notes, encoder_digests
from softcount.jobs.interruptible import interruptibly
from softcount.jobs.options import LearningJob
from softcount.jobs.sources import carried, files, output_folder
from softcount.jobs.values import job_text, paths, resolved, settings_of, values_of
from softcount.jobs.workspace import Learned, Output, Workspace
from softcount.report.page import render
from softcount.report.summary import Summary
from softcount.store.checkpoints import Checkpoints
from softcount.store.model import SavedModel
from softcount.store.place import Place
from softcount.store.runs.run import Manifest, Run, open_run


def perform(job: LearningJob, watcher: Watcher) -> Summary:
    summary = learn_into_folder(job, watcher, {}).summary
    return replace(summary, notes=[*summary.notes, f"Everything is in {job.out}; start with report.html."])


def learn_into_folder(job: LearningJob, watcher: Watcher, in_memory: Mapping[str, Source]) -> Learned:
    given_out, job = job.out, resolved(job)
    notes: list[str] = []
    sources = sources_of(job, in_memory, notes.append)
    with (
        open_folder(job, watcher, in_memory) as run,
        checked_cluster(job, sources.get("data"), run.claim, job.profile) as cluster,
    ):
        as_named = replace(job, out=given_out)  # The summary's commands name the run as the user did.
        workspace = Workspace(as_named, sources, cluster, run.checkpoints, run.scratch, run.stages)
        learned = interruptibly(lambda: _learn_and_write(job, workspace, run, notes), cluster.watcher)
        run.finish(learned.metrics)
    return _with_notes(learned, run.notes)


def _learn_and_write(job: LearningJob, workspace: Workspace, run: Run, notes: list[str]) -> Learned:
    with profiled(lambda page: run.write("profile.html", page)) if job.profile else nullcontext():
        learned = _learn(workspace, notes)
        with workspace.during("predictions"):
            _predict(learned, job, run)
    with workspace.during("writing the results"):
        _write(learned, job, run)
    return learned


def open_folder(job: LearningJob, watcher: Watcher, in_memory: Mapping[str, Source]) -> AbstractContextManager[Run]:
    # Rows in memory cannot be recognised again, so such a run is never resumed.
    inputs = input_digests(job) | encoder_digests(values_of(job)) | {name: uuid4().hex for name in in_memory}
    manifest = Manifest(settings_of(job), inputs)
    return open_run(output_folder(job), manifest, job_text(job), job.overwrite, watcher)


def learn_in_memory(job: LearningJob, watcher: Watcher, in_memory: Mapping[str, Source]) -> Learned:
    """Learn without a run folder, and so write no checkpoints and no predictions."""
    job = resolved(job)
    notes: list[str] = []
    sources = sources_of(job, in_memory, notes.append)
    tables = all(isinstance(source, pa.Table) for source in sources.values())
    little = job.central and tables and sum(table.nbytes for table in sources.values()) <= SHARD_BYTES
    with TemporaryDirectory() as folder:
        scratch = Place.at(folder)
        connection: AbstractContextManager[Cluster | Here]
        if little and not (job.scheduler or job.workers):
            connection = connect_for_little(watcher)
        else:
            connection = cluster_with_scratch(job, [sources.get("data")], scratch, watcher)
        with connection as cluster:
            return _learn(Workspace(job, sources, cluster, Checkpoints(), scratch), notes)


def sources_of(job: LearningJob, in_memory: Mapping[str, Source], tell: Callable[[str], None]) -> dict[str, Source]:
    return {name: files(given, job, tell) for name, given in paths(job, "data").items()} | dict(in_memory)


def _learn(workspace: Workspace, notes: list[str]) -> Learned:
    learned: Learned = resolve_name(workspace.job.trainer)(workspace.job, workspace)
    if workspace.cut_rows:
        learned = replace(learned, metrics=learned.metrics | {"cut_rows": workspace.cut_rows})
    return _with_notes(learned, [*cut_rows_notes(workspace.cut_rows), *notes])


def _with_notes(learned: Learned, notes: list[str]) -> Learned:
    return replace(learned, summary=replace(learned.summary, notes=[*learned.summary.notes, *notes]))


def _predict(learned: Learned, job: LearningJob, run: Run) -> None:
    """Write the predictions to the scratch folder, and then check that the input has not changed.

    A lost shard is read again from its file, so a change during the run could have mixed old rows with new.
    """
    if learned.predictions:
        corpus, predictions = learned.predictions
        corpus.write(run.scratch / "predictions", list(carried(job)), predictions)
    for name, now in input_digests(job).items():
        if now != run.inputs[name]:
            raise InputError(f"The {name} files changed during the run. Run it again with --overwrite.")


def _write(learned: Learned, job: LearningJob, run: Run) -> None:
    """A verb's outputs are written in the scratch folder, beside the predictions, and then all are moved into place."""
    for name, output in learned.outputs.items():
        _write_output(output, run.scratch / name)
    if learned.predictions:
        run.publish("predictions")
    for name in learned.outputs:
        run.publish(name)
    SavedModel(job.verb, values_of(job, "setting"), learned.model).save(run.output("model"))
    run.write("report.html", render(job.verb, learned.summary, learned.metrics, job_text(job)).encode())


def _write_output(output: Output, place: Place) -> None:
    if isinstance(output, bytes):
        place.write(output)
    elif isinstance(output, pa.Table):
        with place.writing() as stream:
            pq.write_table(output, stream)
    else:
        output(place)
