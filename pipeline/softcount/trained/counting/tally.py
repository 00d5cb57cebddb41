"""The pass of `count`. Each shard sums its rows' probabilities by group, and keeps any labelled rows apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.corpus.columns.groups import distinct_rows
from softcount.corpus.sample import cells_of
from softcount.errors import InputError
from softcount.evaluation.counting.recalibration import Recalibration
from softcount.evaluation.counting.shares import GroupSums
from softcount.labels.keys import row_keys
from softcount.models.rows import Rows, block_rows
from softcount.trained.multi_label import AnyClassifier

KEY = "key"
MOST_LINES = 1_000_000  # groups times classes. So many fit in a workbook, and take some seconds to estimate


@dataclass(frozen=True)
class GroupTally:
    """Soft counts in cells. A cell holds either a group's copies of one labelled row, or all its other rows."""

    cells: pa.Table  # the columns of the groups, and then the labelled row's `KEY` or null
    counts: GroupSums  # by cell
    found: Rows | None  # the features of the labelled rows, numbered by their keys

    def __add__(self, other: "GroupTally") -> "GroupTally":
        cells, places = distinct_rows(pa.concat_tables([self.cells, other.cells]))
        refuse_too_many(cells, self.counts.sums.shape[1])
        own, others = np.split(places, [len(self.cells)])
        counts = self.counts.merged(own, len(cells)) + other.counts.merged(others, len(cells))
        return GroupTally(cells, counts, _each_once([rows for rows in (self.found, other.found) if rows]))


@dataclass(frozen=True)
class Tallier:
    model: AnyClassifier
    roles: tuple[str, ...]  # of the columns of the groups
    keys: Ints  # of the labelled rows to look for
    recalibration: Recalibration
    further: Floats  # a probability for each label that check rows have and the model lacks

    def of_table(self, table: pa.Table) -> GroupTally:
        rows = self.model.encoder.encode(table).only(self.model.predictor.names)
        blocks = rows.blocks(block_rows(len(self.model.labels) + len(self.further)))
        return reduce(add, (self.of_block(table, block, self.model.probabilities_of(block)) for block in blocks))

    def of_block(self, table: pa.Table, block: Rows, of_model: Floats) -> GroupTally:
        """The tally of a `block` of the table's rows, given the model's probabilities for them."""
        table = cells_of(block, table)
        keys = row_keys(table, self.model.inputs) if len(self.keys) else np.zeros(len(table), np.int64)
        is_labelled, probabilities = np.isin(keys, self.keys), self.probabilities(of_model)
        cells, places = distinct_rows(table.select(self.roles).append_column(KEY, pa.array(keys, mask=~is_labelled)))
        refuse_too_many(cells, probabilities.shape[1])
        found = Rows(keys, block.matrices).take(np.flatnonzero(is_labelled)) if self.roles else None
        return GroupTally(cells, GroupSums.of(probabilities, places, len(cells)), _each_once([found] if found else []))

    def probabilities(self, of_model: Floats) -> Floats:
        return self.recalibration.applied(widened(of_model, self.further))


def widened(probabilities: Floats, further: Floats) -> Floats:
    return np.hstack([probabilities, np.tile(further, (len(probabilities), 1))]) if len(further) else probabilities


def refuse_too_many(cells: pa.Table, classes: int) -> None:
    if cells[KEY].null_count * classes > MOST_LINES:
        raise InputError(
            f"--by makes over {MOST_LINES // classes:,} groups, which is the most for {classes:,} classes. Name "
            "columns with fewer values, or cut dates into periods, as in --by date:month."
        )


def _each_once(parts: Sequence[Rows]) -> Rows | None:
    if not parts:
        return None
    rows = Rows.joined(parts)
    return rows.take(np.unique(rows.numbers, return_index=True)[1])
