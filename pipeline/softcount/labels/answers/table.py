"""The table of answers, once it is known which row each is about, who gave it, and whether a later one replaces it.

What an answer says is left to `classes.py`, `label_sets.py` and `tags/majority.py`, which combine those that stand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import ROW, only_where, with_column
from softcount.corpus.columns.provenance import ID, SOURCE
from softcount.corpus.columns.spellings import ORIGIN
from softcount.labels.answers.edits import with_whole_texts
from softcount.labels.answers.matching import Subjects, codes, firsts, joint, lasts, same_rows
from softcount.labels.chosen import CHOSEN, Reason

UNNAMED = -1  # the source of an answer that names none


@dataclass(frozen=True)
class Content:
    """What the answers say, as far as it takes to tell a correction."""

    said: Ints  # (answers,): a number that equal answers share
    empty: Bools  # whether it is a list of nothing, which a tool also writes for a row that was never opened
    question: Ints  # a number that answers about the same few labels share, and -1 for an answer about the whole row


@dataclass(frozen=True)
class Answers:
    """The answers that no later one has replaced, in the order in which they were given."""

    table: pa.Table
    rows: Ints  # (answers,): the place in `merged` of the row that each is about
    sources: Ints  # (answers,): a place in `names`, or UNNAMED
    names: tuple[str, ...]
    content: Content
    merged: pa.Table  # a row for each row that was answered, with the cells of its last answer but its whole text
    given: int  # answers, with those that no longer stand
    replaced: int = 0  # by a later answer
    changed: int = 0  # of those, by one that says something else
    clashes: int = 0  # ids that were given to unrelated texts

    @cached_property
    def settled(self) -> Bools:
        """(answers,): whether it has the last word, as the user's own answer does after those of named sources."""
        return np.asarray((self.sources == UNNAMED) & (lasts(self.rows) == np.arange(len(self.rows))))

    @property
    def counted(self) -> Bools:
        """(answers,): whether it has a say in its row."""
        return np.asarray(self.settled | ~np.isin(self.rows, self.rows[self.settled]))

    @property
    def are_shared(self) -> bool:
        """Whether several sources have answered some row."""
        return len(np.unique(joint(self.rows, self.sources))) > len(self.merged) if self.names else False

    def notes(self) -> list[str]:
        notes = []
        if self.replaced:
            advice = "" if self.names else " If they are no corrections, name who gave each in a `source` column."
            notes.append(
                f"Later answers replaced {self.replaced:,} earlier {'one' if self.replaced == 1 else 'ones'}, of which "
                f"{self.changed:,} said something else.{advice if self.changed else ''}"
            )
        if self.clashes:
            notes.append(
                f"{self.clashes:,} of the labelled rows' ids are each given to different texts, which were kept as "
                "different rows."
            )
        return notes


@dataclass(frozen=True)
class Combined:
    rows: pa.Table  # with what their answers come to by majority, or null if they come to nothing
    answers: Answers


def answers_in(table: pa.Table, subjects: Subjects, content: Content, carried: Sequence[str] = ()) -> Answers:
    """`table` is from `as_answers`, and has an answer in each row.

    A row keeps the first value that any of its answers has in each of the `carried` columns.
    """
    ids, named, files = (table[role].combine_chunks() for role in (ID, SOURCE, ORIGIN))
    places = np.arange(len(table))
    found = same_rows(table, subjects)
    rows, file = found.rows, np.asarray(files.indices, np.int64)
    if named.null_count == len(named) and (rows == places).all():
        return Answers(
            table, places, np.full(len(table), UNNAMED), (), content, table, len(table), clashes=found.clashes
        )
    sources, names = codes(named), tuple(pc.unique(named.drop_null()).to_pylist())

    if (superseded := _model_beside_person(table, rows)).any():
        table = with_column(table, CHOSEN, only_where(~superseded, table[CHOSEN].combine_chunks()))
    real = np.flatnonzero(~superseded & ~_never_opened(rows, file, sources, content.empty))
    rows, file, sources = rows[real], file[real], sources[real]
    said, question = content.said[real], content.question[real]
    latest = _latest(joint(rows, sources), question)
    # With no id, a text that one file repeats with the same answer is as many rows, as it is in the corpus.
    no_id = np.asarray(ids.is_null())[real]
    is_copy = (said == said[latest]) | np.broadcast_to(subjects.may_recur, len(table))[real]
    stands = (latest == np.arange(len(real))) | (no_id & (file == file[latest]) & is_copy)
    replaced, changed = int(np.sum(~stands)), int(np.sum(~stands & (said != said[latest])))

    # Each copy of a text becomes a row of its own. The rows keep the order of their first answers.
    copies = _places_in_groups(joint(rows, sources, question)[stands])
    standing, row_of = real[stands], codes(pa.array(joint(rows[stands], copies)))
    first = np.where(copies == 0, rows[stands], standing)[np.unique(row_of, return_index=True)[1]]
    order = np.argsort(first, kind="stable")
    row_of, first = np.argsort(order)[row_of], first[order]
    last = np.zeros(len(first), np.int64)
    last[row_of] = standing
    merged = with_column(table.take(last), ROW, table[ROW].take(first))
    for role in subjects.text_roles:
        merged = with_column(merged, role, with_whole_texts(table[role].combine_chunks(), found.rows).take(last))
    for role in (ID, *carried):
        earliest = _first_given(table[role].combine_chunks(), found.rows).take(first)
        merged = with_column(merged, role, pc.coalesce(table[role].combine_chunks().take(first), earliest))
    answers = Answers(
        table=table.take(standing),
        rows=row_of,
        sources=sources[stands],
        names=names,
        content=Content(said[stands], content.empty[standing], question[stands]),
        merged=merged,
        given=len(table),
        replaced=replaced,
        changed=changed,
        clashes=found.clashes,
    )
    return _with_overruled(answers)


def _with_overruled(answers: Answers) -> Answers:
    """Count the answers that the user's own later one contradicts among those that were replaced."""
    last, said, question = lasts(answers.rows), answers.content.said, answers.content.question
    overruled = int(np.sum(answers.settled[last] & (said != said[last]) & (question == question[last])))
    return replace(answers, replaced=answers.replaced + overruled, changed=answers.changed + overruled)


def _latest(groups: Ints, question: Ints) -> Ints:
    """For each answer, the last of its group that answers its question, as one about the whole row does too."""
    whole = np.full(groups.max(initial=0) + 1, -1)
    whole[groups[question < 0]] = np.flatnonzero(question < 0)
    return np.asarray(np.maximum(lasts(joint(groups, question)), whole[groups]))


def _places_in_groups(groups: Ints) -> Ints:
    order = np.argsort(groups, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - firsts(groups[order])
    return places


def _first_given(values: pa.Array, rows: Ints) -> pa.Array:
    """For each answer, the first value that is not null among those about its row."""
    given, first = np.flatnonzero(values.is_valid())[::-1], np.full(len(rows), -1)
    first[rows[given]] = given
    return values.take(pa.array(first[rows], mask=first[rows] < 0))


def _model_beside_person(table: pa.Table, rows: Ints) -> Bools:
    """A language model's answers about rows that have another. As votes, they could settle a check row's label."""
    if CHOSEN not in table.column_names:
        return np.zeros(len(rows), bool)
    by_model = np.asarray(pc.fill_null(pc.starts_with(table[CHOSEN], Reason.MODEL.value), False))
    return np.asarray(by_model & np.isin(rows, rows[~by_model]))


def _never_opened(rows: Ints, file: Ints, sources: Ints, empty: Bools) -> Bools:
    """The empty lists in one annotator's file for rows that another has annotated.

    From the same source, an empty list is a correction, unless its file lists every row and would erase most answers.
    """
    filled = np.full(len(rows), -1)
    filled[rows[~empty][::-1]] = np.flatnonzero(~empty)[::-1]
    other = filled[rows]  # the first answer about the same row that is not empty
    contested = (other >= 0) & (file[other] != file)
    erased, shared = (np.bincount(file, flags) for flags in (contested & empty, contested))
    lists_all = np.bincount(file) >= len(np.unique(rows))
    is_annotators = (lists_all & (2 * erased > shared))[file] | ((sources != UNNAMED) & (sources != sources[other]))
    return np.asarray(empty & contested & is_annotators)
