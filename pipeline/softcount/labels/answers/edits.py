"""What happens to a row between one file and the next: people edit its text, and spreadsheets spoil it and its id."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.corpus.columns.column import only_where, spelt_out
from softcount.corpus.patterns import matches

SAMPLED_PAIRS, COMPARED_CHARACTERS, RIVALS = 100, 2000, 20
SHORTENED_FROM = 1e11  # A spreadsheet saves a number of this size as 1.23457E+11, or with as few as three digits.
LOST_TEXT = r"^(#NAME\?|#VALUE!|[^\pL]*\?\?[^\pL]*)$"  # taken for a formula, or saved in a code page without its script
ELLIPSIS = re.compile(r"(\.\.\.|…|\[\.\.\.\]|\[…\])$")
NUMBER = r"^[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?$"


def share_ids(texts: pa.Array, is_lost: Bools, later: Ints, by_id: Ints) -> bool:
    """Whether one file's `later` answers are about earlier rows, or it has numbered its own afresh.

    `by_id` has, for each answer, the first with its id. Texts from one template are all alike, so most must be far
    more like their originals than like the texts of other ids. One that `is_lost` could have been any.
    """
    distinct = pc.unique(texts)
    some = distinct[:: len(distinct) // RIVALS + 1]
    first_with_id = dict(zip(some.to_pylist(), by_id[np.asarray(pc.index_in(some, texts))], strict=True))
    trigrams = {text: _trigrams(text) for text in first_with_id}
    are_alike = []
    for answer in later[:: len(later) // SAMPLED_PAIRS + 1]:
        text, original = texts[answer].as_py(), texts[by_id[answer]].as_py()
        rivals = {rival: trigrams[rival] for rival, first in first_with_id.items() if first != by_id[answer]}
        are_alike.append(is_lost[answer] or text == original or _is_edit(text, original, rivals))
    return bool(np.mean(are_alike) > 0.5)


def are_edits(texts: pa.Array, later: Ints, earlier: Ints) -> Bools:
    """Whether each `later` text could be its `earlier` one after it was mended, masked or cut."""
    pairs = zip(texts.take(later).to_pylist(), texts.take(earlier).to_pylist(), strict=True)
    return np.array([_is_edit(text, original, rivals={}) for text, original in pairs], bool)


def _is_edit(text: str, original: str, rivals: dict[str, set[str]]) -> bool:
    """The longer of the two must leave under half of the shorter unexplained, and under half of what any rival does."""
    if _is_cut_short(text, original):
        return True
    shorter, longer = sorted((_trigrams(text), _trigrams(original)), key=len)
    others = [len(shorter - trigrams) for rival, trigrams in rivals.items() if rival not in (text, original)]
    return 2 * len(shorter - longer) < min(others, default=len(shorter))


def _trigrams(text: str) -> set[str]:
    text = f"  {' '.join(text[:COMPARED_CHARACTERS].casefold().split())} "
    return {text[at : at + 3] for at in range(len(text) - 2)}


def with_whole_texts(texts: pa.Array, rows: Ints) -> pa.Array:
    """The answers' texts, where one that was lost or cut short gives way to the one that its row had until then.

    `rows` has, for each answer, the first that is about the same row.
    """
    written, chosen = spelt_out(texts), np.arange(len(texts))
    differs = np.asarray(pc.fill_null(pc.not_equal(written, written.take(rows)), False))
    edited = np.flatnonzero(np.isin(rows, rows[differs]))
    written = pc.fill_null(written.take(edited), "")
    whole: dict[int, tuple[int, str]] = {}  # by row: the answer whose text stands so far, and that text
    for answer, text, is_lost in zip(edited.tolist(), written.to_pylist(), matches(written, LOST_TEXT), strict=True):
        row = rows[answer]
        if row in whole and (is_lost or _is_cut_short(text, whole[row][1])):
            chosen[answer] = whole[row][0]
        else:
            whole[row] = answer, text
    return texts.take(chosen)


def _is_cut_short(text: str, original: str) -> bool:
    text, original = " ".join(text.split()), " ".join(original.split())
    return text != original and original.startswith(ELLIPSIS.sub("", text).rstrip())


def are_spoilt(ids: pa.Array, originals: pa.Array) -> Bools:
    """Whether each id is what a spreadsheet makes of its original: 007 becomes 7, and a long number is rounded."""
    unpadded = np.asarray(pc.fill_null(pc.equal(ids, pc.utf8_ltrim(originals, "0")), False))
    value, original = _values(ids), _values(originals)
    is_rounded = matches(ids, "[eE]|000$") & (original >= SHORTENED_FROM) & np.isclose(value, original, rtol=0.005)
    return np.asarray(unpadded | is_rounded)


def _values(ids: pa.Array) -> Floats:
    """NaN for an id that is no number."""
    numbers = pc.replace_substring(only_where(matches(ids, NUMBER), ids), ",", ".")
    return np.asarray(numbers.cast(pa.float64()))
