"""The classes' shares of a corpus, from a fallible classifier: adjusted classify-and-count (Forman 2008).

If classes look the same in the corpus as among the labelled rows, the corpus's mean posterior is `confusion @ mix`,
where a column of `confusion` is the mean posterior of a class's held-out rows. A few rows give a noisy confusion,
so the equation is weighed against a prior that is centred on the labelled rows' own mix.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from softcount.arrays import Floats, Ints, Matrix

DEPARTURES = {0.03: 0.5, 0.25: 0.15, 0.6: 0.2, 1.2: 0.15}
"""The prior: how far log-shares may be from the labelled ones (a standard deviation), and the chance of each."""
WIDE_PRIOR = 0.6
MODEL_ROWS = 5  # the scatter that the classifier expects of a class counts for this many held-out rows


@dataclass(frozen=True)
class Count:
    mix: Floats  # (classes,) the estimate, which leaves the prior's centre only as far as the evidence demands
    wide_prior_mix: Floats  # the estimate for one who expects the mixes to differ
    separation: float  # the log of how many times likelier a class is found for its own rows than for any row


@dataclass(frozen=True)
class Evidence:
    """The equation `observed = confusion @ mix + noise`."""

    observed: Floats  # (classes,)
    confusion: Floats  # (classes, classes)
    corpus: Floats  # (rows, classes) posteriors
    residuals: Floats  # (held-out rows, classes): each one's posterior, less its class's mean
    labels: Ints

    @staticmethod
    def of(held_out: Floats, labels: Ints, corpus: Floats) -> "Evidence":
        members = np.eye(corpus.shape[1])[labels]
        expected = corpus.T @ corpus / corpus.sum(axis=0)  # stands in where a class has no row to spare
        confusion = (held_out.T @ members + 1e-3 * expected) / (members.sum(axis=0) + 1e-3)
        return Evidence(corpus.mean(axis=0), confusion, corpus, held_out - confusion.T[labels], labels)

    def noise(self, mix: Floats) -> Floats:
        """(classes, classes) covariance: the error of each column of the confusion, in proportion to its share."""
        corpus, rows = self.corpus, np.bincount(self.labels, minlength=len(mix))
        weights = mix**2 / np.maximum(rows, 0.5) / (MODEL_ROWS + np.maximum(rows - 1, 0))
        members = corpus / corpus.sum(axis=0)
        means = corpus.T @ members
        expected = (corpus.T * (members @ weights)) @ corpus - (means * weights) @ means.T
        seen = (self.residuals.T * weights[self.labels]) @ self.residuals
        sampling = (corpus.T @ corpus / len(corpus) - np.outer(self.observed, self.observed)) / len(corpus)
        return np.asarray(MODEL_ROWS * expected + seen + sampling + 1e-7 * np.eye(len(mix)))

    def departure(self, centre: Floats, variances: Floats, start: Floats) -> tuple[Floats, float]:
        """The likeliest change of the log-shares under a Gaussian prior, by Gauss-Newton, and that prior's evidence."""
        change = start
        for _ in range(3):
            noise = self.noise(special.softmax(centre + change))
            for _ in range(4):
                mix = special.softmax(centre + change)
                slopes = self.confusion @ (np.diag(mix) - np.outer(mix, mix))
                surprise = self.observed - self.confusion @ mix + slopes @ change
                spread = noise + (slopes * variances) @ slopes.T
                pull = np.linalg.solve(spread, surprise)
                change = change + 0.6 * (variances * (slopes.T @ pull) - change)  # a full step can overshoot
        return change, -float(surprise @ pull + np.linalg.slogdet(spread)[1] - np.linalg.slogdet(noise)[1]) / 2


def adjusted_count(held_out: Floats, labels: Ints, corpus: Floats, counts: Floats) -> Count:
    """From posteriors of labelled rows and of the corpus. `counts` (classes,) is how many rows have each label."""
    evidence, (centre, sampling) = Evidence.of(held_out, labels, corpus + 1e-12), _labelled_shares(counts)
    change: Floats = np.zeros(len(counts))
    changes, odds = {}, []
    for deviation, chance in DEPARTURES.items():
        change, log_evidence = evidence.departure(centre, deviation**2 + sampling, change)
        changes[deviation] = change
        odds.append(log_evidence + np.log(chance))
    mix = special.softmax(centre + special.softmax(odds) @ np.array(list(changes.values())))
    separation = float(np.log(evidence.confusion.diagonal() / evidence.observed + 1e-9).mean())
    return Count(mix, special.softmax(centre + changes[WIDE_PRIOR]), separation)


def _labelled_shares(counts: Floats) -> tuple[Floats, Floats]:
    """The log-shares that the labelled rows' counts suggest, up to a constant, and the variance of each.

    Equal counts were chosen. Unequal ones may be a random draw, so they are believed only as far as they are more
    unequal than chance would make them (James and Stein 1961).
    """
    chance, scatter = len(counts) - 1, np.square(counts - counts.mean()).sum() / counts.mean()
    belief = 1 - chance / max(scatter, chance)
    return np.log(belief * counts + (1 - belief) * counts.mean()), belief / counts


def foreign(labelled: Matrix, labels: Ints, corpus: Matrix) -> bool:
    """Whether no mix of the labelled classes looks like the corpus, as when they come from another domain.

    The squared distance from the corpus's mean to the nearest mix of class means is estimated without bias, from
    pairs of distinct rows (Gretton et al. 2012). It must be both beyond chance and large beside the classes' spread.
    """
    centre = np.asarray(corpus.mean(axis=0), np.float64)
    gram, along = labelled @ labelled.T, labelled @ centre
    products = (gram.toarray() if sparse.issparse(gram) else gram) - along - along[:, None] + centre @ centre
    wobble = products.diagonal().mean() / corpus.shape[0]  # of the corpus's own mean
    np.fill_diagonal(products, 0)
    members = (labels[:, None] == np.unique(labels)).astype(np.float64)
    rows = members.sum(axis=0)
    pairs = np.maximum(np.outer(rows, rows) - np.diag(rows), 1)
    means, variances = members.T @ products @ members / pairs, members.T @ products**2 @ members / pairs**2
    mix = rows / rows.sum()
    for _ in range(100):  # exponentiated gradient descent
        mix = special.softmax(np.log(mix) - means @ mix / (np.abs(means).max() + 1e-30))
    distance, error = mix @ means @ mix - wobble, np.sqrt(2 * mix**2 @ variances @ mix**2)
    return bool(distance > max(5 * error, (means.diagonal().mean() - means.mean()) / 4))
