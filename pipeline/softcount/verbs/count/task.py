"""Runs `count`: one pass over DATA, then the estimates, their file and their page."""

from dataclasses import replace
from functools import partial

from softcount.corpus.columns.groups import group_columns
from softcount.corpus.corpus import open_corpus, read_rows
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster
from softcount.jobs.encoders import shard_bytes_for
from softcount.jobs.sources import files, output_folder
from softcount.jobs.values import job_text
from softcount.report.counts import caveats, count_summary
from softcount.report.page import render
from softcount.report.summary import Summary
from softcount.store.edits import replacing
from softcount.store.parts import write_part
from softcount.store.runs.parts_folder import open_parts
from softcount.trained.counting.count import count, countable
from softcount.trained.counting.given_checks import read_checks
from softcount.trained.saved import load_model
from softcount.verbs.count.spec import Spec
from softcount.verbs.shared.next_steps import CHECK_FILE, drawing_checks
from softcount.verbs.shared.one_file import named_file, notes_on_place, open_file
from softcount.verbs.shared.renaming import renamed


def perform(job: Spec, watcher: Watcher) -> Summary:
    if not job.out:
        raise InputError("Name the file to write, as in --out counts.csv.")
    file = named_file(job.out, conllu=False)
    out = file or output_folder(job)
    page = out.parent / f"{out.name.rpartition('.')[0] if file else out.name}.html"
    saved, groups = load_model(job.run), group_columns(job.by, job.date_order)
    model = countable(saved.model, saved.verb)
    columns = renamed({**model.inputs, **model.answers}, job, saved.verb)
    source = files(job.data, job, watcher.note)
    checked = files(job.checked, job, watcher.note) if job.checked else []
    if page in [one.place for one in (*source, *checked)] or (page.exists() and not page.is_file()):
        raise InputError(f"The page would go to {page}, which is a folder or among the input. Name another --out.")
    given = None
    if checked:
        given = read_checks(model, partial(read_rows, checked), columns, groups, ", ".join(job.checked))

    notes: list[str] = []
    read = {role: columns[role] for role in model.inputs} | groups
    if file:
        output = open_file(job.out, job.run, [*source, *checked], job.overwrite, watcher, notes, "counts")
    else:
        output = open_parts(out, "counts", job.overwrite, watcher)
    with output as claimed:
        with checked_cluster(job, source, claimed) as cluster:
            corpus = open_corpus(source, read, cluster, claimed.scratch, shard_bytes_for(saved.settings))
            counted = count(model, corpus.read(*read), corpus.rows, groups, given)
        write_part(claimed.scratch, 0, counted.table())

    drawing = drawing_checks(job, job.run, columns, [column.names[0] for column in groups.values()])
    advice = f"Draw some with `{drawing}`, fill in their labels, and add `--checked {CHECK_FILE}`."
    summary = count_summary(counted, caveats(counted, model, given, advice))
    with replacing(page, notes) as stream:
        stream.write(render(job.verb, summary, {}, job_text(job)).encode())
    notes += notes_on_place(out, job.data)
    written = f"The shares are in {job.out}, and their plots beside it in {page.name}."
    return replace(summary, notes=[*summary.notes, written, *notes])
