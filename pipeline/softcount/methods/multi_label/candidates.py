"""The linear models that are blended. Each gives a score for every label, on about the scale of a probability."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Matrix
from softcount.methods.multi_label.problem import LabelledSets
from softcount.models.classification.centroids import Discriminant, Totals
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import MARGIN_NATS, Linear, Ridge
from softcount.models.rows import Rows, View

DENSE_VARIANCE = 2.0  # of a typical row's score, from dense features. More fits the labels' noise too
KEPT_PRIOR = 0.4  # of the baseline's, in reweighted ridge. Less leans harder on the terms that the corpus points to
SUREST = 1e-4  # A teacher's differences beyond this probability are not worth fitting.
NAMES_PRIOR = 0.4  # beside 1 for ridge regression. More suits labels that are keywords, and less suits abstract ones
NAME_SPREAD = 0.1  # the standard deviation given to the scores of names' vectors, which have no scale of their own
LOG_ODDS_UNIT = 8.0  # about the log-odds that one unit of a ridge regression's score is worth


@dataclass(frozen=True)
class Supervised:
    """A candidate that is fitted once, on the labelled rows."""

    name: str
    view: View
    fit: Callable[[LabelledSets], Linear]
    prior: float = 1.0  # its share of the blend before any held-out row is seen


@dataclass(frozen=True)
class SelfTrained:
    """A candidate that is fitted in every round, from `Totals` with a column for each label and a last for all rows."""

    name: str
    view: View
    counted: View  # the part of the view whose totals it needs
    fit: Callable[[Totals, LabelledSets], Linear]
    prior: float


def ridge(name: str, view: View, prior: KernelRidge | None) -> Supervised:
    """Ridge regression on whether a row has each label. Terms have a `prior`, and dense features have none."""

    def fit(labelled: LabelledSets) -> Linear:
        return _regression(prior, view.of(labelled.rows), labelled.present, labelled.weights)

    return Supervised(name, view, fit)


def ridge_on_log_odds(view: View, prior: KernelRidge) -> Supervised:
    """For a teacher's probabilities, whose log-odds also show which labels a row nearly has (Ba and Caruana 2014)."""

    def fit(taught: LabelledSets) -> Linear:
        probabilities = np.clip(taught.present, SUREST, 1 - SUREST)
        log_odds = np.log(probabilities / (1 - probabilities))
        wanted = (log_odds - np.median(log_odds)) / LOG_ODDS_UNIT
        return _regression(replace(prior, names=None), view.of(taught.rows), wanted, taught.weights)

    return Supervised("ridge on the teacher's log-odds", view, fit)


def names_as_terms(view: View, prior: KernelRidge) -> Supervised:
    """How much of each label's name a row has, in its words or their spelling."""
    assert prior.names is not None
    weights = prior.covariance_times(prior.names.T.toarray())
    weights /= np.sqrt(np.einsum("ii->i", prior.names @ weights)) + np.float32(1e-9)
    model = Linear(weights, np.zeros(weights.shape[1]))
    return Supervised("names", view, lambda labelled: model, prior=NAMES_PRIOR)


def names_as_vectors(name: str, view: View, names: Floats, points: Floats) -> Supervised:
    """How near a row is to each label's name. `points` are typical rows."""
    slopes = (names - names.mean(axis=0)).T * names.any(axis=1)  # A name that is a code has no vector.
    slopes = slopes * (NAME_SPREAD / ((points @ slopes).std() + 1e-9))
    model = Linear(slopes, -points.mean(axis=0) @ slopes)
    return Supervised(name, view, lambda labelled: model, prior=NAMES_PRIOR)


def reweighted_ridge(name: str, view: View, prior: KernelRidge, labelled: Rows) -> SelfTrained:
    """The labelled rows set the weights, and the corpus says which terms may have large ones for each label.

    Those are the terms that a label's rows have in excess. Naive Bayes on the same totals did no better than the labels
    alone: it gives a label to the whole topic that surrounds it.
    """
    # No other term's own variance has any effect, so the passes need count only these.
    named = np.zeros(0, np.int32) if prior.names is None else prior.names.indices
    counted = replace(view, columns=np.union1d(view.of(labelled).indices, named))
    factors = tuple(factor * np.float32(np.sqrt(KEPT_PRIOR)) for factor in prior.factors)

    def fit(totals: Totals, labelled: LabelledSets) -> Linear:
        within, overall = totals.sums[:, :-1], totals.sums[:, -1:]
        excess = np.maximum(within - overall * (within.sum(axis=0) / (overall.sum() + np.float32(1e-9))), 0)
        variances = excess * excess / (overall + 1)
        # They are scaled so that the score of a typical row with the label has a prior variance of 1.
        present, squares = labelled.present, counted.of(labelled.rows).power(2)
        typical = np.einsum("ij,ij->j", present, squares @ variances) / np.maximum(present.sum(axis=0), 1)
        variances /= typical + np.float32(1e-3) * variances.max(axis=0) + np.float32(1e-12)
        of_all_terms = np.repeat(np.float32(KEPT_PRIOR) * prior.variances[:, None], present.shape[1], axis=1)
        of_all_terms[counted.columns] += variances
        reweighted = KernelRidge(of_all_terms, factors, prior.names)
        return _regression(reweighted, view.of(labelled.rows), present, labelled.weights)

    return SelfTrained(name, view, counted, fit, prior=1.0)


def discriminant(name: str, view: View, points: Floats, shrinkage: float) -> SelfTrained:
    """Ridge regression on the corpus's soft labels, for dense features. `points` are typical rows."""
    learner = Discriminant.of(points, shrinkage)

    def fit(totals: Totals, labelled: LabelledSets) -> Linear:
        sums, rows = totals.sums[:, :-1], totals.rows[:-1]
        slopes = learner.precision @ (sums - np.outer(totals.sums[:, -1] / totals.rows[-1], rows)) / totals.rows[-1]
        return Linear(slopes, -learner.centre @ slopes)

    return SelfTrained(name, view, view, fit, prior=0.3)


def _regression(prior: KernelRidge | None, matrix: Matrix, wanted: Floats, weights: Floats) -> Linear:
    means, labels = weights @ wanted / weights.sum(), wanted.shape[1]
    if prior:
        model = prior.regress(matrix, wanted - means, weights, np.eye(labels))
        return Linear(model.weights, model.bias + means)
    # `Ridge` takes the sum of a row's targets for its weight, so a last column makes that sum up.
    targets = weights[:, None] * np.column_stack([wanted, 1 - wanted.sum(axis=1)])
    model = Ridge(DENSE_VARIANCE / (matrix.var(axis=0).sum() + 1e-12)).fit(matrix, targets)
    return Linear(model.weights[:, :labels] / MARGIN_NATS, model.bias[:labels] / MARGIN_NATS)
