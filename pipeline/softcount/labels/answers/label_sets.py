"""Answers that list labels, or say yes or no to some, and what a row's sources say of each label together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.choices import NAMES
from softcount.corpus.columns.column import Columns, with_column
from softcount.corpus.columns.provenance import DENIED, SOURCE
from softcount.corpus.columns.spellings import ORIGIN
from softcount.features.text.vocabulary import positions
from softcount.labels.answers.exports import as_answers
from softcount.labels.answers.matching import Subjects, codes, firsts, joint, same_rows
from softcount.labels.answers.table import UNNAMED, Answers, Combined, Content, answers_in
from softcount.models.classification.dawid_skene import are_rules
from softcount.models.sequences import offsets_of


def combined_sets(table: pa.Table, inputs: Columns, carried: Sequence[str], corpus_rows: int) -> Combined:
    """A row has a label if at least half of those who were asked about it say so.

    Its `DENIED` are the labels that it lacks if nobody was asked about some, and otherwise null.
    """
    table = as_answers(table)
    table = table.filter(pc.or_(table["label"].is_valid(), table[DENIED].is_valid()))
    chosen = pc.fill_null(table["label"].combine_chunks().cast(NAMES), pa.scalar([], NAMES))
    table = with_column(table, "label", chosen)
    if not (table[DENIED].null_count or len(pc.list_flatten(table[DENIED]))):  # Only yeses would teach nothing.
        table = with_column(table, DENIED, pa.nulls(len(table), NAMES))
    given, table = len(table), _with_lists_joined(table, inputs, corpus_rows)
    chosen, denied = table["label"].combine_chunks(), table[DENIED].combine_chunks()
    yes, no, is_partial = _set_numbers(chosen), _set_numbers(denied), np.asarray(denied.is_valid())
    question = np.where(is_partial, codes(pa.array(yes + no)), -1)
    content = Content(joint(codes(pa.array(yes)), question), (yes == 0) & ~is_partial, question)
    answers = replace(answers_in(table, Subjects.of(table, inputs, corpus_rows), content, carried), given=given)
    if len(answers.table) == len(answers.merged):
        return Combined(answers.merged, answers)

    names = labels_asked(answers.table)
    votes = LabelVotes(answers, names)
    ayes, asked = votes.totals(votes.ayes & votes.counted), votes.totals(votes.counted)
    present = (asked > 0) & (2 * ayes >= asked)
    rows = with_column(answers.merged, "label", as_lists(present, names))
    is_ruled = votes.totals(votes.fired).any(axis=1)  # Then the other rules' silence is a no.
    lacking = as_lists((asked > 0) & ~present, names, mask=is_ruled | (asked.min(axis=1, initial=1) > 0))
    return Combined(with_column(rows, DENIED, lacking), answers)


def _with_lists_joined(table: pa.Table, inputs: Columns, corpus_rows: int) -> pa.Table:
    """A file that never has two labels in a cell gives each a line of its own. Those add up, and correct nothing."""
    file, lists = np.asarray(table[ORIGIN].combine_chunks().indices), table["label"].combine_chunks()
    is_single = (np.asarray(pc.list_value_length(lists)) == 1) & np.asarray(table[DENIED].is_null())
    is_line = is_single & ~np.isin(file, file[np.asarray(pc.list_value_length(lists)) > 1])
    if not is_line.any():
        return table
    rows = same_rows(table, Subjects.of(table, inputs, corpus_rows)).rows
    first = firsts(joint(rows, codes(table[SOURCE].combine_chunks()), file, 1 * is_line))
    said = _set_numbers(lists)
    is_joined = is_line & np.isin(first, first[said != said[first]])
    if not is_joined.any():
        return table
    names, owners = labels_asked(table), np.where(is_joined, first, np.arange(len(table)))
    present = np.zeros((len(table), len(names)), bool)
    np.logical_or.at(present, owners, marks(table["label"], names))
    return with_column(table, "label", as_lists(present, names)).filter(owners == np.arange(len(table)))


class LabelVotes:
    """What each source last said of each label of each row that it answered."""

    def __init__(self, answers: Answers, names: Sequence[str]) -> None:
        voter = codes(pa.array(joint(answers.rows, answers.sources)))
        first = np.unique(voter, return_index=True)[1]
        self.size = len(answers.merged)
        self.rows, self.sources = answers.rows[first], answers.sources[first]  # (voters,)
        ayes, asked = marks(answers.table["label"], names), known_labels(answers.table, names)
        self.ayes, self.asked = (np.zeros((len(first), len(names)), bool) for _ in range(2))  # (voters, labels)
        owners, labels = np.nonzero(asked)
        self.ayes[voter[owners], labels], self.asked[voter[owners], labels] = ayes[owners, labels], True
        self.fired = self.ayes & self._is_rule()[:, None]
        is_rule = self.fired.any(axis=1)
        self.asked[is_rule] = self.fired[is_rule]
        settles = np.isin(self.rows, answers.rows[answers.settled]) & (self.sources == UNNAMED)
        self.settling = self.asked & settles[:, None]
        self.counted = self.settling | (self.asked & (self.totals(self.settling) == 0)[self.rows])

    def _is_rule(self) -> Bools:
        """(voters,): whether the source gives one label and nothing else, every time. It was asked about no other."""
        sources, alone = self.sources + 1, (self.ayes.sum(axis=1) == 1) & self.asked.all(axis=1)
        label = self.ayes.argmax(axis=1)
        strays = np.bincount(sources, ~alone | (label != label[firsts(sources)]))
        return np.asarray(are_rules(strays == 0, np.bincount(sources))[sources] & (sources > 0))

    def totals(self, flags: Bools) -> Ints:
        """(rows, labels), from (voters, labels)."""
        totals = np.zeros((self.size, flags.shape[1]), np.int32)
        np.add.at(totals, self.rows, flags)
        return totals


def labels_asked(table: pa.Table) -> list[str]:
    """Every label that some row has or is denied."""
    return sorted({name for role in ("label", DENIED) for name in pc.unique(pc.list_flatten(table[role])).to_pylist()})


def known_labels(table: pa.Table, names: Sequence[str]) -> Bools:
    """(rows, names): whether each row's answer covers each label."""
    if DENIED not in table.column_names:
        return np.ones((len(table), len(names)), bool)
    covers_all = np.asarray(table[DENIED].is_null())[:, None]
    return np.asarray(covers_all | marks(table["label"], names) | marks(table[DENIED], names))


def marks(column: pa.ChunkedArray, names: Sequence[str]) -> Bools:
    """(rows, names): whether each list has each name. Other names are passed over."""
    lists = column.combine_chunks()
    owners = np.asarray(pc.list_parent_indices(lists))
    ids = positions(lists.flatten(), pa.array(names, pa.large_string()))
    present = np.zeros((len(lists), len(names)), bool)
    present[owners[ids >= 0], ids[ids >= 0]] = True
    return present


def as_lists(present: Bools, names: Sequence[str], mask: Bools | None = None) -> pa.Array:
    if mask is not None:
        present = present & ~mask[:, None]
    values = pa.array(names, pa.large_string()).take(np.nonzero(present)[1])
    nulls = None if mask is None else pa.array(mask)
    return pa.LargeListArray.from_arrays(offsets_of(present.sum(axis=1)), values, mask=nulls)


def _set_numbers(lists: pa.Array) -> Ints:
    """For each list, the sum of a hash of its names, which is the same in any order and 0 for none."""
    names = pc.dictionary_encode(lists.flatten())
    hashes = np.array([hash(name) >> 16 for name in names.dictionary.to_pylist()], np.int64)
    sums = np.zeros(len(lists), np.int64)
    np.add.at(sums, np.asarray(pc.list_parent_indices(lists)), hashes[np.asarray(names.indices)])
    return sums
