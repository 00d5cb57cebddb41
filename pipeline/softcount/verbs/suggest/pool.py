"""A random part of the corpus, from which rows are picked."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools
from softcount.corpus.columns.column import Columns
from softcount.corpus.sample import random_share
from softcount.engine.shards import Shards
from softcount.features.encoder import Encoder
from softcount.labels.groups import identities
from softcount.models.rows import Rows

POOL_ROWS = 10_000
DIMENSIONS = 100  # of the space in which its rows are compared, if they have no dense features


@dataclass(frozen=True)
class Pool:
    table: pa.Table
    rows: Rows  # the same, encoded

    @staticmethod
    def of(tables: Shards[pa.Table], unlabelled: int, encoder: Encoder, seed: int) -> "Pool":
        """Rows that have a label are passed over. `unlabelled` is the number of the others."""
        parts = tables.gather("pool", _drawn, POOL_ROWS / max(unlabelled, 1), seed, encoder)
        return Pool(pa.concat_tables([part.table for part in parts]), Rows.joined([part.rows for part in parts]))

    def is_fresh(self, labelled: pa.Table, inputs: Columns) -> Bools:
        """Which rows repeat neither a labelled row nor an earlier one of the pool."""
        both = pa.concat_arrays([identities(table, inputs) for table in (labelled, self.table)])
        first = np.unique(pc.dictionary_encode(both).indices, return_index=True)[1]
        return np.isin(np.arange(len(labelled), len(both)), first)


def _drawn(table: pa.Table, share: float, seed: int, encoder: Encoder) -> Pool:
    table = table.filter(pc.is_null(table["label"])) if "label" in table.column_names else table
    table = random_share(table, share, seed)
    return Pool(table, encoder.encode(table))
