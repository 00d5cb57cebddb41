"""The confidence above which predictions have a wanted precision, judged from held-out rows.

The share of held-out rows that are right above a threshold flatters it, since the threshold is chosen for that share.
So it is a lower confidence bound (Clopper and Pearson 1934) that must reach the precision.
"""

from dataclasses import dataclass
from math import ceil, log

import numpy as np
import scipy  # It loads a subpackage when that is first used, which only a job with a threshold does.

from softcount.arrays import Bools, Floats

CERTAINTY = 0.9  # of the one-sided bound. More keeps the promise more often, and accepts fewer rows
GROWTHS = 1.1 ** np.arange(1, 50)  # the multiples of the held-out rows that are tried, to say how many would do
TELLING_SHARE = 0.1  # of the held-out rows. That fewer are all right says little of what more rows would show


@dataclass(frozen=True)
class PrecisionCurve:
    """For each threshold, from the highest to the lowest, the held-out rows that it accepts."""

    thresholds: Floats
    coverage: Floats  # their share of all the rows
    precision: Floats
    rows: Floats  # how many equal rows would tell as much as these weighted ones (Kish's effective size)
    ceiling: Floats  # the share of accepted rows that are like the held-out ones. The rest count as wrong
    size: int  # of the held-out rows

    @staticmethod
    def of(confidence: Floats, right: Bools, weights: Floats, offered: Bools) -> "PrecisionCurve":
        """Only the `offered` rows can be accepted. The others have no class for a prediction."""
        order = np.flatnonzero(offered & (weights > 0))
        order = order[np.argsort(-confidence[order], kind="stable")]
        ends = np.flatnonzero(np.diff(confidence[order], append=-1))  # Rows of equal confidence go together.
        total, hits, squares = (np.cumsum(one[order])[ends] for one in (weights, weights * right, weights**2))
        return PrecisionCurve(
            thresholds=confidence[order][ends],
            coverage=total / weights.sum(),
            precision=hits / total,
            rows=total**2 / squares,
            ceiling=np.ones(len(ends)),
            size=len(right),
        )

    def bounds(self, growth: float = 1.0) -> Floats:
        """The least that each precision is likely to be, or would be with `growth` times as many rows like these."""
        hits, misses = growth * self.rows * self.precision, growth * self.rows * (1 - self.precision)
        return np.asarray(self.ceiling * scipy.special.betaincinv(hits + 1e-9, misses + 1, 1 - CERTAINTY))

    def lowest_reaching(self, precision: float) -> int | None:
        """The position of the lowest threshold whose bound reaches the precision."""
        reaching = np.flatnonzero(self.bounds() >= precision)
        return int(reaching[-1]) if len(reaching) else None

    def more_rows_for(self, precision: float) -> int | None:
        """About how many more rows like these would support the precision. None if they suggest that none would."""
        for growth in GROWTHS:
            if np.any((self.bounds(growth) >= precision) & (self.coverage >= TELLING_SHARE)):
                return ceil(float(growth - 1) * self.size)
        return None


def fewest_rows(precision: float) -> int:
    """How many accepted rows support a precision, if every one is right."""
    return ceil(log(1 - CERTAINTY) / log(precision))
