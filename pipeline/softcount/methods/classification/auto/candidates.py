"""The linear models that `auto` blends, for whatever features there are.

Some learn from the labelled rows alone, and keep the blend from drifting towards the corpus's topics. The others
learn from the soft-labelled corpus, of which they need only the `Totals` of each class's features.

The priors decide when labels are few. Larger ones for the first kind are safer, and gain less where the corpus's
clusters are the classes. They were set on fresh draws of the benchmarks' tasks.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.methods.classification.problem import ViewLearner
from softcount.models.classification.centroids import Centroids, Discriminant, Totals
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.learner import Learner
from softcount.models.classification.linear import Linear, Logistic
from softcount.models.rows import Examples, Rows, View, is_counts

SMOOTHING_FACTOR = 2.5  # on --smoothing, since an unlabelled row weighs more than it does in EM
DAMPING, DAMPING_USES = 0.2, 5
"""Naive Bayes overcounts common terms, which say the same things. Weights fall by this power of a term's uses."""
LSA_VARIANCE = 0.5  # of a typical row's score, from the corpus's topics. More suits topics, and less suits sentiment
LSA_SHRINKAGE, DENSE_SHRINKAGE = 0.3, 0.1  # of the covariance, as a share of its mean variance
BALANCE = 0.0
"""Of the ridge regressions. The class mix gives a rare class its share already. If its few rows weighed more as well,
they would outvote a common class's rows of the same wording."""
REWEIGHTING_SMOOTHING = 0.15  # less lets a term look telling on the word of a single row
REWEIGHTING_CELLS = 100_000
"""Labelled rows times classes. With more, refitting ridge regression in every round is slow and adds little."""


@dataclass(frozen=True)
class Supervised:
    """A candidate that is fitted once, on the labelled rows. Its learner must give a `Linear`."""

    name: str
    view: View
    learner: Learner
    prior: float  # its weight before any held-out row is seen


@dataclass(frozen=True)
class SelfTrained:
    """A candidate that is fitted in every round, from the totals, the labelled rows' matrix and their targets."""

    name: str
    view: View
    fit: Callable[[Totals, Matrix, Floats], Linear]
    prior: float
    names: Matrix | None = None  # (classes, features): the classes' names, to be added to the totals


@dataclass(frozen=True)
class Candidates:
    supervised: tuple[Supervised, ...]  # the baseline first
    self_trained: tuple[SelfTrained, ...] = ()

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(self.supervised + other.supervised, self.self_trained + other.self_trained)

    @property
    def all(self) -> tuple[Supervised | SelfTrained, ...]:
        """In the order of every array that has an entry for each candidate."""
        return self.supervised + self.self_trained

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(candidate.name for candidate in self.all)

    @property
    def priors(self) -> Floats:
        priors = np.array([candidate.prior for candidate in self.all])
        return np.asarray(priors / priors.sum())


def of_baseline(baseline: ViewLearner, prior: float = 0.07) -> Candidates:
    return Candidates((Supervised("supervised", baseline.view, baseline.learner, prior),))


def of_terms(
    view: View, ridge: KernelRidge, basis: Floats, smoothing: float, sample: Rows, labelled: Examples
) -> Candidates:
    """`basis` (leading terms, dimensions) is the corpus's LSA."""
    points = view.of(sample)[:, : len(basis)] @ basis
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
    # Under this prior, terms that occur together in the corpus get like weights.
    scales = np.sqrt(np.maximum(variances, 0) * LSA_VARIANCE / (variances @ variances + 1e-30))
    with_lsa = replace(ridge, factors=(*ridge.factors, basis @ (axes * scales).astype(np.float32)), balance=BALANCE)

    discriminant = partial(_discriminant_on_lsa, basis, Discriminant.of(points, LSA_SHRINKAGE))
    self_trained = [
        SelfTrained("naive bayes", view, partial(_naive_bayes, smoothing), 0.5, ridge.names),
        SelfTrained("discriminant on lsa", view, discriminant, 0.3, ridge.names),
    ]
    if len(labelled) * labelled.classes <= REWEIGHTING_CELLS:
        self_trained.append(SelfTrained("reweighted ridge", view, partial(_reweighted_ridge, ridge), 0.1, ridge.names))
    return Candidates((Supervised("ridge with lsa", view, with_lsa, 0.1),), tuple(self_trained))


def of_others(view: View, title: str, smoothing: float, sample: Rows, baseline: ViewLearner) -> Candidates:
    """For features that are not terms. Centroids make for the corpus's clusters; a discriminant keeps to the labels."""
    points = view.of(sample)
    centroids = Centroids(points.mean(axis=0, dtype=np.float64))
    self_trained = [SelfTrained(f"centroids on {title}", view, partial(from_totals, centroids), 0.3)]
    if is_counts(points):
        self_trained.append(SelfTrained(f"naive bayes on {title}", view, partial(_naive_bayes, smoothing), 0.3))
    elif not sparse.issparse(points):
        discriminant = partial(from_totals, Discriminant.of(points, DENSE_SHRINKAGE))
        self_trained.append(SelfTrained(f"discriminant on {title}", view, discriminant, 0.3))
    supervised = () if view == baseline.view else (Supervised(f"logistic on {title}", view, Logistic(), 0.1),)
    return Candidates(supervised, tuple(self_trained))


def from_totals(learner: Centroids | Discriminant, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The `fit` of a self-trained candidate that needs nothing but the totals."""
    return learner.estimate(totals, matrix.shape[1])


def _term_probabilities(totals: Totals, smoothing: float) -> Floats:
    """(terms, classes). Smoothing is in proportion to a class's size, or rare terms would all favour small classes."""
    sizes = np.ones(len(totals.sums), np.float32) @ totals.sums + np.float32(1e-6)
    added = np.float32(smoothing) * sizes / sizes.mean()
    counts = totals.sums + added
    counts *= 1 / (sizes + len(counts) * added)
    return np.asarray(counts)


def _naive_bayes(smoothing: float, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    logs, classes = _term_probabilities(totals, SMOOTHING_FACTOR * smoothing), targets.shape[1]
    np.log(logs, out=logs)
    logs -= logs @ np.full((classes, 1), 1 / classes, np.float32)  # what all classes share would only cost precision
    logs *= (totals.sums @ np.ones((classes, 1), np.float32) + DAMPING_USES) ** -DAMPING
    return Linear(logs, np.zeros(classes))


def _discriminant_on_lsa(basis: Floats, learner: Discriminant, totals: Totals, matrix: Matrix, _: Floats) -> Linear:
    """Fitted in the space of the LSA, and folded back into a weight for each term."""
    latent = learner.estimate(Totals(basis.T @ totals.sums[: len(basis)], totals.rows), basis.shape[1])
    slopes = latent.weights / (totals.rows + 1e-9)
    slopes /= np.sqrt(np.sum(slopes * np.linalg.solve(learner.precision, slopes), axis=0)) + 1e-30
    weights = np.zeros(totals.sums.shape, np.float32)
    np.matmul(basis, slopes.astype(np.float32), out=weights[: len(basis)])
    return Linear(weights, np.zeros(len(totals.rows)))


def _reweighted_ridge(ridge: KernelRidge, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The labelled rows set the weights, and the corpus says which terms may have large ones.

    Those are the terms that it shows to be spread unevenly over the classes, if it has enough of them to tell.
    """
    shares = _term_probabilities(totals, REWEIGHTING_SMOOTHING)
    shares /= shares.sum(axis=1, keepdims=True)
    uses = totals.sums.sum(axis=1)
    variances = np.maximum(np.sum(shares * np.log(shares * shares.shape[1]), axis=1), 0) * uses / (uses + 1)
    variances /= np.mean(matrix.power(2) @ variances) + np.float32(1e-20)
    return KernelRidge(variances, names=ridge.names, balance=BALANCE).fit(matrix, targets)
