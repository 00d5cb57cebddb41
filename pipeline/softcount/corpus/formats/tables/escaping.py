"""Keeping text as text in a CSV file that will be opened in a spreadsheet, by a leading apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

SUGGESTION = "suggested_label"
"""The column by which a file from `softcount suggest` is known when it comes back."""

# What a spreadsheet would run as a formula or turn into a number or date, and what already looks escaped.
MISREAD = r"\s*[=+\-@]|[\t\r']|[\d\s.,:/%$€£(]*\d[\d\s.,:/%)eE+-]*$|(?i:true|false)$"


def escaped(texts: pa.Array) -> pa.Array:
    marked = pc.utf8_replace_slice(texts, 0, 0, "'")
    return pc.if_else(pc.match_substring_regex(texts, f"^(?:{MISREAD})"), marked, texts)


def unescaped(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(cells, f"^'(?:{MISREAD})"), pc.utf8_slice_codeunits(cells, 1), cells)
