"""Spans as the BIO tags that every tagger of entities works with: 0 is O, 2t + 1 begins type t, and 2t + 2 goes on."""

import numpy as np

from softcount.arrays import Bools, Ints
from softcount.metrics.spans import Spans
from softcount.models.kernel import kernel
from softcount.models.sequences import offsets_of

OUTSIDE = 0


def legal_moves(size: int) -> Bools:
    """(K + 1, K + 1): whether the column's tag may follow the row's. State K is the edge of the sentence."""
    before, after = np.indices((size + 1, size + 1))
    return np.asarray(~goes_on(after) | (after == size) | (before == after) | (before == after - 1))


def goes_on(tags: Ints) -> Bools:
    """Whether each tag is an I."""
    return np.asarray((tags > OUTSIDE) & (tags % 2 == 0))


def spans_of(tags: Ints, offsets: Ints) -> Spans:
    """Read tags as conlleval does: an I that continues nothing begins a span. A tag of -1 is outside every span."""
    inside = np.flatnonzero(tags > OUTSIDE)
    types = (tags[inside] - 1) // 2
    begins = (tags[inside] % 2 == 1) | np.isin(inside, offsets)
    begins |= (np.diff(inside, prepend=-2) > 1) | (np.diff(types, prepend=-1) != 0)
    return Spans(inside[begins], inside[np.roll(begins, -1)] + 1, types[begins].astype(np.int64))


def covered(spans: Spans) -> Ints:
    """The tokens that lie in the spans, in order."""
    lengths = spans.stops - spans.starts
    before = offsets_of(lengths)
    return np.asarray(np.arange(before[-1]) + np.repeat(spans.starts - before[:-1], lengths))


def tags_of(spans: Spans, tokens: int) -> Ints:
    tags = np.full(tokens, OUTSIDE, np.int32)
    tags[covered(spans)] = np.repeat(2 * spans.types + 2, spans.stops - spans.starts)
    tags[spans.starts] -= 1
    return tags


@kernel
def apart(starts: Ints, stops: Ints, order: Ints, tokens: int) -> Bools:
    """Take the spans in this order, and keep each one that overlaps none of those kept before it."""
    kept, taken = np.zeros(len(order), np.bool_), np.zeros(tokens, np.bool_)
    for span in order:
        if not taken[starts[span] : stops[span]].any():
            kept[span] = True
            taken[starts[span] : stops[span]] = True
    return kept
