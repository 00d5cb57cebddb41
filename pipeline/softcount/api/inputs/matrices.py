"""Rows that are nothing but numbers: an array, or a frame such as a scaler gives. Each row becomes a vector.

The messages use scikit-learn's words, which its users and its checks look for.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.corpus.columns.column import Column
from softcount.corpus.columns.measurements import is_numeric
from softcount.corpus.inspection import other_names
from softcount.errors import InputError


def as_matrix(rows: Any) -> Floats:
    """The rows as a (rows, features) matrix. Complex numbers, NaN and infinity are refused."""
    if np.iscomplexobj(rows):
        raise InputError("Complex data not supported. Pass the real and the imaginary parts as features of their own.")
    matrix = np.asarray(rows, np.float64) if rows.dtype.kind == "O" else np.asarray(rows)
    if not matrix.shape[1]:
        raise InputError(f"The rows have 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required.")
    bad = np.flatnonzero(~np.isfinite(matrix).all(axis=1))
    if len(bad):
        raise InputError(
            f"Row {bad[0] + 1} holds NaN or infinity. Fix or drop it, or for missing values pass a frame with "
            'feature_columns="*".'
        )
    return matrix


def refuse_single_numbers(rows: Any) -> None:
    """Refuse a one-dimensional array of floats, which would otherwise be read as texts."""
    if getattr(rows, "ndim", 0) == 1 and getattr(rows.dtype, "kind", "") == "f" and np.isfinite(rows).any():
        raise InputError(
            "The rows are single numbers. Reshape your data with reshape(-1, 1) if it has a single feature, or with "
            "reshape(1, -1) if it is a single row."
        )


def number_columns(table: pa.Table, content: Sequence[str], others: Sequence[str]) -> list[str]:
    """The columns besides the `others`, if they all hold numbers and the table has none of the `content` columns."""
    if any(Column((name,), "").find(table.column_names) for name in content):
        return []
    if len(set(table.column_names)) < table.num_columns:
        raise InputError("Two columns of the frame have the same name. Rename one of them.")
    names = other_names(table, {name: Column((name,), "", required=False) for name in others})
    numeric = all(is_numeric(table[name].type) or pa.types.is_boolean(table[name].type) for name in names)
    return names if numeric else []


def matrix_of(table: pa.Table, names: Sequence[str]) -> Floats:
    return as_matrix(np.column_stack([table[name].cast(pa.float64(), safe=False).to_numpy() for name in names]))
