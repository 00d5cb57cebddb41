"""What a caller may pass as rows."""

import os
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.corpus.corpus import Source
from softcount.corpus.formats import READERS
from softcount.errors import InputError


def as_paths(rows: Any) -> tuple[str, ...]:
    """One string is a path, and so is every `Path`. A list of strings is a list of texts."""
    if isinstance(rows, str | os.PathLike):
        return (str(rows),)
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], os.PathLike):
        return tuple(map(str, rows))
    return ()


def lasting(rows: Any) -> Any:
    """For rows that will be read twice, which an iterator cannot be."""
    return list(rows) if isinstance(rows, Iterator) else rows


def is_dask(rows: Any) -> bool:
    return hasattr(rows, "to_delayed")


def is_vectors(rows: Any) -> bool:
    """Whether they are a matrix of numbers, or a list of lists of them."""
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], list | tuple | np.ndarray):
        return len(rows[0]) > 0 and isinstance(rows[0][0], Real)
    return isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "biuf" and rows.shape[1] > 0


def as_source(rows: Any, column: str) -> Source:
    """Rows in memory as an Arrow table, in which a plain sequence becomes `column`. A Dask frame stays as it is."""
    if is_dask(rows):
        return rows if hasattr(rows, "columns") else rows.to_frame(column)
    if isinstance(rows, pa.Table):
        return rows
    if sparse.issparse(rows):
        raise InputError("A sparse matrix cannot serve as rows. Pass the texts themselves, or a dense matrix.")
    if hasattr(rows, "columns") and hasattr(rows, "items"):
        return pa.table({str(name): as_array(values) for name, values in rows.items()})
    if hasattr(rows, "columns") or isinstance(rows, dict):
        return pa.table(rows)
    return pa.table({column: as_array(rows if is_vectors(rows) else as_column(rows))})


def as_column(values: Any) -> Any:
    """An array or frame of one column, as scikit-learn's selectors give, holds a value a row and not a list of one."""
    return np.asarray(values)[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def refuse_file_names(rows: Any) -> None:
    """Taken for texts, they would train a model on no corpus at all."""
    if isinstance(rows, list | tuple) and rows and all(_names_a_file(row) for row in rows):
        raise InputError(f"A list of strings is a list of texts. To read {rows[0]}, give the paths as pathlib.Path.")


def _names_a_file(row: Any) -> bool:
    return isinstance(row, str) and row.lower().endswith(tuple(READERS)) and os.path.isfile(row)


def as_array(values: Any) -> pa.Array | pa.ChunkedArray:
    """None and NaN become null. Values of mixed types, such as 1 and "1", become strings."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray) and is_vectors(values) and values.dtype.kind != "i":
        return pa.FixedSizeListArray.from_arrays(values.astype(np.float32).ravel(), values.shape[1])
    try:
        return pa.array(list(values) if getattr(values, "ndim", 1) > 1 else values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return pa.array([None if value is None or value != value else str(value) for value in values])
    except TypeError as error:
        raise InputError(f"Cannot read rows from a {type(values).__name__}. Pass a path, list or table.") from error
