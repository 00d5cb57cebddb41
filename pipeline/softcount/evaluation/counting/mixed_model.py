"""A logistic mixed model of how far a classifier's log-odds are out, for each class in each group of rows.

    log-odds of the truth = the classifier's + intercept[class] + slope * covariate[group, class] + effect[group, class]

Each class is taken against the rest, so rows may have several. The effects are random, which is how a group with few
labelled rows borrows strength from the others (Fay and Herriot 1979; Jiang and Lahiri 2001). The posterior is
Laplace's approximation.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from softcount.arrays import Floats, Ints

INTERCEPT_VARIANCE = 4.0  # of the prior: a class's odds may well be out by a factor of seven
TAIL_DEGREES = 4  # The effects follow Student's t, so that a group that differs sharply is not pulled to the others.
MOST_STEPS, SMALL_STEP = 50, 2e-3  # of Newton's method, in log-odds


@dataclass(frozen=True)
class Observations:
    log_odds: Floats  # (rows, classes)
    truth: Floats  # (rows, classes), 0 or 1
    weights: Floats  # (rows, classes), in rows' worth of evidence
    groups: Ints  # (rows,)
    group_count: int

    def gradient_and_curvature(self, shifts: Floats) -> tuple[Floats, Floats]:
        """Of the log-likelihood in the (groups, classes) shifts of the log-odds."""
        chances, members = expit(self.log_odds + shifts[self.groups]), membership(self.groups, self.group_count)
        return members @ (self.weights * (self.truth - chances)), members @ (self.weights * chances * (1 - chances))

    def log_likelihood(self, shifts: Floats) -> float:
        return float(np.sum(self.weights * log_expit((2 * self.truth - 1) * (self.log_odds + shifts[self.groups]))))


@dataclass(frozen=True)
class Normal:
    mean: float
    variance: float


@dataclass(frozen=True)
class Posterior:
    shifts: Floats  # (groups, classes): the sum of the three terms
    variances: Floats  # (groups, classes) of the shifts
    slope_errors: Floats  # (groups, classes): how far each shift moves if the slope is out by its standard error
    borrowed: Floats  # (groups, classes): the weight of the other groups in each shift, from 0 to 1
    intercepts: Floats  # (classes,)
    slope: float
    log_evidence: float


def fit(
    seen: Observations, covariates: Floats, slope_prior: Normal, spread: float, start: Floats | None = None
) -> Posterior:
    """`spread` is the scale of the effects. `start` is a guess at the shifts."""
    classes = covariates.shape[1]
    prior_precision = np.append(np.full(classes, 1 / INTERCEPT_VARIANCE), 1 / slope_prior.variance)
    prior_mean = np.append(np.zeros(classes), slope_prior.mean)
    shifts = np.zeros(covariates.shape) if start is None else start
    effect_variances = np.full(covariates.shape, spread**2)
    for _ in range(MOST_STEPS):
        gradient, curvature = seen.gradient_and_curvature(shifts)
        borrowed = 1 / (1 + curvature * effect_variances)
        weights, pulls = borrowed * curvature, borrowed * (curvature * shifts + gradient)

        # The effects are eliminated, which leaves weighted least squares for the intercepts and the slope.
        precision = np.diag(np.append(weights.sum(axis=0), np.sum(weights * covariates**2)) + prior_precision)
        precision[-1, :-1] = precision[:-1, -1] = np.sum(weights * covariates, axis=0)
        totals = np.append(pulls.sum(axis=0), np.sum(pulls * covariates))
        fixed = np.linalg.solve(precision, totals + prior_precision * prior_mean)
        expected = fixed[:-1] + fixed[-1] * covariates
        effects = effect_variances * (pulls - weights * expected)

        step = expected + effects - shifts
        shifts = shifts + step.clip(-1, 1)  # A full step can overshoot where a class is rare.
        if np.abs(step).max() < SMALL_STEP:
            break
        # A t is a normal whose variance is unknown. This is the EM step for that variance.
        effect_variances = (TAIL_DEGREES * spread**2 + effects**2 + borrowed * effect_variances) / (TAIL_DEGREES + 1)

    covariance = np.linalg.inv(precision)
    with_slope = covariance[-1, :-1] + covariance[-1, -1] * covariates
    fixed_variances = np.diag(covariance)[:-1] + covariates * (covariance[-1, :-1] + with_slope)
    widening = effect_variances / spread**2
    penalty = np.sum(effects**2 / effect_variances - np.log(borrowed))
    penalty += TAIL_DEGREES * np.sum(np.log(widening) + 1 / widening - 1)
    penalty += prior_precision @ (fixed - prior_mean) ** 2 + np.linalg.slogdet(precision)[1]
    # Out in its tail a t is flatter than EM's normal, and so holds an effect less firmly (Louis 1982).
    firmness = np.maximum(1 - 2 * effects**2 / effect_variances / (TAIL_DEGREES + 1), 0) / effect_variances
    return Posterior(
        shifts=shifts,
        variances=1 / (firmness + curvature) + borrowed**2 * fixed_variances,
        slope_errors=borrowed * with_slope / np.sqrt(covariance[-1, -1]),
        borrowed=borrowed,
        intercepts=fixed[:-1],
        slope=float(fixed[-1]),
        log_evidence=seen.log_likelihood(shifts) - float(penalty) / 2,
    )


def effective_weights(weights: Floats, probabilities: Floats, groups: Ints) -> Floats:
    """(rows, classes): survey weights, scaled to each group's effective sample size (Pfeffermann et al. 1998)."""
    variances, members = probabilities * (1 - probabilities), membership(groups, int(groups.max()) + 1, weights)
    sums, squares = members @ variances, members @ (weights[:, None] * variances)
    return np.asarray(weights[:, None] * sums[groups] / squares[groups])


def membership(groups: Ints, group_count: int, weights: Floats | float = 1.0) -> sparse.csc_array:
    """(groups, rows): the matrix that sums rows by group."""
    size = len(groups)
    return sparse.csc_array((weights * np.ones(size), groups, np.arange(size + 1)), (group_count, size))
