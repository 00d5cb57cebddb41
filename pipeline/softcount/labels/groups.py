"""Which of the labelled rows repeat one another, or nearly do."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Ints
from softcount.corpus.columns.column import Columns, Text
from softcount.corpus.columns.measurements import Vector
from softcount.features.text.repeats import groups_of_repeats
from softcount.models.rows import Rows

UNLIKELY_COPIES = 0.1  # of a row, expected by chance. More would widen the intervals of tables with few columns


def labelled_groups(table: pa.Table, rows: Rows, inputs: Columns) -> Ints | None:
    """A number that each row shares with its repeats. None for a plain table, whose rows can be the same by chance."""
    if not len(rows) or not any(isinstance(column, Text | Vector) for column in inputs.values()):
        return None
    if is_all_text(inputs):
        return groups_of_repeats(identities(table, inputs))
    random = np.random.default_rng(0)
    keys = sum(sparse.csr_array(matrix) @ random.random(matrix.shape[1]) for matrix in rows.matrices.values())
    return np.unique(keys, return_inverse=True)[1]


def scored_groups(table: pa.Table, rows: Rows, inputs: Columns) -> Ints | None:
    """The same for rows that a model is scored on. Equal rows of a plain table count too, if chance is no likely cause.

    A row's chance is taken as the product of its cells' shares of their columns.
    """
    if (groups := labelled_groups(table, rows, inputs)) is not None or not len(table):
        return groups
    cells = [pc.dictionary_encode(table[role].combine_chunks(), "encode").indices.to_numpy() for role in inputs]
    chances = np.prod([np.bincount(column)[column] / len(table) for column in cells], axis=0)
    _, first_rows, group_of = np.unique(np.column_stack(cells), axis=0, return_index=True, return_inverse=True)
    return np.where(chances * len(table) < UNLIKELY_COPIES, first_rows[group_of], np.arange(len(table)))


def is_all_text(inputs: Columns) -> bool:
    return all(isinstance(column, Text) for column in inputs.values())


def identities(table: pa.Table, inputs: Columns) -> pa.Array:
    """All that a model reads of each row, as one string, without regard to case and outer spaces."""
    space, texts = pa.scalar(" ", pa.large_string()), []
    for column in (table[role].combine_chunks() for role in inputs):
        nested = pa.types.is_nested(column.type)
        text = pc.binary_join(column.cast(pa.large_list(space.type)), space) if nested else column.cast(space.type)
        texts.append(pc.fill_null(text, ""))
    return pc.utf8_lower(pc.utf8_trim_whitespace(pc.binary_join_element_wise(*texts, space)))
