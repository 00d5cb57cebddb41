"""The file that a person fills in."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats
from softcount.corpus.columns.column import Columns, as_in_files, is_text
from softcount.corpus.columns.measurements import Number
from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.formats.tables.escaping import MISREAD, SUGGESTION, escape_notes, escaped
from softcount.corpus.writing.cells import flattened
from softcount.corpus.writing.plain import write_json_lines
from softcount.errors import InputError
from softcount.jobs.options import LabelOptions
from softcount.store.edits import replacing
from softcount.store.place import Place


def sheet(rows: pa.Table, suggested: pa.Array, confidence: Floats, job: LabelOptions, inputs: Columns) -> pa.Table:
    blank = pa.nulls(len(rows), pa.string())
    columns = {
        job.label_column: blank,
        SUGGESTION: suggested,
        "suggested_confidence": confidence.round(2),
    } | ({job.weight_column: blank} if job.weight_column else {})
    return beside_inputs(rows, columns, job.id_column, inputs)


def beside_inputs(rows: pa.Table, columns: Mapping[str, Any], id_column: str, inputs: Columns) -> pa.Table:
    """The rows' id, what the model reads of them and their kept columns, and then the `columns` to fill in."""
    shown = {id_column: rows[KEPT + "id"]} | as_in_files(rows, inputs)
    for role in rows.column_names:
        if role.startswith(KEPT) and role != KEPT + "id":
            shown.setdefault(input_name(role.removeprefix(KEPT), columns), rows[role])
    return pa.table({**shown, **columns})


def as_csv(rows: pa.Table, inputs: Columns) -> tuple[bytes, int]:
    """Rows as CSV, with the byte-order mark that Excel needs to read UTF-8, and how many cells were escaped."""
    if any(pa.types.is_nested(rows[part.names[0]].type) for column in inputs.values() for part in column.parts()):
        raise InputError("Lists of tokens or numbers do not fit in CSV. Name a .jsonl file with --out.")
    rows = flattened(rows)  # A kept column may hold lists or dates.
    commas = {column.names[0] for column in inputs.values() if isinstance(column, Number) and column.mark == "comma"}
    learned_from = {name for column in inputs.values() for name in column.names}  # These must survive being saved.
    header, changed = escaped(pa.array(rows.column_names), MISREAD)
    columns = []
    for name in rows.column_names:
        cells = _with_comma(rows[name]) if name in commas else rows[name]
        if is_text(cells.type):
            cells, count = escaped(cells, MISREAD, keep_harmless=name not in learned_from)
            changed += count
        columns.append(cells)
    writer = csv.writer(stream := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header.to_pylist())
    writer.writerows(zip(*(column.to_pylist() for column in columns), strict=True))
    return stream.getvalue().encode("utf-8-sig"), changed


def as_json_lines(rows: pa.Table, inputs: Columns) -> tuple[bytes, int]:
    write_json_lines([rows], rows.schema, stream := io.BytesIO())
    return stream.getvalue(), 0


def _with_comma(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """Write numbers with a decimal comma, as the corpus has them and as the filled-in file will be read."""
    return pc.replace_substring(numbers.cast(pa.string()), ".", ",")


WRITERS = {"csv": as_csv, "jsonl": as_json_lines}


def ending_of(file: str) -> str:
    return file.rpartition(".")[2].lower()


def write_sheet(file: str, rows: pa.Table, inputs: Columns) -> list[str]:
    """Returns any notes on the file."""
    content, changed = WRITERS[ending_of(file)](rows, inputs)
    notes = escape_notes(changed, file)
    with replacing(Place.at(file), notes) as stream:
        stream.write(content)
    return notes
