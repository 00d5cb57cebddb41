"""Which answers are about the same row: by id where both have one, and otherwise by text."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import ROW, Columns, Text
from softcount.corpus.columns.measurements import Vector
from softcount.corpus.columns.provenance import ID, SOURCE
from softcount.labels.groups import as_one_text, unlikely_copies

COMPARED_PAIRS, COMPARED_CHARACTERS = 100, 300
EDITED = 0.75  # of the shorter text is in the longer, if one is the other with some changes


@dataclass(frozen=True)
class Matches:
    rows: Ints  # (answers,): the first answer about the same row
    clashes: int  # ids that were given to unrelated texts, which stay different rows


@dataclass(frozen=True)
class Subjects:
    """What each answer was shown, for telling whether two are about one row."""

    contents: Ints  # (answers,): a number that equal rows share, or -1 for a blank one
    telling: Bools  # (answers,): whether rows that equal it are the same row, as those of a plain table need not be
    texts: pa.Array | None = None  # if an id is still the same row after its text has been edited
    may_recur: Bools | bool = False  # whether it is a row of a corpus, where one text may recur with other labels

    @staticmethod
    def of(table: pa.Table, inputs: Columns, corpus_rows: int) -> "Subjects":
        """Answers that are numbered below `corpus_rows` are the corpus's own labels."""
        in_corpus, ids = np.asarray(table[ROW]) < corpus_rows, table[ID].drop_null()
        if in_corpus.all() and table[SOURCE].null_count == len(table) and len(pc.unique(ids)) == len(ids):
            return Subjects(np.arange(len(table)), np.zeros(len(table), bool))  # Each is a row of its own.
        return replace(Subjects._by_content(table, inputs), may_recur=in_corpus)

    @staticmethod
    def _by_content(table: pa.Table, inputs: Columns) -> "Subjects":
        if any(isinstance(column, Text) for column in inputs.values()):
            texts = pc.replace_substring(pc.utf8_trim_whitespace(as_one_text(table, inputs)), "\r", "")
            contents = codes(pc.if_else(pc.equal(texts, ""), None, texts))
            return Subjects(contents, contents >= 0, texts)
        contents = joint(*(codes(_comparable(table[role].combine_chunks())) for role in inputs))
        if not len(table) or any(isinstance(column, Vector) for column in inputs.values()):
            return Subjects(contents, np.ones(len(table), bool))
        copies = unlikely_copies(table, inputs)
        return Subjects(contents, np.bincount(copies)[copies] > 1)


def _comparable(cells: pa.Array) -> pa.Array:
    """A vector as one number: its product with a random one."""
    if not pa.types.is_nested(cells.type):
        return cells
    lengths = np.asarray(pc.fill_null(pc.list_value_length(cells), 0))
    vectors = np.asarray(cells.flatten()).reshape(np.count_nonzero(lengths), lengths.max(initial=0))
    products = np.zeros(len(cells))
    products[lengths > 0] = np.einsum("ij,j->i", vectors, np.random.default_rng(0).random(vectors.shape[1]))
    return pa.array(products, mask=lengths == 0)


def codes(values: pa.Array) -> Ints:
    """A number that equal values share, in the order in which they first occur, and -1 for null."""
    return np.asarray(pc.fill_null(pc.dictionary_encode(values).indices, -1), np.int64)


def joint(*keys: Ints) -> Ints:
    """A number that places share if they agree in every key. A key may be -1."""
    combined = keys[0] + 1
    for key in keys[1:]:
        combined = codes(pa.array(combined * (key.max(initial=0) + 2) + key + 1))
    return combined


def firsts(groups: Ints) -> Ints:
    """For each place, the first that is in its group."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.asarray(first[group])


def lasts(groups: Ints) -> Ints:
    return np.asarray(len(groups) - 1 - firsts(groups[::-1])[::-1])


def same_rows(ids: pa.Array, subjects: Subjects) -> Matches:
    if ids.null_count == len(ids) and not subjects.telling.any():
        return Matches(np.arange(len(ids)), 0)
    places, given, contents, texts = np.arange(len(ids)), codes(ids), subjects.contents, subjects.texts
    has_id, has_text = given >= 0, contents >= 0
    by_id = np.where(has_id, firsts(given), places)
    differing = np.flatnonzero((contents != contents[by_id]) & has_text & has_text[by_id])
    clashes = 0
    if len(differing) and not (texts is not None and _are_edits(texts, differing, by_id[differing])):
        # Each file has numbered its rows afresh, or the column is not the rows' own id.
        by_id, clashes = np.where(has_id, firsts(joint(given, contents)), places), len(np.unique(given[differing]))
    if has_id.all():
        return Matches(by_id, clashes)
    with_ids_first = np.argsort(~has_id, kind="stable")
    by_text = np.empty_like(places)
    by_text[with_ids_first] = by_id[with_ids_first[firsts(contents[with_ids_first])]]
    return Matches(firsts(np.where(has_id | ~subjects.telling, by_id, by_text)), clashes)


def _are_edits(texts: pa.Array, later: Ints, earlier: Ints) -> bool:
    some = slice(None, None, len(later) // COMPARED_PAIRS + 1)
    ours, theirs = (texts.take(side[some]).to_pylist() for side in (later, earlier))
    return bool(np.mean(list(map(_is_edit, ours, theirs))) > 0.5)


def _is_edit(one: str, other: str) -> bool:
    one, other = (text[:COMPARED_CHARACTERS].casefold() for text in (one, other))
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size > 2) >= EDITED * min(len(one), len(other))
