"""Keeping text as text in a CSV file that will be opened in a spreadsheet, by a leading apostrophe."""

from collections.abc import Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

SUGGESTION, HOW_CHOSEN = "suggested_label", "how_chosen"
"""The columns by which a file from `softcount suggest` is known when it comes back."""

RESULTS = {"prediction", "tags", "cluster", "paths", "topics", "links", "tree"}  # Predictions have one of these.
COUNTS = ("label", "rows", "share", "low", "high")  # the last columns of a file from `count`
DOUBTS = {"looks_like", "looks", "votes"}  # and doubtful or combined labels one of these

# Each matches the start of a cell. It also matches what looks escaped already, so that no two texts give one cell.
FORMULA = r"'*(?:[\s\pZ\p{Cf}]*[=+\-@＝＋－＠﹦﹢﹣﹫]|[\t\r])"
MISREAD = FORMULA + r"|'|[\d\s.,:/%$€£(]*\d[\d\s.,:/%)eE+-]*$|(?i:true|false)$"  # or made a number, date or truth value

# Whole cells that stay exact, so that ids and labels still join. None can call a function or name another file.
HARMLESS = (
    r"[+\-][+\-/]*"  # signs alone
    r"|[+\-]\d+(?:[.,]\d+)?(?:[eE][+\-]?\d+)?|0|[1-9]\d{0,10}"  # a number with a sign, or one that is shown as it is
    r"|[+\-][\w.\-]*\pL[\pL\pM\w.\-]*"  # a sign and one word
)
ADDRESS = r"^[+\-]+[A-Z]{1,3}[1-9]\d{0,6}(?:-|$)"  # such a word, but written as formulas name a cell

Texts: TypeAlias = pa.Array | pa.ChunkedArray


def escaped(texts: Texts, pattern: str, keep_harmless: bool = True) -> tuple[Texts, int]:
    """The cells to write, and how many of them differ from their texts."""
    risky = pc.match_substring_regex(texts, f"^(?:{pattern})")
    if not pc.any(risky).as_py():
        return texts, 0
    if keep_harmless:
        harmless = pc.match_substring_regex(texts, f"^(?:{HARMLESS})$")
        risky = pc.and_not(risky, pc.and_not(harmless, pc.match_substring_regex(texts, ADDRESS)))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts), pc.sum(risky).as_py()


def unescaped(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(cells, f"^'(?:{pattern})"), pc.utf8_slice_codeunits(cells, 1), cells)


def pattern_of(header: Sequence[str], is_workbook: bool) -> str | None:
    """What was escaped in a file with this header, or None if softcount did not write it.

    Files that people correct may come back as workbooks. In predictions that were written as one, nothing is escaped.
    """
    if SUGGESTION in header or HOW_CHOSEN in header:
        return MISREAD
    are_doubts = header[0] == "row" and not DOUBTS.isdisjoint(header)
    are_predictions = header[0] == "id" and not RESULTS.isdisjoint(header) and not is_workbook
    are_counts = tuple(header[-5:]) == COUNTS and not is_workbook
    return FORMULA if are_doubts or are_predictions or are_counts else None


def escape_notes(count: int, file: str) -> list[str]:
    note = (
        f"{count:,} of the cells in {file} got a leading apostrophe, so that a spreadsheet takes them for text. "
        "softcount reads them back without it. Take it off before you join them in another program."
    )
    return [note] if count else []
