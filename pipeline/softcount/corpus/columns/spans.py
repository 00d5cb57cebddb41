"""A column of annotated spans, in the forms that people and annotation tools write."""

from typing import Any, TypeGuard

import pyarrow as pa

from softcount.corpus.columns.choices import parsed
from softcount.corpus.columns.column import BadRow, is_text
from softcount.corpus.columns.labels import spelling
from softcount.corpus.patterns import matches

SPANS = "spans"
SPAN = pa.struct({"start": pa.int64(), "end": pa.int64(), "label": pa.large_string(), "text": pa.large_string()})
WRITTEN_OUT = r"^\s*\[\s*([{\[(].*|)\]\s*$"  # a list of spans or an empty one, as JSON or as Python prints it
FORM = 'A span is {"start": 0, "end": 5, "label": "PER"} or [0, 5, "PER"], and a row has a list of them.'


def holds_spans(values: pa.Array) -> bool:
    """Whether a column has lists of objects or of lists, which cannot be tags."""
    if is_text(values.type):
        return bool(matches(values, f"(?s){WRITTEN_OUT}").any())
    return bool(pa.types.is_nested(getattr(values.type, "value_type", pa.null())))


def span_lists(values: pa.Array) -> pa.Array:
    """Lists of `SPAN`. A row that nobody has annotated is null, and one with no entities is empty.

    Only the annotated rows, which people have written, pass through Python.
    """
    annotated = values.is_valid().to_numpy(zero_copy_only=False)
    rows = []
    for row, cell in zip(annotated.nonzero()[0].tolist(), values.drop_null().to_pylist(), strict=True):
        try:
            rows.append(_spans(cell))
        except ValueError as error:
            raise BadRow(row, f"{error} {FORM}") from None
    lists = pa.array(rows, pa.large_list(SPAN))
    start, end, label, text = lists.values.flatten()
    spans = pa.StructArray.from_arrays([start, end, spelling(label), text], fields=list(SPAN))
    lists = pa.LargeListArray.from_arrays(lists.offsets, spans, mask=lists.is_null())
    return lists.take(pa.array(annotated.cumsum() - 1, mask=~annotated))


def _spans(cell: Any) -> list[dict[str, Any]] | None:
    if isinstance(cell, str):
        if not cell.strip():
            return None
        cell = parsed(cell)
    if not isinstance(cell, list | tuple):
        raise ValueError(f"{str(cell)[:60]!r} is no list of spans.")
    return [span for given in cell for span in _labelled(given)]


def _labelled(given: Any) -> list[dict[str, Any]]:
    """One span for each label. doccano writes `start_offset` and `end_offset`, and Label Studio a list of `labels`."""
    if isinstance(given, list | tuple) and len(given) == 3:
        given = dict(zip(("start", "end", "label"), given, strict=True))
    if not isinstance(given, dict):
        raise ValueError(f"{str(given)[:60]!r} is no span.")
    span = {key: value for key, value in given.items() if value is not None}
    start, end = (span.get(side, span.get(f"{side}_offset")) for side in ("start", "end"))
    labels = span.get("label", span.get("labels"))
    labels = labels if isinstance(labels, list) else [labels]
    if not (_is_offset(start) and _is_offset(end) and start < end):
        raise ValueError(f"the span {str(span)[:80]} needs a start, and an end after it, as whole numbers from 0.")
    if not labels or not all(isinstance(label, str | int) and str(label).strip() for label in labels):
        raise ValueError(f"the span {str(span)[:80]} has no label.")
    text = span["text"] if isinstance(span.get("text"), str) else None
    return [{"start": int(start), "end": int(end), "label": str(label), "text": text} for label in labels]


def _is_offset(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**62 and value % 1 == 0
