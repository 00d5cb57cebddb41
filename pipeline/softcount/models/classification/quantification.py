"""The classes' shares of a corpus, from a fallible classifier: adjusted classify-and-count (Forman 2008).

If classes look the same in the corpus as among the labelled rows, the corpus's mean posterior is `confusion @ mix`,
where a column of `confusion` is the mean posterior of a class's held-out rows. A few rows give a noisy confusion,
so the equation only refines a prior on the mix.
"""

from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.probability import softmax

MODEL_ROWS = 5  # the scatter that the classifier expects of a class counts for this many held-out rows
APPARENT_WEIGHT = 0.37  # of nearness, and of the votes, in the prior. More finds more skews, and more false ones
FEW_ROWS = 10  # of each class. With more, chance explains less, by the square root of their number
APPARENT_DEVIATION = 0.6  # the standard deviation of the true log-shares about the apparent ones
CHANCE_SKEW = 0.4  # the standard deviation of log-shares, estimated from few rows, that is as likely real as not
LEAST_TRUST, MOST_TRUST = 0.2, 1.15
"""Factors on a skew that is estimated from few rows, by a classifier that knows nothing and by a good one. A weak
one can reverse a skew, and a good one understates it. They were set on even and skewed samples of many corpora.
"""
GOOD_SEPARATION = 0.75  # as a share of a perfect classifier's on an even corpus
PLAUSIBLE_DEVIATION = 1.0  # of the log-shares, which an honest interval allows for before any evidence


@dataclass(frozen=True)
class Prior:
    """A Gaussian on the log-shares."""

    centre: Floats  # (classes,)
    variances: Floats  # (classes,)

    @property
    def mix(self) -> Floats:
        return _shares(self.centre)


@dataclass(frozen=True)
class Count:
    mix: Floats  # (classes,)
    covariance: Floats  # (classes, classes): how far the shares could be out, for all that the held-out rows show
    separation: float  # the log of how many times likelier a class is found for its own rows than for any row


def random_sample(counts: Floats, expected: Floats | None = None) -> Floats:
    """The shares of randomly drawn labels, shrunk by as much as chance explains (James and Stein 1961).

    They are shrunk towards the `expected` shares, or else towards even ones. The shrinkage is squared, since where the
    skew is plain, James and Stein's own would still double the share of a rare class.
    """
    centre = np.full(len(counts), counts.mean()) if expected is None else expected * counts.sum()
    chance, scatter = len(counts) - 1, np.sum(np.square(counts - centre) / centre)
    belief = 1 - (chance / max(scatter, chance)) ** 2
    shrunk = belief * counts + (1 - belief) * centre
    return np.asarray(shrunk / shrunk.sum())


def chosen_sample(counts: Floats, votes: Floats, nearness: Floats) -> Prior:
    """What the mix appears to be if the labels' counts were chosen. `votes` are a classifier's shares of the corpus."""
    apparent = APPARENT_WEIGHT * (_noisiness(counts) * nearness + np.log(votes))
    return Prior(apparent, np.full(len(counts), APPARENT_DEVIATION**2))


def decided(estimate: Floats, counts: Floats, separation: float) -> Floats:
    """The mix of the labels' `counts` if the `estimate` is as near to it as chance leaves it, and else the estimate.

    A compromise would be wrong both for a corpus that has the labelled mix and for one that has not, so the change
    from one answer to the other is steep. `separation` is as in `Count`.
    """
    departure, noisiness = np.log(estimate / counts), _noisiness(counts)
    odds = (departure.std() / (CHANCE_SKEW * noisiness)) ** 5
    trust = np.interp(separation, (0, GOOD_SEPARATION * np.log(len(counts))), (LEAST_TRUST, MOST_TRUST))
    share = (1 + (trust - 1) * noisiness) * odds / (1 + odds)
    return _shares(np.log(counts) + share * departure)


def _noisiness(counts: Floats) -> float:
    return min(1.0, float(np.sqrt(FEW_ROWS / counts.mean())))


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

    def slopes(self, mix: Floats) -> Floats:
        """(classes, classes): how what is observed changes with the log-shares."""
        return np.asarray(self.confusion @ (np.diag(mix) - np.outer(mix, mix)))

    def likeliest(self, prior: Prior) -> Floats:
        """The mix, by Gauss-Newton."""
        noise, change = self.noise(prior.mix), np.zeros(len(prior.centre))
        for _ in range(8):
            mix = _shares(prior.centre + change)
            slopes = self.slopes(mix)
            surprise = self.observed - self.confusion @ mix + slopes @ change
            pull = np.linalg.solve(noise + (slopes * prior.variances) @ slopes.T, surprise)
            change += 0.6 * (prior.variances * (slopes.T @ pull) - change)  # a full step can overshoot
        return _shares(prior.centre + change)

    def covariance(self, mix: Floats) -> Floats:
        """Of the shares, under a wide prior (Laplace's approximation)."""
        slopes, to_shares = self.slopes(mix), np.diag(mix) - np.outer(mix, mix)
        precision = slopes.T @ np.linalg.solve(self.noise(mix), slopes) + np.eye(len(mix)) / PLAUSIBLE_DEVIATION**2
        return np.asarray(to_shares @ np.linalg.solve(precision, to_shares))


def adjusted_count(held_out: Floats, labels: Ints, corpus: Floats, prior: Prior) -> Count:
    """From the posteriors of held-out rows and of the corpus."""
    evidence = Evidence.of(held_out, labels, corpus + 1e-12)
    mix = evidence.likeliest(prior)
    separation = float(np.log(evidence.confusion.diagonal() / evidence.observed + 1e-9).mean())
    return Count(mix, evidence.covariance(mix), separation)


def _shares(logs: Floats) -> Floats:
    return np.asarray(softmax(logs[None])[0])
