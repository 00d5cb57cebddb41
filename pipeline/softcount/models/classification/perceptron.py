"""The averaged multiclass perceptron (Freund and Schapire 1999; Collins 2002)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Ints, Matrix
from softcount.models.classification.linear import MARGIN_NATS, Linear
from softcount.models.kernel import kernel


@dataclass(frozen=True)
class Perceptron:
    """A row with soft labels counts as its best class, with that class's weight. There is no bias."""

    epochs: int = 10
    seed: int = 0

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        rows, random = sparse.csr_array(matrix, dtype=np.float32), np.random.default_rng(self.seed)
        order = np.concatenate([random.permutation(len(targets)) for _ in range(self.epochs)])
        weights = np.zeros((rows.shape[1], targets.shape[1]))
        _train(rows.data, rows.indices, rows.indptr, targets.argmax(axis=1), targets.max(axis=1), order, weights)
        squared_length = np.square(rows.data, dtype=np.float64).sum() / len(targets)  # what one update adds to a score
        return Linear(weights, np.zeros(targets.shape[1])).scaled(MARGIN_NATS / (squared_length or 1))


@kernel
def _train(values: Floats, terms: Ints, starts: Ints, labels: Ints, sizes: Floats, order: Ints, mean: Floats) -> None:
    """An update enters the mean by the share of the steps that it lasts. A tie counts as a mistake."""
    weights, scores = np.zeros_like(mean), np.empty(mean.shape[1])
    for step, row in enumerate(order):
        scores[:] = 0
        for at in range(starts[row], starts[row + 1]):
            for label in range(len(scores)):
                scores[label] += values[at] * weights[terms[at], label]
        right, rival = labels[row], -1
        for label in range(len(scores)):
            if label != right and (rival < 0 or scores[label] > scores[rival]):
                rival = label
        if scores[rival] >= scores[right]:
            for at in range(starts[row], starts[row + 1]):
                update = sizes[row] * values[at]
                weights[terms[at], right] += update
                weights[terms[at], rival] -= update
                mean[terms[at], right] += update * (1 - step / len(order))
                mean[terms[at], rival] -= update * (1 - step / len(order))
