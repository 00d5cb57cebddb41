"""The columns that say which row an answer is about, who gave it, and which labels it was asked about."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.choices import NAMES, denied_labels, holds_objects
from softcount.corpus.columns.column import Column, Columns, Identifier, is_text, only_where, plain
from softcount.corpus.columns.label_sets import LabelSet
from softcount.corpus.columns.labels import ANNOTATION, Label, verdicts
from softcount.corpus.patterns import matches

ID, SOURCE, DENIED, DOCCANO = "answer's id", "answer's source", "denied labels", "from doccano"  # roles
SERIAL = "answer's number"
PRODIGY_NAMES = ("_annotator_id", "_session_id")
SOURCE_NAMES = ("annotator", *PRODIGY_NAMES, "source")  # The first is Label Studio's.
SESSION_START = r"^\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$"


@dataclass(frozen=True)
class GivenId(Identifier):
    """An id that a file really has. The number of a row in one file says nothing of another."""

    finds_rows: bool = False  # whether a file may give ids alone, for rows whose text is found elsewhere

    def absent(self, rows: pa.Array) -> pa.Array:
        return pa.nulls(len(rows))


class Scalar(Column):
    """A column of plain values. Lists or objects under its name are about something else."""

    def convert(self, values: pa.Array) -> pa.Array:
        return pa.nulls(len(values)) if pa.types.is_nested(values.type) else values


class Annotator(Scalar):
    """Prodigy names a session that has no annotator by when it began. A later one is the same person's."""

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        values = super().cells(raw, name)
        if name not in PRODIGY_NAMES or not is_text(values.type):
            return values
        return only_where(~matches(values, SESSION_START), values)


class IsList(Column):
    def convert(self, values: pa.Array) -> pa.Array:
        return pa.array(np.full(len(values), pa.types.is_nested(values.type)))


@dataclass(frozen=True)
class Denied(LabelSet):
    """The labels that an answer says no to, if it was asked about only some. Null if it speaks of all."""

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        values = plain(raw[name])
        if holds_objects(values):
            return denied_labels(values)
        answers = verdicts(raw, name)
        if answers is None or pa.types.is_nested(values.type):
            return pa.nulls(len(values), NAMES)
        labels = self.spelt(values)
        rejected = np.asarray(pc.fill_null(pc.equal(answers, "reject"), False)) & np.asarray(labels.is_valid())
        lists = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(rejected)), labels.filter(rejected))
        asked = pc.and_(pc.is_in(answers, pa.array(["accept", "reject"], answers.type)), labels.is_valid())
        return only_where(np.asarray(asked), lists)

    def convert(self, values: pa.Array) -> pa.Array:
        return pa.nulls(len(values), NAMES) if values.null_count == len(values) else super().convert(values)

    @staticmethod
    def beside(label: Label) -> "Denied":
        return Denied(label.names, label.option, False, label.lowercase, (), label.renamed, label.distinct)


def provenance(id_column: str = "id", source_column: str | None = None, finds_rows: bool = False) -> Columns:
    """An empty `source_column` reads no source."""
    sources = SOURCE_NAMES if source_column is None else (source_column,) if source_column else ()
    return {
        ID: GivenId((id_column,), "--id-column", required=False, finds_rows=finds_rows),
        SOURCE: Annotator(sources, "--source-column", required=False),
        SERIAL: Scalar((ANNOTATION,), "", required=False),
        DOCCANO: IsList(("Comments",), "", required=False),  # which doccano writes in every record
    }


def apart_from(columns: Columns, taken: Columns) -> Columns:
    """The columns, without any name that one of the `taken` ones reads: a `source` may be a feature, or the label."""
    parts = [part for column in taken.values() for part in column.parts()]
    names = tuple(name for name in columns[SOURCE].names if not any(part.find([name]) for part in parts))
    return {**columns, SOURCE: replace(columns[SOURCE], names=names)}
