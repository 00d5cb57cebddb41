"""Which rows a tagger of entities would learn most from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.labels.tags import columns
from softcount.trained.entities import EntityModel

ROW_COST = 10  # Annotating a row costs as much as reading this many more tokens. Less would favour short rows.


def with_doubts(model: EntityModel, rows: pa.Table) -> pa.Table:
    """Add what annotating each row is worth, and its most doubtful span."""
    tokens = columns.tokenise(rows, model.tokeniser)
    spans, confidence = model.candidates(rows, tokens)
    owners = spans.rows(tokens.sequences.offsets)
    doubts: Floats = confidence * (1 - confidence)
    worth = np.bincount(owners, doubts, len(rows)) / (tokens.sequences.lengths + ROW_COST)
    # Later assignments replace earlier ones, so each row is left with the first word of its most doubtful span.
    order, firsts = np.argsort(doubts, kind="stable"), np.full(len(rows), -1)
    firsts[owners[order]] = tokens.sequences.ids[spans.starts[order]]
    doubtful = pc.utf8_lower(tokens.words.take(pa.array(firsts, mask=firsts < 0)))
    return rows.append_column("worth", pa.array(worth)).append_column("doubtful", doubtful)


def varied(pool: pa.Table, count: int) -> Ints:
    """The rows of most worth. A row goes last if a better one is in doubt about the same word."""
    order = np.argsort(-np.asarray(pool["worth"]), kind="stable")
    doubtful = pool["doubtful"].take(order)
    words = pc.dictionary_encode(doubtful.combine_chunks(), null_encoding="encode").indices
    firsts = np.unique(words, return_index=True)[1]
    is_first = np.isin(np.arange(len(order)), firsts) & np.asarray(doubtful.is_valid())
    return np.asarray(order[np.argsort(~is_first, kind="stable")[:count]])
