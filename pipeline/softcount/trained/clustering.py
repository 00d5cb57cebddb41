"""A clustering, as it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from softcount.arrays import Bools, Ints, Matrix
from softcount.corpus.columns.column import Columns
from softcount.features.encoder import Encoder
from softcount.labels.labelled import scorable
from softcount.metrics.partitions import partition_scores
from softcount.models.clustering.clusterer import ClusterAssigner
from softcount.models.rows import Rows, View
from softcount.models.sequences import offsets_of


@dataclass(frozen=True)
class Filled:
    """The rows of a shard that have any non-zero feature."""

    which: Bools  # (all rows,)
    rows: Rows  # with one matrix, which holds all of the features

    @staticmethod
    def of(rows: Rows, view: View) -> "Filled":
        which = rows.only(view.names).filled
        return Filled(which, Rows(rows.numbers, {"": view.of(rows)}).take(which))

    @property
    def matrix(self) -> Matrix:
        return self.rows.matrices[""]

    def among_all(self, values: Any, missing: float) -> Any:
        """Expand a value for each of these rows to one for every row, with `missing` for the others."""
        spread = np.full(len(self.which), missing, values.dtype)
        spread[self.which] = values
        return spread


@dataclass(frozen=True)
class ClusterModel:
    inputs: Columns
    answers: Columns
    encoder: Encoder
    view: View
    clusterer: ClusterAssigner
    numbers: Ints  # what each of the clusterer's own clusters is called: the largest is 0
    top_words: tuple[tuple[str, ...], ...] = ()  # of each cluster that has rows
    sources = ()

    def assign(self, rows: pa.Table) -> Ints:
        """Each row's cluster, or -1 if all its features are zero."""
        filled = Filled.of(self.encoder.encode(rows), self.view)
        return np.asarray(filled.among_all(self.numbers[self.clusterer.assign(filled.matrix)], -1))

    def predict(self, rows: pa.Table) -> pa.Table:
        return cluster_table(self.assign(rows))

    def evaluate(self, rows: pa.Table) -> dict[str, Any]:
        rows = scorable(rows)
        classes = np.array(pc.dictionary_encode(rows["label"].combine_chunks()).indices)
        return {"rows": rows.num_rows, **partition_scores(classes, self.assign(rows))}

    def encode(self, table: pa.Table, matrices: Mapping[str, Matrix]) -> Matrix:
        """As features for another model: a 1 for the row's cluster."""
        clusters = self.assign(table)
        found, starts = clusters[clusters >= 0].astype(np.int32), offsets_of(clusters >= 0).astype(np.int32)
        return sparse.csr_array((np.ones(len(found), np.float32), found, starts), (len(clusters), len(self.numbers)))


def cluster_table(clusters: Ints) -> pa.Table:
    return pa.table({"cluster": pa.array(clusters, mask=clusters < 0)})
