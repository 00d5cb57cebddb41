"""The prototypes as a table that a person can read, and that can serve as labelled rows."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW, Columns, spelt_out, with_column
from softcount.corpus.columns.schemas import common_schema, conformed
from softcount.corpus.corpus import KEPT, input_name
from softcount.jobs.sources import carried, text_column
from softcount.methods.prototypes.rule import Prototypes
from softcount.store.parts import write_part
from softcount.store.place import Place
from softcount.verbs.condense.spec import Spec
from softcount.verbs.shared.encoding import Encoded


@dataclass(frozen=True)
class Parts:
    """Writes a table as a folder of Parquet."""

    table: pa.Table

    def __call__(self, folder: Place) -> None:
        write_part(folder, 0, self.table)


def shown_columns(job: Spec) -> Columns:
    """What is read of every row, where a file has it, in case the row is kept."""
    columns = {**carried(job), "text": text_column(job)}
    return {role: replace(column, required=False) for role, column in columns.items()}


def kept_table(kept: Prototypes, data: Encoded) -> pa.Table:
    """Tabulate the prototypes by class: the carried columns, `label`, `origin`, the text and the other inputs."""
    roles = [role for role in data.corpus.columns if role.startswith(KEPT)]
    roles += dict.fromkeys(["text", *data.inputs])
    numbers = kept.pseudo_labelled.rows.numbers
    fetched = data.corpus.read(*roles).gather("kept", _among, numbers) if len(numbers) else []
    parts = list(map(_spelt_out, [_among(data.labels.labelled, kept.labelled.rows.numbers), *fetched]))
    schema = common_schema((part.select(roles).schema for part in parts), [KEPT + "id"])
    table = pa.concat_tables(conformed(part, schema, "The labelled rows or DATA") for part in parts)

    labels = [
        side.labels[np.argsort(side.rows.numbers, kind="stable")] for side in (kept.labelled, kept.pseudo_labelled)
    ]
    columns = {
        "label": pa.array(data.labels.classes).take(np.concatenate(labels)),
        "origin": pa.array(["labelled", "pseudo-labelled"]).take(np.repeat([0, 1], list(map(len, labels)))),
    }
    for role in roles:
        if role != "text" or role in data.inputs or pc.any(pc.not_equal(table[role], "")).as_py():
            column, values = data.corpus.columns[role], table[role]
            named = {role.removeprefix(KEPT): values} if role.startswith(KEPT) else column.apart(values)
            columns |= {input_name(name, ["label", "origin"]): cells for name, cells in named.items()}
    return pa.table({"id": columns["id"]} | columns).sort_by("label")


def _among(table: pa.Table, numbers: Ints) -> pa.Table:
    """The rows with these numbers, in the table's order."""
    rows = table[ROW].to_numpy()
    return table.take(np.searchsorted(rows, np.sort(numbers[np.isin(numbers, rows)])))


def _spelt_out(table: pa.Table) -> pa.Table:
    """Join any tokens into a text, since the labelled rows may have one form and the corpus the other."""
    return with_column(table, "text", spelt_out(table["text"]))
