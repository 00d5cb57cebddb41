"""The labelled rows that are most likely to be wrong, as a table to read and as a file to work through."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW, as_in_files
from softcount.corpus.columns.provenance import ID
from softcount.corpus.columns.spellings import ORIGIN
from softcount.corpus.corpus import beside
from softcount.corpus.formats.tables.escaping import escape_notes
from softcount.corpus.writing.plain import write_csv
from softcount.evaluation.audit import Audit
from softcount.jobs.workspace import Learned
from softcount.report.summary import Table
from softcount.trained.classifier import ClassifierModel
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.review import shown_row

FILE = "doubtful_labels.csv"
TITLE = "Labelled rows to check, the most doubtful first"
SHOWN_ROWS = 10


def doubts_table(found: Audit, rows: Ints, labelled: pa.Table, model: ClassifierModel) -> list[Table]:
    """The first of these `rows` of the labelled ones, as one table or none."""
    cells = [
        [
            str(labelled[ROW][at].as_py() + 1),
            labelled["label"][at].as_py(),
            model.predictor.classes[found.likeliest[at]],
            f"{found.chances[at]:.0%}",
            shown_row(labelled, model.inputs, at),
        ]
        for at in rows[:SHOWN_ROWS].tolist()
    ]
    header = ["row", "label", "looks like", "chance wrong", "text"]
    return [Table(TITLE, header, cells)] if cells else []


def with_doubts(learned: Learned, found: Audit, labelled: pa.Table, data: Encoded) -> Learned:
    model, rows = learned.model, labelled.take(found.doubtful)
    assert isinstance(model, ClassifierModel)
    doubts = {
        "label": rows["label"],
        "looks_like": pa.array(model.predictor.classes, pa.string()).take(found.likeliest[found.doubtful]),
        "chance_wrong": found.chances[found.doubtful].round(3),
    }
    return with_file_of_doubts(learned, rows, doubts, doubts_table(found, found.doubtful, labelled, model), data)


def with_file_of_doubts(
    learned: Learned, rows: pa.Table, doubts: Mapping[str, Any], shown: list[Table], data: Encoded
) -> Learned:
    """The run with its file of doubtful labels, which has only a header if there are none.

    `doubts` are its columns for these labelled `rows`. The report gets the tables that are `shown`.
    """
    summary, count = learned.summary, len(rows)
    content, changed = labels_as_csv(rows, doubts, data)
    if count:
        note = f"{count:,} of the labels {'looks' if count == 1 else 'look'} doubtful. "
        note += f"Correct the run's {FILE}, and give that file last among --labelled, with a new --out."
        tables = [replace(table, brief=False) for table in shown]
        notes = [*summary.notes, note, *escape_notes(changed, FILE)]
        summary = replace(summary, notes=notes, tables=[*summary.tables, *tables])
    return replace(
        learned,
        metrics=learned.metrics | {"doubtful_labels": count},
        summary=summary,
        outputs={**learned.outputs, FILE: content},
    )


def labels_as_csv(rows: pa.Table, columns: Mapping[str, Any], data: Encoded) -> tuple[bytes, int]:
    """A file that the same job can read as --labelled, and how many of its cells were escaped.

    It names no source, so its labels have the last word.
    """
    rules = data.labels.rules
    assert rules
    own_names = {"label": rules.label.names[0]}
    origins = {
        "row": np.array(rows[ROW], np.int64) + 1,
        rules.provenance[ID].names[0]: rows[ID],
        "file": rows[ORIGIN].cast(pa.string()),
    }
    weights = dict.fromkeys(rules.weight.names, rows["weight"])
    first = pa.table(origins | {own_names.get(name, name): cells for name, cells in columns.items()} | weights)
    table = beside(as_in_files(rows, data.inputs), first)
    table = table.select([*first.column_names, *table.column_names[: -first.num_columns]])
    changed = write_csv([table], table.schema, stream := io.BytesIO())
    return stream.getvalue(), changed
