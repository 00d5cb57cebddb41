"""Each group's shares of the classes, with intervals, from its soft counts and from check rows.

With many check rows in a group, this is the logistic regression estimator of survey statistics (Lehtonen and Veijanen
1998), or prediction-powered inference (Angelopoulos et al. 2023): unbiased however poor the classifier. With few, it
is the prediction of a mixed model, whose uncertainty about how much groups differ is in the interval.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, expit, logit

from softcount.arrays import Bools, Floats, Ints
from softcount.evaluation.counting.mixed_model import Normal, Observations, effective_weights, fit, membership
from softcount.metrics.repeats import effective_rows

TAILS = (0.025, 0.975)
SPREADS = np.geomspace(0.06, 2.0, 8)  # of the groups' effects in log-odds, over which the posterior is averaged
SPREAD_PRIOR = Normal(float(np.log(0.35)), 1.0)  # of their logarithm
SHIFT_PRIOR = Normal(1 / 3, 0.25)
"""Of the slope on `_prior_shifts`. It is 1 if a class looks alike in every group, and 0 if the groups differ only in
ways that the classifier understands. Real groups tend to differ in both ways."""
UNSEEN_MISTAKES = 2  # as in Agresti and Coull's interval
BORROWED_ROWS = 20  # what other groups' check rows count for against that doubt. Fewer widens small groups' intervals
STEADYING = 0.3  # added to the curvature of a group's check rows, so that one row of a rare class is no huge shift
LEAST_EXPLAINED = 0.1  # of a class's variance. A classifier that explains less is taken to explain this
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)  # for the mean of a rate whose log-odds are normal
TINY = 1e-9


@dataclass(frozen=True)
class GroupSums:
    rows: Floats  # (groups,)
    sums: Floats  # (groups, classes) of the rows' probabilities
    squares: Floats  # (groups, classes) of their squares

    @staticmethod
    def of(probabilities: Floats, groups: Ints, group_count: int) -> "GroupSums":
        """From (rows, classes) probabilities, and each row's group, numbered from 0."""
        return GroupSums(np.ones(len(groups)), probabilities, probabilities**2).merged(groups, group_count)

    def merged(self, groups: Ints, group_count: int, parts: Floats | float = 1.0) -> "GroupSums":
        """Add each group, or a part of it, to one of some new `groups`."""
        members = membership(groups, group_count, parts)
        return GroupSums(members @ self.rows, members @ self.sums, members @ self.squares)

    def __add__(self, other: "GroupSums") -> "GroupSums":
        return GroupSums(self.rows + other.rows, self.sums + other.sums, self.squares + other.squares)

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums / np.maximum(self.rows, TINY)[:, None]).clip(TINY, 1 - TINY)

    @property
    def unexplained(self) -> Floats:
        """(groups, classes): the part of a class's variance that its probabilities leave.

        It is also how far the log-odds of a group's mean moves when those of every row move by 1.
        """
        variances = (self.sums - self.squares) / np.maximum(self.rows, TINY)[:, None]
        return np.asarray(variances / (self.means * (1 - self.means))).clip(TINY, 1)


@dataclass(frozen=True)
class Sample:
    """Rows that were drawn at random from those that are counted, and labelled."""

    truth: Bools  # (rows, classes)
    probabilities: Floats  # (rows, classes), from models that never saw the row's label, scaled like the soft counts
    weights: Floats  # (rows,), in inverse proportion to the chance of being drawn
    groups: Ints  # (rows,), or -1 if it is not known


@dataclass(frozen=True)
class Shares:
    """All are (groups, classes)."""

    share: Floats
    low: Floats
    high: Floats
    variance: Floats  # of the error in the share
    shared_error: Floats  # the signed standard deviation of that part of the error which has one cause in all groups


def estimate_shares(
    counts: GroupSums,
    sample: Sample,
    exclusive: bool = True,
    known: GroupSums | None = None,
    leverage: Floats | None = None,
) -> Shares:
    """`exclusive` says that each row has exactly one class.

    The rows that have labels may be left out of `counts` and given as `known`, with probabilities of 0 and 1.
    `leverage` is from `group_leverage`, if the classifier learned from the sample.
    """
    rate, variance, shared_error = _rates(counts, sample, exclusive, leverage)
    variance = np.maximum(variance + _unseen_variance(sample, exclusive), _least_variance(rate, sample))
    rest = counts.rows[:, None]
    known_rows, known_sums = (known.rows[:, None], known.sums) if known else (0, 0)
    rows = rest + known_rows

    # The group's own rows scatter about its rate, as far as their probabilities leave room.
    scatter = counts.unexplained * np.maximum(rate * (1 - rate) - variance, 0) / np.maximum(rest, 1)
    variance = np.maximum(variance + scatter, TINY**2)
    size = np.maximum(rate * (1 - rate) / variance - 1, 0.01)
    low, high = (betaincinv(size * rate, size * (1 - rate), tail) for tail in TAILS)
    return Shares(
        share=(known_sums + rest * rate) / rows,
        low=np.maximum((known_sums + rest * np.minimum(low, rate) - 0.5) / rows, 0),  # Counts are whole numbers.
        high=np.minimum((known_sums + rest * np.maximum(high, rate) + 0.5) / rows, 1),
        variance=variance * (rest / rows) ** 2,
        shared_error=shared_error * rest / rows,
    )


def _rates(
    counts: GroupSums, sample: Sample, exclusive: bool, leverage: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The chance that a row of each group has each class: its posterior mean, variance and shared error."""
    if exclusive and sample.truth.shape[1] == 2:  # The second class is no further evidence.
        first = GroupSums(counts.rows, counts.sums[:, :1], counts.squares[:, :1])
        sample = replace(sample, truth=sample.truth[:, :1], probabilities=sample.probabilities[:, :1])
        rate, variance, error = _rates(first, sample, False, leverage)
        return np.hstack([rate, 1 - rate]), np.hstack([variance, variance]), np.hstack([error, -error])

    groups = len(counts.rows)
    seen = _observations(sample, groups)
    absorbed = np.zeros((seen.group_count, sample.truth.shape[1]))
    if leverage is not None:
        gradient, curvature = seen.gradient_and_curvature(absorbed)
        absorbed[:groups] = (leverage / (1 - leverage))[:, None] * (gradient / (curvature + STEADYING))[:groups]
        seen = replace(seen, log_odds=seen.log_odds - absorbed[seen.groups])
    unexplained = counts.unexplained
    log_odds = logit(counts.means) - unexplained * absorbed[:groups]
    covariates = np.pad(_prior_shifts(counts, expit(log_odds)), [(0, seen.group_count - groups), (0, 0)])

    log_weights, moments, shifts = [], [], None
    for spread in SPREADS:
        posterior = fit(seen, covariates, SHIFT_PRIOR, spread, shifts)
        shifts = posterior.shifts
        log_weights.append(
            posterior.log_evidence - (np.log(spread) - SPREAD_PRIOR.mean) ** 2 / 2 / SPREAD_PRIOR.variance
        )
        centre = log_odds + unexplained * shifts[:groups]
        deviation = unexplained * np.sqrt(posterior.variances[:groups])
        rates = expit(centre[..., None] + deviation[..., None] * NODES)
        mean, square = (np.average(values, -1, NODE_WEIGHTS) for values in (rates, rates**2))
        shared_error = (mean - square) * unexplained * posterior.slope_errors[:groups]
        moments.append((mean, square, shared_error, posterior.borrowed[:groups]))
    mean, square, shared_error, borrowed = np.average(moments, 0, np.exp(np.array(log_weights) - max(log_weights)))
    rate = _summing_to_one(mean, borrowed) if exclusive else mean
    return rate.clip(TINY, 1 - TINY), square - mean**2, shared_error


def _unseen_variance(sample: Sample, exclusive: bool) -> float:
    """A few check rows that are all right do not prove that a sure classifier is. So allow for some mistakes more."""
    of_a_class = UNSEEN_MISTAKES * (2 / sample.truth.shape[1] if exclusive else 1)  # A mistake involves two classes.
    return of_a_class / effective_rows(sample.weights) ** 2


def _least_variance(rate: Floats, sample: Sample) -> Floats:
    """(groups, classes): the same doubt for one group, in which a classifier that is sure elsewhere may fail."""
    own = np.bincount(sample.groups[sample.groups >= 0], minlength=len(rate)) if len(rate) > 1 else [len(sample.groups)]
    return np.asarray(4 * rate * (1 - rate) * UNSEEN_MISTAKES / np.add(own, BORROWED_ROWS)[:, None] ** 2)


def _summing_to_one(rates: Floats, borrowed: Floats) -> Floats:
    """A group's rates give way as far as they are `borrowed`, and not as far as its own check rows have shown them."""
    for _ in range(3):  # steps of Newton's method
        excess = (rates.sum(axis=1) - 1) / np.maximum(np.sum(borrowed * rates, axis=1), TINY)
        rates = rates * np.exp(-borrowed * excess[:, None].clip(-1, 1))
    return np.asarray(rates / rates.sum(axis=1, keepdims=True))


def _observations(sample: Sample, groups: int) -> Observations:
    """A row whose group is not known gets one of its own, after the real ones, unless there is only one to be in."""
    lost = sample.groups < 0
    places = np.zeros(len(lost), int) if groups == 1 else np.where(lost, groups + np.cumsum(lost) - 1, sample.groups)
    chances = sample.probabilities.clip(TINY, 1 - TINY)
    weights = effective_weights(sample.weights, chances, places)
    return Observations(logit(chances), sample.truth.astype(float), weights, places, max(groups, int(places.max()) + 1))


def _prior_shifts(counts: GroupSums, means: Floats) -> Floats:
    """(groups, classes): the shift in log-odds that would suit each group if only its mix of classes were its own.

    A classifier pulls every group towards the mix that it learned from, and the more so the less it explains. This is
    the adjustment of Saerens et al. (2002), to the first order.
    """
    rows = max(counts.rows.sum(), 1)
    overall = (counts.rows @ means / rows).clip(TINY, 1 - TINY)
    variance = np.maximum(counts.squares.sum(axis=0) / rows - (counts.sums.sum(axis=0) / rows) ** 2, TINY)
    between = np.maximum(counts.rows @ (means - overall) ** 2 - len(means) * variance, 0) * counts.rows[:, None] / rows
    steady = overall + between / (between + variance) * (means - overall)  # A small group's mean is mostly chance.
    explained = np.maximum(variance / (overall * (1 - overall)), LEAST_EXPLAINED)
    return np.asarray((logit(steady) - logit(overall)) / explained)
