"""Runs `predict`: applies a saved model to a corpus."""

from collections.abc import Callable
from operator import itemgetter

import pyarrow as pa

from softcount.corpus.columns.column import Columns
from softcount.corpus.corpus import open_corpus
from softcount.corpus.sample import glimpse
from softcount.corpus.writing.conllu import write_conllu
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster
from softcount.jobs.encoders import shard_bytes_for
from softcount.jobs.sources import carried, files, output_folder
from softcount.labels.tags.columns import SOURCES
from softcount.report.summary import Summary
from softcount.store.parts import CONLLU
from softcount.store.runs.parts_folder import open_parts
from softcount.trained.explanation import Explainer
from softcount.trained.model import Model, without_probabilities
from softcount.trained.parser import ParserModel, long_row_notes
from softcount.trained.saved import load_model
from softcount.trained.tagger import TaggerModel
from softcount.verbs.predict.drift import compared, drift_warning
from softcount.verbs.predict.spec import Spec
from softcount.verbs.shared.one_file import check_fit, named_file, notes_on_place, open_file
from softcount.verbs.shared.renaming import renamed


def perform(job: Spec, watcher: Watcher) -> Summary:
    saved = load_model(job.run)
    model: Model = saved.model
    source, columns = files(job.data, job, watcher.note), {**carried(job), **renamed(model.inputs, job, saved.verb)}
    if job.conllu:
        if not isinstance(model, TaggerModel | ParserModel):
            raise InputError(f"--conllu writes tags or trees, but {job.run} is no run of `tag` or `parse`.")
        columns |= SOURCES
    predict = Explainer.of(model).predict if job.explain else model.predict
    notes: list[str] = []
    warning = None
    if file := named_file(job.out, job.conllu):
        output = open_file(str(job.out), job.run, source, job.overwrite, watcher, notes, "predictions")
    else:
        output = open_parts(output_folder(job), "predictions", job.overwrite, watcher)
    with output as claimed, checked_cluster(job, source, claimed) as cluster:
        corpus = open_corpus(source, columns, cluster, claimed.scratch, shard_bytes_for(saved.settings))
        if file:
            check_fit(file, corpus, list(carried(job)))
        results = corpus.read(*model.inputs).map(_results, predict, job.probabilities, corpus.rows, compared(model))
        if job.conllu:
            predictions = results.map(itemgetter(0))
            write_conllu(model.answers, corpus, predictions, claimed.scratch, claimed.scratch / CONLLU)
        else:
            sample = pa.concat_tables(corpus.write_and_gather(claimed.scratch, list(carried(job)), results))
            warning = drift_warning(job, saved, sample)
        if isinstance(model, ParserModel):
            notes += long_row_notes(corpus.read(*model.inputs).sum("count", model.long_rows), "rows")
    written = f"{CONLLU} in {job.out}" if job.conllu else job.out
    answer = f"Wrote predictions for {corpus.rows:,} rows to {written}."
    notes += notes_on_place(file, job.data) if file else []
    return Summary(f"{answer} {warning.answer}", [*warning.notes, *notes]) if warning else Summary(answer, notes)


def _results(
    rows: pa.Table, predict: Callable[[pa.Table], pa.Table], probabilities: bool, corpus_rows: int, compared: Columns
) -> tuple[pa.Table, pa.Table]:
    """A shard's predictions, and its part of the sample that is compared with the model's corpus."""
    predictions = predict(rows)
    return predictions if probabilities else without_probabilities(predictions), glimpse(rows, corpus_rows, compared)
