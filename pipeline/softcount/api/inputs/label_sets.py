"""Lists of labels from Python, for a `Classifier` with `multi_label`."""

from typing import Any

import pyarrow as pa

from softcount.api.inputs.rows import as_array
from softcount.errors import InputError


def as_label_lists(y: Any) -> pa.Array | pa.ChunkedArray:
    """Each row's labels, given as any collection or as one cell of text, with None or NaN for an unlabelled row."""
    if len(getattr(y, "shape", ())) == 2:
        raise InputError(
            "y must hold a list of labels for each row, and not a column for each label. MultiLabelBinarizer's "
            "inverse_transform makes such lists."
        )
    if isinstance(y, pa.Array | pa.ChunkedArray):
        return y
    return as_array([list(cell) if isinstance(cell, set | frozenset | tuple) else cell for cell in y])
