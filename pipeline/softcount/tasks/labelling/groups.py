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


def labelled_groups(table: pa.Table, rows: Rows, inputs: Columns) -> Ints | None:
    """A number that each row shares with its repeats. None for a plain table, whose rows can be the same by chance."""
    if not len(rows) or not any(isinstance(column, Text | Vector) for column in inputs.values()):
        return None
    if is_all_text(inputs):
        return groups_of_repeats(identities(table, inputs))
    random = np.random.default_rng(0)
    keys = sum(sparse.csr_array(matrix) @ random.random(matrix.shape[1]) for matrix in rows.matrices.values())
    return np.unique(keys, return_inverse=True)[1]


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
