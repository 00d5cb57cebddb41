"""Other formats to Parquet parts."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import BETWEEN_CELLS, Column, Columns, JoinedText, text_of, with_column
from softcount.corpus.columns.labels import Label
from softcount.corpus.columns.spellings import ORIGIN, as_written, spellings_in, twins_among
from softcount.corpus.corpus import KEPT, Corpus, column_names, input_name, open_corpus
from softcount.corpus.sentences import split_sentences
from softcount.engine.watcher import Watcher
from softcount.errors import InputError
from softcount.jobs.access import checked_cluster
from softcount.jobs.sources import carried, files, output_folder
from softcount.report.summary import Summary
from softcount.store.parts import write_parts
from softcount.store.place import Place
from softcount.store.runs.parts_folder import open_parts
from softcount.verbs.import_.spec import Spec


class ImportedLabel(Label):
    """A list of labels stays a list, since only the job that reads the corpus knows whether a row may have several."""

    def convert(self, values: pa.Array) -> pa.Array:
        if pa.types.is_nested(values.type) or pa.types.is_null(values.type):
            return values
        return self.spelt(values)


def perform(job: Spec, watcher: Watcher) -> Summary:
    source, out = files(job.data, job, watcher.note), output_folder(job)
    for path in job.data:
        if Place.at(path).holds(out):
            raise InputError(f"--out lies within {path}, whose rows would then be read twice. Name another folder.")
    known = {
        "text": text_of(job.text_column, required=job.sentences or job.text_column != "text"),
        "label": ImportedLabel((job.label_column,), "--label-column", required=job.label_column != "label"),
    }
    with (
        open_parts(out, "a corpus", job.overwrite, watcher) as claimed,
        checked_cluster(job, source, claimed) as cluster,
    ):
        columns = _columns(job, known, column_names(source, {**known, **carried(job)}, cluster))
        corpus = open_corpus(source, columns, cluster, claimed.scratch)
        if "label" in columns:
            corpus = _with_twins_apart(corpus, known["label"])
        rows = write_parts("write", corpus.read(*columns).map(_imported, job), claimed.scratch)
    return Summary(f"Wrote {rows:,} rows to {job.out}.")


def _with_twins_apart(corpus: Corpus, label: Column) -> Corpus:
    """Keep labels such as 250 and 250.0 as they are if one file has both. The job that learns them will ask."""
    assert isinstance(label, Label)
    found = corpus.with_columns(as_written(corpus.columns)).read("label", ORIGIN).gather("labels", spellings_in)
    numbers = tuple({one.number for one in twins_among(set().union(*found), "")})
    return corpus.with_columns({**corpus.columns, "label": replace(label, distinct=numbers)})


def _columns(job: Spec, known: Columns, header: list[str]) -> Columns:
    """The id, the text and the label under those names, and the other columns under their own."""
    identifier = carried(job)[KEPT + "id"]
    columns = {"document" if job.sentences else "id": identifier}
    columns |= {role: column for role, column in known.items() if column.required or _named(column, header)}
    if "text" in columns:  # then every file must have it, or some rows would come out empty
        columns["text"] = replace(columns["text"], required=True, option="--text-column, in an import of its own,")
    # A column that is joined to others is not in the output as itself, so --keep-columns may ask for it.
    written = [column for column in columns.values() if not (job.keep_columns and isinstance(column, JoinedText))]
    taken = {name for column in written for name in _named(column, header)}
    for name in job.keep_columns or header:
        if name not in taken:
            role = input_name(name, columns)
            columns[KEPT + role] = Column((name,), "--keep-columns", required=bool(job.keep_columns))
    return columns


def _named(column: Column, header: list[str]) -> list[str]:
    return [name for name in header if column.find([name])]


def _imported(table: pa.Table, job: Spec) -> pa.Table:
    table = pa.table(table.columns[1:], names=[role.removeprefix(KEPT) for role in table.column_names[1:]])
    if isinstance(job.text_column, tuple):
        joined = pc.utf8_trim(pc.replace_substring(table["text"], BETWEEN_CELLS, "\n\n"), "\n")
        table = with_column(table, "text", joined)
    if job.sentences:
        if pa.types.is_nested(table["text"].type):
            raise InputError("--sentences needs raw text, but the text column holds lists of tokens.")
        texts, origins = split_sentences(table["text"].combine_chunks())
        table = table.drop_columns("text").take(origins).add_column(1, "text", texts)
    return table
