"""From a row's features to the probability of each label."""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.probability import sigmoid
from softcount.models.rows import Rows

BLOCK_CELLS = 1 << 20  # rows times labels that are scored at once. More takes memory, and falls out of the cache


@dataclass(frozen=True)
class RivalCalibration:
    """A label's log-odds are `own * its score + rival * the best score of the row's other labels + bias`.

    Where rows seldom have several labels, `rival` is negative: a label is likelier when no other fits.
    """

    own: float = 1.0
    rival: float = 0.0
    bias: float = 0.0

    def log_odds(self, scores: Floats) -> Floats:
        return np.asarray(self.own * scores + self.rival * rivals(scores) + self.bias)


@dataclass(frozen=True)
class LabelScorer:
    """The sum of a linear model on each view, calibrated."""

    parts: tuple[ViewScorer, ...]
    calibration: RivalCalibration

    @property
    def names(self) -> tuple[str, ...]:
        """The sets of features that it reads."""
        return tuple(dict.fromkeys(name for part in self.parts for name in part.names))

    def log_odds(self, rows: Rows) -> Floats:
        """(rows, labels)."""
        return self.calibration.log_odds(np.asarray(sum(part.scores(rows) for part in self.parts), np.float32))

    def probabilities(self, rows: Rows) -> Floats:
        """(rows, labels). A row's need not sum to 1."""
        return sigmoid(self.log_odds(rows))


def rivals(scores: Floats) -> Floats:
    """For each row and label, the highest score among the row's other labels."""
    if scores.shape[1] == 1:
        return np.zeros_like(scores)
    best = (np.arange(len(scores)), scores.argmax(axis=1))
    others = scores.copy()
    others[best] = -np.inf
    second = others.max(axis=1)
    others[:] = scores[best][:, None]
    others[best] = second
    return others
