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


def scored_groups(table: pa.Table, rows: Rows, inputs: Columns) -> Ints | None:
    """A number that each row shares with its repeats. None if there are no rows."""
    if not len(table):
        return None
    if is_all_text(inputs):
        return groups_of_repeats(identities(table, inputs))
    if not any(isinstance(column, Text | Vector) for column in inputs.values()):
        return unlikely_copies(table, inputs)
    random = np.random.default_rng(0)
    keys = sum(sparse.csr_array(matrix) @ random.random(matrix.shape[1]) for matrix in rows.matrices.values())
    return np.unique(keys, return_inverse=True)[1]


def unlikely_copies(table: pa.Table, inputs: Columns) -> Ints:
    """Equal rows of a plain table are repeats if chance is no likely cause.

    A row's chance is taken as the product of its cells' shares of their columns.
    """
    cells = np.array([pc.dictionary_encode(table[role].combine_chunks(), "encode").indices for role in inputs])
    chances = np.prod([np.bincount(column)[column] / len(table) for column in cells], axis=0)
    hashes = np.random.default_rng(0).integers(1 << 62, size=len(cells)) @ cells
    _, first_rows, group_of = np.unique(hashes, return_index=True, return_inverse=True)
    return np.where(chances * len(table) < UNLIKELY_COPIES, first_rows[group_of], np.arange(len(table)))


def is_all_text(inputs: Columns) -> bool:
    return all(isinstance(column, Text) for column in inputs.values())


def identities(table: pa.Table, inputs: Columns) -> pa.Array:
    """All that a model reads of each row, as one string, without regard to case and outer spaces."""
    return pc.utf8_lower(pc.utf8_trim_whitespace(as_one_text(table, inputs)))


def as_one_text(table: pa.Table, inputs: Columns) -> pa.Array:
    space, texts = pa.scalar(" ", pa.large_string()), []
    for column in (table[role].combine_chunks() for role in inputs):
        nested = pa.types.is_nested(column.type)
        text = pc.binary_join(column.cast(pa.large_list(space.type)), space) if nested else column.cast(space.type)
        texts.append(pc.fill_null(text, "") if text.null_count else text)
    return pc.binary_join_element_wise(*texts, space) if len(texts) > 1 else texts[0]
