"""Which rows of a corpus may be given out for labelling, and a random pool of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.corpus.columns.column import ROW, Columns
from softcount.labels.chosen import CHOSEN
from softcount.labels.keys import BLANK, row_keys
from softcount.models.rows import Rows


@dataclass(frozen=True)
class Eligibility:
    """Tells the workers which of DATA's rows may be picked, and which are in the pool."""

    inputs: Columns
    barred: Ints  # from `barred_keys`
    share: float
    seed: tuple[int, ...]
    answer: str = "label"  # the role of the column of labels or tags
    skips_sheets: bool = False  # whether DATA's rows that say how they were chosen were added to it
    wanted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # keys that are pooled whatever their luck

    def fresh(self, table: pa.Table) -> pa.Table:
        if self.answer in table.column_names:
            table = table.filter(pc.is_null(table[self.answer]))
        if self.skips_sheets:
            table = table.filter(pc.is_null(table[CHOSEN]))
        return table.filter(~np.isin(row_keys(table, self.inputs), self.barred))

    def is_pooled(self, table: pa.Table) -> Bools:
        is_drawn = Rows(np.array(table[ROW]), {}).draws(*self.seed) < self.share
        return is_drawn | np.isin(row_keys(table, self.inputs), self.wanted) if len(self.wanted) else is_drawn

    def pool(self, table: pa.Table) -> pa.Table:
        return self.fresh(table.filter(self.is_pooled(table)))


def barred_keys(tables: Iterable[pa.Table | None], inputs: Columns) -> Ints:
    """The keys of these labelled, dev and test rows, and of a blank one."""
    return np.concatenate([[BLANK], *(row_keys(table, inputs) for table in tables if table)])
