"""The linear models that `auto` blends, for whatever features there are.

Some learn from the labelled rows alone, and keep the blend from drifting towards the corpus's topics. The others
learn from the soft-labelled corpus, of which they need only the `Totals` of each class's features.

The priors decide when labels are few. Larger ones for the first kind are safer, and gain less where the corpus's
clusters are the classes. They were set on fresh draws of the benchmarks' tasks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.engine.shards import Shards
from softcount.features.dense.lsa import learn_lsa
from softcount.methods.classification.baseline import WITH_PAIRS, WORDS
from softcount.methods.classification.space import LSA_TERMS
from softcount.models.classification.centroids import Centroids, Discriminant, Totals
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.learner import Learner
from softcount.models.classification.linear import Linear
from softcount.models.rows import Examples, Rows, View, is_counts

SMOOTHING_FACTOR = 2.5  # on --smoothing, since an unlabelled row weighs more than it does in EM
DAMPING, DAMPING_USES = 0.2, 5
"""Naive Bayes overcounts common terms, which say the same things. Weights fall by this power of a term's uses."""
ROWS_A_DIMENSION = 5  # of the LSA. With fewer, the discriminant would only learn its own labels by heart
LSA_SHRINKAGE, DENSE_SHRINKAGE, ENCODER_SHRINKAGE = 0.3, 0.1, 1.0  # of the covariance, as a share of its mean variance
WORDING_VARIANCE = 12.0  # of a typical row's score. With much less, a pair of words cannot overrule its two words
REWEIGHTING_SMOOTHING = 0.15  # less lets a term look telling on the word of a single row
REWEIGHTING_CELLS = 100_000
"""Labelled rows times classes. With more, refitting ridge regression in every round is slow and adds little."""


@dataclass(frozen=True)
class FromLabels:
    """A candidate that is fitted once, on the labelled rows. Its learner must give a `Linear`."""

    name: str
    view: View
    learner: Learner
    prior: float  # its weight before any held-out row is seen


@dataclass(frozen=True)
class FromCorpus:
    """A candidate that is fitted in every round, from the totals, the labelled rows' matrix and their targets."""

    name: str
    view: View
    fit: Callable[[Totals, Matrix, Floats], Linear]
    prior: float
    names: Matrix | None = None  # (classes, features): the classes' names, to be added to the view's totals


@dataclass(frozen=True)
class Candidates:
    supervised: tuple[FromLabels, ...] = ()  # the baseline first
    self_trained: tuple[FromCorpus, ...] = ()

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(self.supervised + other.supervised, self.self_trained + other.self_trained)

    @property
    def all(self) -> tuple[FromLabels | FromCorpus, ...]:
        """In the order of every array that has an entry for each candidate."""
        return self.supervised + self.self_trained

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(candidate.name for candidate in self.all)

    @property
    def priors(self) -> Floats:
        return np.array([candidate.prior for candidate in self.all])


@dataclass(frozen=True)
class Fixed:
    """A learner that needs no rows."""

    model: Linear

    def fit(self, matrix: Matrix, targets: Floats) -> Linear:
        return self.model


@dataclass(frozen=True)
class CorpusLsa:
    """The corpus's LSA, which depends on no label."""

    basis: Floats  # (leading terms, dimensions)
    discriminant: Discriminant

    def fit(self, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
        """The discriminant, folded back into a weight for each term."""
        basis = self.basis
        latent = _whitened(self.discriminant, Totals(basis.T @ totals.sums[: len(basis)], totals.rows), matrix, targets)
        weights = np.zeros(totals.sums.shape, np.float32)
        np.matmul(basis, latent.weights.astype(np.float32), out=weights[: len(basis)])
        return Linear(weights, np.zeros(len(totals.rows)))


def learn_corpus_lsa(terms: View, sample: Rows, dimensions: int, seed: int) -> CorpusLsa:
    """From the commonest of the first set of terms, without the pairs of words."""
    name = WORDS if terms.names[0] == WITH_PAIRS else terms.names[0]
    matrix = sample.matrices[name][:, :LSA_TERMS]
    lsa = learn_lsa(Shards.here(matrix), name, matrix.shape, min(dimensions, len(sample) // ROWS_A_DIMENSION), seed)
    points = terms.of(sample)[:, : len(lsa.basis)] @ lsa.basis
    return CorpusLsa(lsa.basis, Discriminant.of(points, LSA_SHRINKAGE))


def of_terms(view: View, names: Matrix | None, lsa: CorpusLsa, smoothing: float, labelled: Examples) -> Candidates:
    """`names` (classes, terms) are the classes' names, if they help."""
    on_wording = FromLabels("ridge on wording", view, _on_wording(view.of(labelled.rows)), 0.06)
    self_trained = [
        FromCorpus("naive bayes", view, partial(naive_bayes, smoothing), 0.6, names),
        FromCorpus("discriminant on lsa", view, lsa.fit, 0.16),
    ]
    if labelled.targets.size <= REWEIGHTING_CELLS:
        self_trained.append(FromCorpus("reweighted ridge", view, partial(_reweighted_ridge, names), 0.14))
    return Candidates((on_wording,), tuple(self_trained))


def of_others(view: View, title: str, smoothing: float, sample: Rows) -> Candidates:
    """For features that are not terms. Centroids make for the corpus's clusters; a discriminant keeps to the labels."""
    points = view.of(sample)
    centroids = Centroids(points.mean(axis=0, dtype=np.float64))
    self_trained = [FromCorpus(f"centroids on {title}", view, partial(from_totals, centroids), 0.3)]
    if is_counts(points):
        self_trained.append(FromCorpus(f"naive bayes on {title}", view, partial(naive_bayes, smoothing), 0.3))
    elif not sparse.issparse(points):
        discriminant = partial(from_totals, Discriminant.of(points, DENSE_SHRINKAGE))
        self_trained.append(FromCorpus(f"discriminant on {title}", view, discriminant, 0.3))
    return Candidates((), tuple(self_trained))


def of_encoder(view: View, title: str, sample: Rows, labelled: Examples, names: Floats) -> Candidates:
    """`names` (classes, dimensions) are the vectors of the classes' names, with zeros for a name that is a code.

    An encoder has already put texts of one meaning close together, so the directions in which the corpus varies little
    are mostly noise. So its discriminant is shrunk far towards the nearest class mean.
    """
    discriminant, directions = Discriminant.of(view.of(sample), ENCODER_SHRINKAGE), name_directions(names)
    found = Candidates((), (FromCorpus(f"discriminant on {title}", view, partial(_whitened, discriminant), 0.6),))
    # Names such as `red team` say nothing of their rows, which then lean towards them no more than to any other.
    leanings = np.einsum("ij,ij->i", view.of(labelled.rows) - discriminant.centre, directions[labelled.labels])
    if leanings.mean() > leanings.std() / np.sqrt(len(leanings)):
        nearest = Linear(directions.T / (np.linalg.norm(directions, axis=1) + 1e-30), np.zeros(len(names)))
        found += Candidates((FromLabels(f"class names on {title}", view, Fixed(nearest), 0.2),))
    return found


def name_directions(names: Floats) -> Floats:
    """All names are alike in being short, which says nothing of a class, so their mean is taken away."""
    meaningful = np.asarray(names.any(axis=1))
    if meaningful.sum() < 2:
        return np.zeros_like(names)
    return np.asarray((names - names[meaningful].mean(axis=0)) * meaningful[:, None])


def from_totals(learner: Centroids | Discriminant, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The `fit` of a self-trained candidate that needs nothing but the totals."""
    return learner.estimate(totals, matrix.shape[1])


def _on_wording(matrix: Matrix) -> KernelRidge:
    """Every term that a row has counts alike, so `not`, `what` and pairs of words count for as much as a rare word."""
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    variances = uses / (matrix.power(2).sum(axis=0) + 1e-30) * (WORDING_VARIANCE * matrix.shape[0] / max(matrix.nnz, 1))
    return KernelRidge(variances.astype(np.float32), balance=0)


def _term_probabilities(totals: Totals, smoothing: float) -> Floats:
    """(terms, classes). Smoothing is in proportion to a class's size, or rare terms would all favour small classes."""
    sizes = np.ones(len(totals.sums), np.float32) @ totals.sums + np.float32(1e-6)
    added = np.float32(smoothing) * sizes / sizes.mean()
    counts = totals.sums + added
    counts *= 1 / (sizes + len(counts) * added)
    return np.asarray(counts)


def naive_bayes(smoothing: float, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    logs, classes = _term_probabilities(totals, SMOOTHING_FACTOR * smoothing), targets.shape[1]
    np.log(logs, out=logs)
    logs -= logs @ np.full((classes, 1), 1 / classes, np.float32)  # what all classes share would only cost precision
    logs *= (totals.sums @ np.ones((classes, 1), np.float32) + DAMPING_USES) ** -DAMPING
    return Linear(logs, np.zeros(classes))


def _reweighted_ridge(names: Matrix | None, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The labelled rows set the weights, and the corpus says which terms may have large ones.

    Those are the terms that it shows to be spread unevenly over the classes, if it has enough of them to tell.
    """
    shares = _term_probabilities(totals, REWEIGHTING_SMOOTHING)
    shares /= shares.sum(axis=1, keepdims=True)
    uses = totals.sums.sum(axis=1)
    variances = np.maximum(np.sum(shares * np.log(shares * shares.shape[1]), axis=1), 0) * uses / (uses + 1)
    variances /= np.mean(matrix.power(2) @ variances) + np.float32(1e-20)
    # The class mix gives a rare class its share already. If its few rows weighed more as well, they would outvote a
    # common class's rows of the same wording.
    return KernelRidge(variances, names=names, balance=0).fit(matrix, targets)


def _whitened(discriminant: Discriminant, totals: Totals, matrix: Matrix, targets: Floats) -> Linear:
    """The cosine with each class's mean, in the space where the corpus's shrunken covariance is a sphere."""
    means = totals.sums - np.outer(discriminant.centre, totals.rows)
    slopes = discriminant.precision @ means
    slopes /= np.sqrt(np.sum(slopes * means, axis=0)) + 1e-30
    return Linear(slopes, -discriminant.centre @ slopes)
