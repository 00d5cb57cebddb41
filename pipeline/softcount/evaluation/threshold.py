"""The lowest confidence above which predictions have a wanted precision, judged from held-out rows.

Each threshold is tested by a binomial bound (Clopper and Pearson 1934). But of many thresholds some would pass by
luck, so the tests are made stricter, until the chance that any passes wrongly is the risk that was allowed. This is
Learn then Test (Angelopoulos et al. 2021), with the step-down procedure of Westfall and Young (1993).

Testing in a fixed order would be valid too, but it stops at the first unlucky errors, and so accepts fewer rows.
"""

from dataclasses import dataclass
from math import ceil, log

import numpy as np
import scipy  # It loads a subpackage when that is first used, which only a job with a threshold does.
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints
from softcount.metrics.repeats import effective_rows

STEPS = 100  # the most thresholds that are tried. Neighbours pass or fail together, so more would gain few rows
DRAWS, DRAWS_AT_ONCE = 4000, 100  # of a model that only just has the precision. More take longer, and waste less risk
USUAL_STRICTNESS = 4  # A test's level is about the risk over this. It serves only to say how many more rows would do.
GROWTHS = 1.1 ** np.arange(1, 50)  # the multiples of the held-out rows that are tried for that
TELLING_SHARE = 0.1  # of the held-out rows. That fewer are all right says little of what more rows would show


@dataclass(frozen=True)
class Thresholds:
    """Those that are tried, from the highest to the lowest. They depend on no row's label."""

    values: Floats  # (thresholds,)
    steps: Ints  # (rows,): the first threshold that accepts each
    weights: Floats  # (rows,)
    accepted: Floats  # (thresholds,): the weight that each accepts
    rows: Floats  # (thresholds,): how many distinct rows of equal weight would tell as much as those
    by_luck: Floats  # (thresholds, draws): the p-values of a model that has just the precision at every threshold

    @staticmethod
    def of(confidence: Floats, weights: Floats, groups: Ints, precision: float) -> "Thresholds":
        """For one row or more, each with some weight. A row shares its number in `groups` with its repeats."""
        shares = np.arange(STEPS) / STEPS
        values = np.unique(np.sort(confidence)[(shares * len(confidence)).astype(np.int64)])[::-1]
        steps = np.searchsorted(-values, -confidence)
        accepted = np.bincount(steps, weights).cumsum()
        rows = np.array([effective_rows(weights * (steps <= step), groups) for step in range(len(values))])

        by_group = sparse.csr_array((weights, (steps, np.unique(groups, return_inverse=True)[1])))
        random, shape = np.random.default_rng(0), (by_group.shape[1], DRAWS_AT_ONCE)
        hits = np.hstack([by_group @ (random.random(shape) < precision) for _ in range(DRAWS // DRAWS_AT_ONCE)])
        by_luck = np.empty((len(values), DRAWS))
        for step, totals in enumerate(hits.cumsum(axis=0)):
            distinct, places = np.unique(totals, return_inverse=True)  # Most draws tie, and a p-value is slow.
            by_luck[step] = _p_values(distinct / accepted[step], rows[step], precision)[places]
        return Thresholds(values, steps, weights, accepted, rows, by_luck)

    def tested(self, right: Bools, needed: Floats | float, risk: float) -> "PrecisionCurve":
        """With a chance of 1 - `risk`, every threshold that passes has the precision that is `needed` of it.

        Those that pass are set aside, which lets the rest be tested less strictly, until no more pass.
        """
        precision = np.bincount(self.steps, self.weights * right).cumsum() / self.accepted
        p_values, passed, level = _p_values(precision, self.rows, needed), np.zeros(len(self.values), bool), risk
        could_pass = _p_values(np.ones(len(passed)), self.rows, needed) <= risk  # The others need no allowance.
        while (left := could_pass & ~passed).any():
            level = _level(self.by_luck[left], risk)
            if not (p_values[left] <= level).any():
                break
            passed |= p_values <= level
        chosen = int(np.flatnonzero(passed)[-1]) if passed.any() else None
        return PrecisionCurve(self.values, self.accepted, precision, self.rows, level, chosen)


@dataclass(frozen=True)
class PrecisionCurve:
    """For each threshold, from the highest to the lowest, the held-out rows that it accepts."""

    thresholds: Floats
    accepted: Floats  # their weight
    precision: Floats
    rows: Floats  # how many distinct rows of equal weight would tell as much
    level: float  # at which each threshold was tested in the end
    chosen: int | None  # the position of the lowest threshold that passed

    @property
    def bounds(self) -> Floats:
        """The least that each precision is likely to be. A threshold passed if this reaches what was needed."""
        return np.asarray(scipy.special.betaincinv(*_hits_and_misses(self.precision, self.rows), self.level))

    def growth_for(self, needed: Floats | float, risk: float) -> float | None:
        """About how many times as many rows like these would pass. None if they suggest that none would."""
        telling = self.accepted >= TELLING_SHARE * self.accepted[-1]
        for growth in GROWTHS:
            if np.any(_p_values(self.precision, growth * self.rows, needed)[telling] <= risk / USUAL_STRICTNESS):
                return float(growth)
        return None


def fewest_rows(precision: float, risk: float) -> int:
    """How many accepted rows support a precision, if every one is right."""
    return ceil(log(risk) / log(precision))


def _level(by_luck: Floats, risk: float) -> float:
    """The highest level at which luck alone passes any of these thresholds in no more than `risk` of the draws.

    The draws are only a sample, so two standard errors are allowed for. Bonferroni's level needs no such allowance.
    """
    lucky_draws = max(0, int(DRAWS * risk - 2 * (DRAWS * risk * (1 - risk)) ** 0.5))
    too_high = np.partition(by_luck.min(axis=0), lucky_draws)[lucky_draws]
    return float(np.clip(too_high * (1 - 1e-6), risk / len(by_luck), risk))  # just below, since p-values tie


def _p_values(precision: Floats, rows: Floats, needed: Floats | float) -> Floats:
    """The chance of so high a precision on so many rows, if the true one is only what is needed."""
    return np.asarray(scipy.special.betainc(*_hits_and_misses(precision, rows), np.minimum(needed, 1)))


def _hits_and_misses(precision: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """The parameters of the beta distribution that gives a binomial's tail."""
    return rows * precision + 1e-9, rows * (1 - precision) + 1
