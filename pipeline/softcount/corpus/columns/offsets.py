"""Offsets that count something other than Python's characters: UTF-16 units, or an end that is the last character."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.patterns import matches

SpanRecord = dict[str, Any]

TWO_UNITS = r"[\x{10000}-\x{10FFFF}]"  # emoji, and the other characters that UTF-16 writes as a pair


def in_characters(lists: pa.Array, texts: pa.Array, from_browser: bool) -> pa.Array:
    """The spans with offsets in characters, if more of them fit their texts as UTF-16 units, which browsers count.

    Where as many fit either way, as in a script without spaces, `from_browser` decides.
    """
    affected = matches(texts, TWO_UNITS) & np.asarray(lists.is_valid())
    if not affected.any():
        return lists
    rows = list(zip(texts.filter(affected).to_pylist(), lists.filter(affected).to_pylist(), strict=True))
    converted = [[_from_units(span, text) for span in spans] for text, spans in rows]
    as_given = sum(_fit(span, text) for text, spans in rows for span in spans)
    as_units = sum(_fit(span, text) for (text, _), spans in zip(rows, converted, strict=True) for span in spans)
    if as_units + from_browser <= as_given:
        return lists
    places = np.where(affected, len(lists) + np.cumsum(affected) - 1, np.arange(len(lists)))
    return pa.concat_arrays([lists, pa.array(converted, lists.type)]).take(places)


def _from_units(span: SpanRecord, text: str) -> SpanRecord:
    units = text.encode("utf-16-le")
    start, end = (
        len(units[: 2 * span[side]].decode("utf-16-le", "replace")) + max(span[side] - len(units) // 2, 0)
        for side in ("start", "end")
    )
    return span | {"start": start, "end": end}


def _fit(span: SpanRecord, text: str) -> int:
    """A point for each end that is at the edge of a word, and more for holding the span's own `text`."""
    start, end = span["start"], span["end"]
    if not start < end <= len(text):
        return -2
    edges = _is_edge(text, start) and not text[start].isspace(), _is_edge(text, end) and not text[end - 1].isspace()
    return sum(edges) + (2 if span["text"] == text[start:end] else 0)


def _is_edge(text: str, at: int) -> bool:
    return not 0 < at < len(text) or not (_is_letter(text[at - 1]) and _is_letter(text[at]))


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def is_one_short(span: SpanRecord, text: str) -> bool:
    """Whether it leaves out just the last letter of a word, in a script with capitals, where no affix is usual."""
    end = span["end"]
    if span["text"] is not None or end >= len(text) or _is_edge(text, end):
        return False
    return _is_edge(text, end + 1) and (text[end].isdigit() or text[end].lower() != text[end].upper())
