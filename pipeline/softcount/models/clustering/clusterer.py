"""The protocol of a clustering model, and a classifier that gives a row the class mix of its cluster."""

from dataclasses import dataclass
from typing import Protocol

from softcount.arrays import Floats, Ints, Matrix


class ClusterAssigner(Protocol):
    def assign(self, matrix: Matrix, /) -> Ints:
        """Each row's cluster."""


@dataclass(frozen=True)
class LabelledClusters:
    clusterer: ClusterAssigner
    log_shares: Floats  # (clusters, classes)

    def scores(self, matrix: Matrix) -> Floats:
        return self.log_shares[self.clusterer.assign(matrix)]
