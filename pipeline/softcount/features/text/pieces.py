"""Rewriting parts of texts, a whole column at once."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.patterns import matches, replaced
from softcount.models.sequences import places_in

CUT = "\x1f"  # A control character, which the tokeniser reads as a space anyway.


def changed_where(texts: pa.Array, chosen: Bools, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not chosen.any():
        return texts
    if chosen.all():
        return change(texts)
    return _put(texts, chosen, change(texts.filter(chosen)), np.arange(np.count_nonzero(chosen)))


def replaced_where(texts: pa.Array, sign: str, rules: Iterable[tuple[str, str]]) -> pa.Array:
    """Apply the rules only to rows that match the pattern `sign`, which is far quicker to test than the rules."""
    return changed_where(texts, matches(texts, sign), lambda chosen: replaced(chosen, rules))


def rewritten(texts: pa.Array, pattern: str, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Replace each match of the pattern with what `rewrite` makes of it. It is given each distinct match once."""
    rows = pc.split_pattern(replaced(pc.replace_substring(texts, CUT, " "), ((pattern, rf"{CUT}\0{CUT}"),)), CUT)
    offsets = np.array(rows.offsets)
    is_match = places_in(offsets) % 2 == 1
    found = pc.dictionary_encode(rows.values.filter(is_match))
    pieces = _put(rows.values, is_match, rewrite(found.dictionary), np.array(found.indices))
    return pc.binary_join(pa.ListArray.from_arrays(rows.offsets, pieces), pa.scalar("", texts.type))


def _put(texts: pa.Array, chosen: Bools, others: pa.Array, which: Ints) -> pa.Array:
    """With `others[which]` in place of the chosen texts. Arrow's `replace_with_mask` is slower."""
    places = np.arange(len(texts))
    places[chosen] = len(texts) + which
    return pa.concat_arrays([texts, others]).take(places)
