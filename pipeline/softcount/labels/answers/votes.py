"""The table of answers as the numbers that Dawid and Skene's model takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import ROW
from softcount.features.text.vocabulary import positions
from softcount.labels.answers.label_sets import LabelVotes
from softcount.labels.answers.table import Answers
from softcount.labels.chosen import Chosen
from softcount.models.classification.dawid_skene import FEWEST_TELLING, Votes


def places_in(labelled: pa.Table, answers: Answers) -> Ints:
    """For each row that was answered, its place among the `labelled` rows, or -1 if it was left out."""
    return positions(answers.merged[ROW], labelled[ROW].combine_chunks()).astype(np.int64)


def class_votes(answers: Answers, labelled: pa.Table, classes: Sequence[str]) -> Votes:
    """On the `labelled` rows. Sources are numbered from 1, and 0 is that of the answers which name none."""
    rows = places_in(labelled, answers)[answers.rows]
    said = positions(answers.table["label"], pa.array(classes, pa.large_string())).astype(np.int64)
    valid = (rows >= 0) & (said >= 0) & (np.asarray(answers.table["weight"]) > 0)
    known = np.full(len(labelled), -1)
    known[rows[valid & answers.settled]] = said[valid & answers.settled]
    cast = valid & ~answers.settled
    votes = Votes.of(rows[cast], answers.sources[cast] + 1, said[cast], known, len(classes))
    votes = replace(votes, checked=Chosen.in_table(labelled).is_check)
    if not cast.any():
        return votes
    # Nothing says how far to trust a source that hardly overlaps with another, so where it is alone it is believed.
    others = np.bincount(rows[cast], minlength=len(labelled)) > 1
    is_tested = np.bincount(answers.sources[cast] + 1, others[rows[cast]]) >= FEWEST_TELLING
    believed = ~is_tested[answers.sources[cast] + 1] & ~others[rows[cast]] & (known[rows[cast]] < 0)
    known[rows[cast][believed]] = said[cast][believed]
    return replace(votes, known=known, checked=votes.checked & np.isin(np.arange(len(known)), rows[answers.settled]))


def label_votes(said: LabelVotes) -> tuple[Votes, Bools]:
    """Each label of each row is an item of the class no or yes. Also which (rows, labels) cells those items are.

    In place of a classifier, the witness is how common the label is.
    """
    asked, ayes = said.totals(said.counted), said.totals(said.ayes & said.counted)
    is_item, is_settled = asked > 0, said.totals(said.settling) > 0
    items = np.cumsum(is_item).reshape(is_item.shape) - 1
    voters, labels = np.nonzero(said.asked & ~said.settling & is_item[said.rows])
    known = np.where(is_settled | (said.totals(said.fired) == asked), ayes > 0, -1)[is_item]
    votes = Votes.of(
        items[said.rows[voters], labels], said.sources[voters] + 1, 1 * said.ayes[voters, labels], known, 2
    )
    rates = (ayes.sum(axis=0) + 0.5) / (asked.sum(axis=0) + 1)
    log_odds = np.log(rates / (1 - rates))[np.nonzero(is_item)[1]]
    return replace(votes, opinions=np.outer(log_odds - log_odds.mean(), [-0.5, 0.5]), may_be_rules=False), is_item
