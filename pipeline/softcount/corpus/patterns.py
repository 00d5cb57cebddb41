"""Regular expressions over a whole column of text at once."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Whether each text has the pattern somewhere. A null has none."""
    return np.asarray(pc.fill_null(pc.match_substring_regex(texts, pattern), False))


def replaced(texts: pa.Array, rules: Iterable[tuple[str, str]]) -> pa.Array:
    """Each rule is a pattern and its replacement, and sees the work of those before it."""
    for pattern, replacement in rules:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
