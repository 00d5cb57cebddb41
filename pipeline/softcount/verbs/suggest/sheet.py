"""The file that a person fills in."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import Columns, Text, as_in_files, is_text, with_column
from softcount.corpus.columns.measurements import Number
from softcount.corpus.corpus import KEPT, input_name
from softcount.corpus.formats.tables.escaping import HOW_CHOSEN, MISREAD, escape_notes, escaped
from softcount.corpus.writing.cells import flattened
from softcount.corpus.writing.plain import write_json_lines
from softcount.corpus.writing.workbook import write_workbook
from softcount.errors import InputError
from softcount.jobs.options import LabelOptions
from softcount.labels.picking import Picks
from softcount.store.edits import replacing
from softcount.store.place import Place
from softcount.verbs.cluster.spec import Spec as ClusterSpec


def blank_answers(job: LabelOptions | ClusterSpec, rows: int) -> dict[str, pa.Array]:
    names = [job.label_column, job.weight_column if isinstance(job, LabelOptions) else None]
    return {name: pa.nulls(rows, pa.string()) for name in names if name}


def sheet(pool: pa.Table, picks: Picks, columns: Mapping[str, Any], id_column: str, inputs: Columns) -> pa.Table:
    """The picks' id, what the model reads of them, their kept columns, these `columns`, and how they were chosen."""
    rows, columns = pool.take(picks.rows), {**columns, HOW_CHOSEN: pa.array(picks.cells, pa.string())}
    shown = {id_column: rows[KEPT + "id"]} | as_in_files(rows, inputs)
    for role in rows.column_names:
        if role.startswith(KEPT) and role != KEPT + "id":
            shown.setdefault(input_name(role.removeprefix(KEPT), columns), rows[role])
    return pa.table({**shown, **columns})


def as_csv(rows: pa.Table, inputs: Columns) -> tuple[bytes, int]:
    """Rows as CSV, with the byte-order mark that Excel needs to read UTF-8, and how many cells were escaped."""
    rows = _in_cells(rows, inputs)
    learned_from = {name for column in inputs.values() for name in column.names}  # These must survive being saved.
    header, changed = escaped(pa.array(rows.column_names), MISREAD)
    columns = []
    for name, cells in zip(rows.column_names, rows.columns, strict=True):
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


def as_workbook(rows: pa.Table, inputs: Columns) -> tuple[bytes, int]:
    """Its texts stay texts as they are. Only one that looks escaped already is escaped, so as to be read back whole."""
    rows, columns, changed = _in_cells(rows, inputs), [], 0
    for cells in rows.columns:
        if is_text(cells.type):
            cells, count = escaped(cells, f"'(?:{MISREAD})")
            changed += count
        columns.append(cells)
    table = pa.table(columns, names=rows.column_names)
    texts = [name for column in inputs.values() if isinstance(column, Text) for name in column.names]
    write_workbook([table], table.schema, stream := io.BytesIO(), "to label", texts)
    return stream.getvalue(), changed


def _in_cells(rows: pa.Table, inputs: Columns) -> pa.Table:
    """Numbers get a decimal comma if the corpus has one, since the filled-in file will be read in the same way."""
    if any(pa.types.is_nested(rows[part.names[0]].type) for column in inputs.values() for part in column.parts()):
        raise InputError("Lists of tokens or numbers do not fit in CSV or a workbook. Name a .jsonl file with --out.")
    rows = flattened(rows)  # A kept column may hold lists or dates.
    commas = [column.names[0] for column in inputs.values() if isinstance(column, Number) and column.mark == "comma"]
    for name in commas:
        with_comma = pc.replace_substring(rows[name].cast(pa.string()), ".", ",")
        rows = with_column(rows, name, with_comma)
    return rows


WRITERS = {"csv": as_csv, "xlsx": as_workbook, "jsonl": as_json_lines}


def ending_of(file: str) -> str:
    return file.rpartition(".")[2].lower()


def write_sheet(file: str, rows: pa.Table, inputs: Columns) -> list[str]:
    """Returns any notes on the file."""
    content, changed = WRITERS[ending_of(file)](rows, inputs)
    notes = escape_notes(changed, file)
    with replacing(Place.at(file), notes) as stream:
        stream.write(content)
    return notes
