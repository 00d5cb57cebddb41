"""What a sitting reads as it opens: the corpus, --class-names and --labelled."""

from codecs import BOM_UTF8
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.active.forms import Form, OneClass, SeveralLabels, SomeSpans
from softcount.active.layout import Layout, answers_of
from softcount.active.stock import with_plain_text
from softcount.active.work import Answer, Work
from softcount.corpus.columns.column import Columns, as_in_files, spelt_out, text_of, with_column
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.provenance import DENIED, ID, SOURCE, SOURCE_NAMES, provenance
from softcount.corpus.columns.spellings import FILE_NAME
from softcount.corpus.corpus import KEPT, Corpus
from softcount.corpus.files import File
from softcount.errors import InputError
from softcount.jobs.options import ReadingOptions
from softcount.jobs.sources import carried, files, text_column
from softcount.jobs.workspace import Workspace
from softcount.labels.chosen import CHOSEN_COLUMN
from softcount.labels.class_names import class_name_columns
from softcount.labels.files import read_label_files
from softcount.labels.tags import columns
from softcount.labels.tags.gold import notation_of, with_tags
from softcount.labels.tags.majority import combined_tags
from softcount.labels.tags.scheme import Scheme
from softcount.verbs.label.jobs import feature_job, learning_job
from softcount.verbs.label.spec import Spec
from softcount.verbs.shared.labelling import label_rules


def layout_of(job: Spec) -> Layout:
    """A kept column gets another name if its own would be read back as a part of an answer."""
    form: Form = SomeSpans() if job.entities else (SeveralLabels if job.multi_label else OneClass)(job.label_column)
    bare = Layout(form, text_of(job.text_column), job.id_column)
    if len({name.casefold() for name in bare.header}) < len(bare.header):
        raise InputError(f"The answers need these columns to have different names: {', '.join(bare.header)}.")
    taken = {*bare.header, *SOURCE_NAMES, "answer", "tags", "tokens"}
    kept = [role.removeprefix(KEPT) for role in corpus_columns(job) if role.startswith(KEPT)][1:]
    return replace(bare, kept=tuple(f"input_{name}" if {name, name.casefold()} & taken else name for name in kept))


def answers_file(job: Spec, path: str) -> File:
    """Of the reading options, only --encoding FILE=ENCODING applies to it, and only until it is written again."""
    with open(path, "rb") as stream:
        is_ours = stream.read(len(BOM_UTF8)) == BOM_UTF8
    encoding = job.encoding if isinstance(job.encoding, dict) and not is_ours else None
    return files([path], ReadingOptions(encoding=encoding))[0]


def corpus_columns(job: Spec) -> Columns:
    text = columns.sentence_column(str(job.text_column)) if job.entities else {"text": text_column(feature_job(job))}
    return {**carried(learning_job(job, keep_columns=job.keep_columns)), **text}


def with_class_names(work: Work, workspace: Workspace) -> Work:
    if (table := workspace.rows("class_names", class_name_columns(Label(("label",), "")))) is None:
        return work
    listed = zip(table["label"].to_pylist(), spelt_out(table["description"]).to_pylist(), strict=True)
    return work.with_listed({name: about.strip() for name, about in listed if name and name not in work.retired})


def given_answers(job: Spec, layout: Layout, workspace: Workspace, corpus: Corpus) -> tuple[list[Answer], list[str]]:
    """Each source's answers in --labelled, read as `classify` or `tag` reads them, and any notes on that."""
    if "labelled" not in workspace.sources:
        return [], []
    if job.entities:
        table, notes = _spans(job, workspace), []
    else:
        reading = feature_job(job)
        label = layout.form.column
        assert isinstance(label, Label)
        rules = replace(label_rules(reading, workspace), label=label)
        read = read_label_files(
            workspace, corpus, {"labelled": rules.learned({"text": text_column(reading)})}, rules, ()
        )
        table, notes = read.labelled.answers.table, list(read.notes)
        whole = table["label"].is_valid()
        if job.multi_label:
            whole = pc.and_(whole, table[DENIED].is_null())
        if partial := len(table) - pc.sum(whole, min_count=0).as_py():
            notes.append(f"Left out {partial:,} of the answers in --labelled, which speak of only some labels.")
        table = table.filter(whole)
    table = with_plain_text(table)
    cells = pa.table({job.id_column: table[ID]} | as_in_files(table, {"text": layout.text})).to_pylist()
    return answers_of(table, layout.form, table[SOURCE], cells), notes


def _spans(job: Spec, workspace: Workspace) -> pa.Table:
    """Rows that have a tag for each token are given spans too."""
    read = {**columns.sentence_column(str(job.text_column)), **columns.tag_column(), **provenance(job.id_column)}
    table = combined_tags(workspace.rows("labelled", {**read, **CHOSEN_COLUMN, **FILE_NAME})).answers.table
    (tagged, _), (marked, _) = (columns.answers_of(table, kind) for kind in ("tags", "spans"))
    if not len(tagged):
        return marked
    origin = workspace.origin("labelled")
    given = with_tags(tagged, origin)
    tags, offsets = notation_of(tagged).standardised(given.tags), given.tokens.sequences.offsets
    if not (scheme := Scheme.of(tags, offsets)) or tags.null_count:
        raise InputError(f"With --entities, {origin} must have spans, or a tag such as B-PER or O for every token.")
    found, places = scheme.numbered(given.tokens, tags)[0].spans, columns.places_of(tagged, given.tokens, origin)
    spans: list[list[dict[str, Any]]] = [[] for _ in range(len(tagged))]
    for row, first, stop, kind in zip(found.rows(offsets), found.starts, found.stops, found.types, strict=True):
        spans[row].append({"start": places.starts[first], "end": places.ends[stop - 1], "label": scheme.types[kind]})
    answers = pa.array([{"spans": one} for one in spans], table["tags"].type)
    return pa.concat_tables([with_column(tagged, "tags", answers), marked])
