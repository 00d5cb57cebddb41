"""Which answers are about the same row: by id where both have one, and otherwise by text."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import ROW, Columns, Text, spelt_out
from softcount.corpus.columns.measurements import Vector
from softcount.corpus.columns.provenance import ID, SOURCE
from softcount.corpus.columns.spellings import ORIGIN
from softcount.corpus.patterns import matches
from softcount.labels.answers.edits import LOST_TEXT, are_edits, are_spoilt, share_ids
from softcount.labels.groups import as_one_text, unlikely_copies


@dataclass(frozen=True)
class Matches:
    rows: Ints  # (answers,): the first answer about the same row
    clashes: int  # ids that were given to unrelated texts, which stay different rows


@dataclass(frozen=True)
class Subjects:
    """What each answer was shown, for telling whether two are about one row."""

    contents: Ints  # (answers,): a number that equal rows share, or -1 for a blank one
    telling: Bools  # (answers,): whether rows that equal it are the same row, as those of a plain table need not be
    texts: pa.Array | None = None  # (answers,), if an edited text under the same id still counts as the same row
    text_roles: tuple[str, ...] = ()  # the columns that those texts come from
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
        if text_roles := tuple(role for role, column in inputs.items() if isinstance(column, Text)):
            texts = pc.replace_substring(pc.utf8_trim_whitespace(as_one_text(table, inputs)), "\r", "")
            contents = codes(pc.if_else(pc.equal(texts, ""), None, texts))
            return Subjects(contents, contents >= 0, texts, text_roles)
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
    """For each place, the last that is in its group."""
    return np.asarray(len(groups) - 1 - firsts(groups[::-1])[::-1])


def same_rows(table: pa.Table, subjects: Subjects) -> Matches:
    """Match by id, part the answers whose ids agree but whose texts are unrelated, and match the rest by text."""
    ids, places = table[ID].combine_chunks(), np.arange(len(table))
    if ids.null_count == len(ids) and not subjects.telling.any():
        return Matches(places, 0)
    file, contents = np.asarray(table[ORIGIN].combine_chunks().indices), subjects.contents
    given, has_text = _id_numbers(ids, contents, file), contents >= 0
    has_id = given >= 0
    by_id = np.where(has_id, firsts(given), places)
    is_reused = has_text[by_id] & (file != file[by_id])  # An earlier file has given the id to a text.
    # Within one file, an id with two texts is that of a thread, a question or the like.
    apart = (contents != contents[by_id]) & (is_reused | (has_text & has_text[by_id]))
    if subjects.texts is not None and (apart & is_reused).any():
        is_lost = ~has_text
        for role in subjects.text_roles:
            is_lost |= matches(spelt_out(table[role].combine_chunks()), LOST_TEXT)
        for number in np.unique(file[apart & is_reused]):
            later = np.flatnonzero(is_reused & (file == number))
            if share_ids(subjects.texts, is_lost, later, by_id):
                changed = later[apart[later]]
                apart[changed] = ~(is_lost[changed] | are_edits(subjects.texts, changed, by_id[changed]))
    clashes = len(np.unique(given[apart]))
    if clashes:
        by_id = np.where(apart, firsts(joint(given, contents, 1 * apart)), by_id)
    if has_id.all():
        return Matches(by_id, clashes)
    with_ids_first = np.argsort(~has_id, kind="stable")
    by_text = np.empty_like(places)
    by_text[with_ids_first] = by_id[with_ids_first[firsts(contents[with_ids_first])]]
    return Matches(firsts(np.where(has_id | ~subjects.telling, by_id, by_text)), clashes)


def _id_numbers(ids: pa.Array, contents: Ints, file: Ints) -> Ints:
    """As `codes`, but an id that a spreadsheet has spoilt is that which an earlier file gave to the same text."""
    given = codes(ids)
    if (file == file[0]).all():
        return given
    first = firsts(contents)
    later = np.flatnonzero((contents >= 0) & (file != file[first]) & (given != given[first]))
    spoilt = later[are_spoilt(ids.take(later), ids.take(first[later]))]
    given[spoilt] = given[first[spoilt]]
    return given
