"""What a caller may pass as rows, and as their labels."""

import os
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from softcount.corpus.corpus import Source
from softcount.corpus.files import suffix_of
from softcount.corpus.formats import SUFFIXES
from softcount.errors import InputError
from softcount.features.text.strings import strings_of


def as_paths(rows: Any) -> tuple[str, ...]:
    """The paths that `rows` names, if it is one string or is made of `Path`s. A list of strings is texts: no paths."""
    if isinstance(rows, str | os.PathLike):
        return (str(rows),)
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], os.PathLike):
        return tuple(map(str, rows))
    return ()


def is_one_text(rows: Any) -> bool:
    """Whether `rows` is a string of several words that cannot be meant as a path, even as a mistyped one."""
    if not isinstance(rows, str) or len(words := rows.split(maxsplit=1)) < 2:
        return False
    if "://" in words[0] or suffix_of(rows) in (*SUFFIXES, ".zip"):
        return False
    path = os.path.expanduser(rows)
    return not (os.path.exists(path) or os.path.isdir(os.path.dirname(path)))


def rereadable(rows: Any) -> Any:
    """The rows in a form with a length, to be read twice: an iterator as a list, and a bare array-like as an array."""
    if isinstance(rows, Iterator):
        return list(rows)
    if hasattr(rows, "__array__") and not hasattr(rows, "__len__"):
        return np.asarray(rows)
    return rows


def is_dask(rows: Any) -> bool:
    return hasattr(rows, "to_delayed")


def is_vectors(rows: Any) -> bool:
    """Whether they are a matrix of numbers, or a list of lists of them."""
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], list | tuple | np.ndarray):
        return len(rows[0]) > 0 and isinstance(rows[0][0], Real)
    if not isinstance(rows, np.ndarray) or rows.ndim != 2:
        return False
    if rows.dtype.kind == "O":  # a single column of objects is one of texts, or of lists of tokens
        return bool(rows.shape[1] > 1 and not any(isinstance(cell, str) for cell in rows.flat))
    return rows.dtype.kind in "biufc"


def index_names(rows: Any) -> list[Any]:
    """The named levels of a pandas or Dask index. Each counts as a column, unless there is one of its name."""
    index = getattr(rows, "index", None)
    names = getattr(index, "names", None) or [getattr(index, "name", None)]
    return [name for name in names if name is not None and name not in getattr(rows, "columns", ())]


def as_source(rows: Any, column: str) -> Source:
    """Rows in memory as an Arrow table, in which a plain sequence becomes `column`. A Dask frame stays as it is."""
    if is_dask(rows):
        frame = rows if hasattr(rows, "columns") else rows.to_frame(column)
        return frame.reset_index() if index_names(frame) else frame
    if isinstance(rows, pa.Table):
        return rows
    if sparse.issparse(rows):
        raise InputError("A sparse matrix cannot serve as rows. Pass the texts themselves, or a dense matrix.")
    if hasattr(rows, "columns") and hasattr(rows, "items"):
        names = [str(name) for name in rows.columns]
        return _with_index(pa.table([as_array(values) for _, values in rows.items()], names=names), rows)
    if isinstance(rows, dict) and (single := [name for name, cells in rows.items() if isinstance(cells, str)]):
        raise InputError(f"A dict has a list for each column, but its {single[0]!r} is one string. Put that in a list.")
    if hasattr(rows, "columns") or isinstance(rows, dict):
        return pa.table(rows)
    return _with_index(pa.table({column: as_array(rows if is_vectors(rows) else as_column(rows))}), rows)


def _with_index(table: pa.Table, rows: Any) -> pa.Table:
    for name in index_names(rows):
        if str(name) not in table.column_names:
            table = table.append_column(str(name), as_array(rows.index.get_level_values(name)))
    return table


def as_column(values: Any) -> Any:
    """Flatten an array or frame of one column, as scikit-learn's selectors give. Return anything else unchanged."""
    return np.asarray(values)[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def refuse_file_names(rows: Any) -> None:
    """Refuse a list of strings that all name files. It would be read as texts, and the model trained on the names."""
    if isinstance(rows, list | tuple) and rows and all(_names_a_file(row) for row in rows):
        raise InputError(f"A list of strings is a list of texts. To read {rows[0]}, give the paths as pathlib.Path.")


def _names_a_file(row: Any) -> bool:
    return isinstance(row, str) and row.lower().endswith(tuple(SUFFIXES)) and os.path.isfile(row)


def as_array(values: Any) -> pa.Array | pa.ChunkedArray:
    """The values as an Arrow array. None and NaN become null, and mixed types, such as 1 and "1", become strings."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return _as_array(values)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The text {error.object[:40]!a} has half of a surrogate pair, as when an emoji is cut in two. "
            'Mend it with text.encode(errors="replace").decode().'
        ) from None


def _as_array(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, list) and len(values) == 1 and isinstance(values[0], str):
        # `pa.array` imports pandas, if it is installed, which would add half to the time of a service's first answer.
        content = np.frombuffer(values[0].encode(), np.uint8)
        return strings_of(content, np.array([0, len(content)], np.int64))
    if isinstance(values, np.ndarray) and is_vectors(values) and values.dtype.kind != "i":
        return pa.FixedSizeListArray.from_arrays(values.astype(np.float32).ravel(), values.shape[1])
    try:
        return pa.array(list(values) if getattr(values, "ndim", 1) > 1 else values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        if getattr(values, "ndim", 1) > 1:
            raise InputError('The array mixes texts and numbers. Pass a frame, with feature_columns="*".') from error
        return pa.array([None if value is None or value != value else str(value) for value in values])
    except TypeError as error:
        raise InputError(f"Cannot read rows from a {type(values).__name__}. Pass a path, list or table.") from error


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
