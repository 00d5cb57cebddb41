"""The labelled rows that are most likely to be wrong, as a table to read and as a file to work through."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW
from softcount.corpus.corpus import beside
from softcount.corpus.writing.plain import write_csv
from softcount.methods.classification.validation.audit import Audit
from softcount.report.summary import Table
from softcount.tasks.labelling.classifier import ClassifierModel
from softcount.tasks.labelling.review import shown_row
from softcount.tasks.run.workspace import Learned

FILE = "doubtful_labels.csv"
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
    return [Table("Labelled rows to check, the most doubtful first", header, cells)] if cells else []


def with_doubts(learned: Learned, found: Audit, labelled: pa.Table) -> Learned:
    """The run with its file of doubtful labels, which has only a header if there are none."""
    model, summary, count = learned.model, learned.summary, len(found.doubtful)
    assert isinstance(model, ClassifierModel)
    if count:
        note = f"{count:,} of the labels {'looks' if count == 1 else 'look'} doubtful. A run's {FILE} ranks them."
        tables = [replace(table, brief=False) for table in doubts_table(found, found.doubtful, labelled, model)]
        summary = replace(summary, notes=[*summary.notes, note], tables=[*summary.tables, *tables])
    return replace(
        learned,
        metrics=learned.metrics | {"doubtful_labels": count},
        summary=summary,
        outputs={**learned.outputs, FILE: _as_csv(found, labelled, model)},
    )


def _as_csv(found: Audit, labelled: pa.Table, model: ClassifierModel) -> bytes:
    rows = labelled.take(found.doubtful)
    doubts = {
        "row": np.array(rows[ROW], np.int64) + 1,
        "label": rows["label"],
        "looks_like": pa.array(model.predictor.classes, pa.string()).take(found.likeliest[found.doubtful]),
        "chance_wrong": found.chances[found.doubtful].round(3),
    }
    table = beside({column.names[0]: rows[role] for role, column in model.inputs.items()}, pa.table(doubts))
    table = table.select([*doubts, *table.column_names[: -len(doubts)]])
    write_csv([table], table.schema, stream := io.BytesIO())
    return stream.getvalue()
