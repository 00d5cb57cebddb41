"""Answers that name a class, and the class that most of a row's sources give it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import Columns, only_where, with_column
from softcount.corpus.columns.provenance import DENIED
from softcount.labels.answers.exports import as_answers
from softcount.labels.answers.matching import Subjects, codes, joint, lasts
from softcount.labels.answers.table import Answers, Combined, Content, answers_in

NEGATION = "not {}"  # the other class, where all the answers accept or reject one label


def asks_one_label(table: pa.Table) -> bool:
    """Whether every answer accepts or rejects the same label, and some reject it."""
    denied = pc.list_flatten(table[DENIED]).combine_chunks()
    return bool(len(denied)) and len(pc.unique(pa.chunked_array([denied, *table["label"].chunks]).drop_null())) == 1


def combined_classes(
    table: pa.Table, inputs: Columns, yes_or_no: bool, carried: Sequence[str], corpus_rows: int
) -> Combined:
    """A row gets the class with the most votes, less any rejections. Of classes that tie, it gets the latest.

    Answers that are numbered below `corpus_rows` are the corpus's own labels.
    """
    table = as_answers(table)
    table = with_column(table, DENIED, _of_one_label(table))
    rejected = _rejected(table)
    if yes_or_no:
        negations = [name and NEGATION.format(name) for name in rejected.to_pylist()]
        labels = pc.coalesce(table["label"], pa.array(negations, pa.large_string()))
        table, rejected = with_column(table, "label", labels), _nothing(table)
    about = pc.coalesce(table["label"].combine_chunks(), rejected)
    table, about = table.filter(about.is_valid()), about.drop_null()
    names, against = codes(about), np.asarray(table["label"].is_null())
    is_yes_or_no = np.asarray(table[DENIED].is_valid()) & (not yes_or_no)
    content = Content(2 * names + against, np.zeros(len(table), bool), np.where(is_yes_or_no, names, -1))
    answers = answers_in(table, Subjects.of(table, inputs, corpus_rows), content, carried)
    if len(answers.table) == len(answers.merged):
        return Combined(answers.merged, answers)

    about = pc.coalesce(answers.table["label"].combine_chunks(), _rejected(answers.table))
    against = np.asarray(answers.table["label"].is_null())
    cells = joint(answers.rows, codes(about))
    # To reject one label settles nothing about the others.
    counted = ~np.isin(answers.rows, answers.rows[answers.settled & ~against]) | answers.settled
    counted &= _is_last_word(answers, cells) & (_weights(answers.table) > 0)
    support = np.bincount(cells, counted * np.where(against, -1, 1))[cells]
    ranked = np.lexsort((lasts(cells), support, answers.rows))
    best = np.zeros(len(answers.merged), np.int64)
    best[answers.rows[ranked]] = ranked
    unanswered = (support[best] <= 0) & (np.asarray(_weights(answers.table)[best] > 0) | against[best])
    rows = with_column(answers.merged, "label", about.take(pa.array(best, mask=unanswered)))
    if "weight" in rows.column_names:
        rows = with_column(rows, "weight", answers.table["weight"].take(best))
    return Combined(rows, answers)


def _is_last_word(answers: Answers, cells: np.ndarray) -> Bools:
    """A source that names a class and later rejects it has taken it back."""
    return np.asarray(lasts(joint(cells, answers.sources)) == np.arange(len(cells)))


def _weights(table: pa.Table) -> np.ndarray:
    return np.asarray(table["weight"]) if "weight" in table.column_names else np.ones(len(table))


def _of_one_label(table: pa.Table) -> pa.Array:
    """`DENIED`, for the answers that accept or reject a single label. Null for the others."""
    lists = table[DENIED].combine_chunks()
    asked = np.asarray(pc.fill_null(pc.list_value_length(lists), 0)) + np.asarray(table["label"].is_valid())
    return only_where(asked == 1, lists)


def _rejected(table: pa.Table) -> pa.Array:
    lists = table[DENIED].combine_chunks()
    lengths = np.asarray(pc.fill_null(pc.list_value_length(lists), 0))
    return lists.flatten().take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))


def _nothing(table: pa.Table) -> pa.Array:
    return pa.nulls(len(table), pa.large_string())
