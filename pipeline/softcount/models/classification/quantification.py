"""The classes' shares of a corpus, from a fallible classifier: adjusted classify-and-count (Forman 2008).

If classes look the same in the corpus as among the labelled rows, the corpus's mean posterior is `confusion @ mix`,
where a column of `confusion` is the mean posterior of a class's held-out rows. A few rows give a noisy confusion,
so the equation only weighs and refines some hypotheses about the mix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from softcount.arrays import Floats, Ints

MODEL_ROWS = 5  # the scatter that the classifier expects of a class counts for this many held-out rows
OWN_MIX_CHANCE, OWN_MIX_DOUBT = 0.5, 0.05
"""That the corpus has the mix that was labelled. A greater chance helps even corpora, and hurts skewed ones."""
SKEWS = ((0.7, 0.15, 0.21), (1.7, 0.15, 0.27), (1.5, 1.0, 0.02))
"""The other hypotheses: a factor on the apparent log-shares, a standard deviation about that, and a chance.

A weak classifier's votes understate a skew. Set on fresh draws of the wide suite's even tasks.
"""
NEARNESS_SHARE = 0.5  # of the apparent log-shares. The rest is from the votes
NEARNESS_ROWS = 10  # of each class, at which a standard error of nearness is about one unit of log-share
EVIDENCE_POWER = 0.5
"""The hypotheses came from the rows that now weigh them. At full power, a few unlucky rows can reverse a skew."""
PLAUSIBLE_DOUBT = 1.0  # the standard deviation of log-shares that an honest interval allows for, before any evidence


@dataclass(frozen=True)
class Hypothesis:
    """A Gaussian prior on the log-shares."""

    centre: Floats  # (classes,)
    variances: Floats  # (classes,)
    chance: float = 1.0


@dataclass(frozen=True)
class Count:
    mix: Floats  # (classes,)
    covariance: Floats  # (classes, classes): how far the shares could be out, for all that the held-out rows show
    separation: float  # the log of how many times likelier a class is found for its own rows than for any row


def random_sample(counts: Floats) -> Hypothesis:
    """The counts of randomly drawn labels, evened out by as much as chance explains (James and Stein 1961)."""
    chance, scatter = len(counts) - 1, np.square(counts - counts.mean()).sum() / counts.mean()
    belief = 1 - chance / max(scatter, chance)
    shrunk = belief * counts + (1 - belief) * counts.mean()
    return Hypothesis(np.log(shrunk), max(belief, 0.25) / shrunk)


def chosen_sample(counts: Floats, votes: Floats, nearness: Floats) -> list[Hypothesis]:
    """What the mix may be if the labels' counts were chosen. `votes` are a classifier's shares of the corpus."""
    nearness = nearness * min(1, np.sqrt(NEARNESS_ROWS / counts.mean()))
    apparent, ones = NEARNESS_SHARE * nearness + (1 - NEARNESS_SHARE) * np.log(votes), np.ones(len(counts))
    skews = [Hypothesis(factor * apparent, doubt**2 * ones, chance) for factor, doubt, chance in SKEWS]
    return [Hypothesis(np.log(counts), OWN_MIX_DOUBT**2 * ones, OWN_MIX_CHANCE), *skews]


def expected_mix(hypotheses: Sequence[Hypothesis]) -> Floats:
    """Before any held-out row is seen."""
    mixes = [special.softmax(one.centre) for one in hypotheses]
    return np.asarray(np.average(mixes, axis=0, weights=[one.chance for one in hypotheses]))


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

    def refined(self, hypothesis: Hypothesis, noise: Floats) -> tuple[Floats, float]:
        """The likeliest mix under the hypothesis, by Gauss-Newton, and the log of the evidence for the hypothesis."""
        change = np.zeros(len(noise))
        for _ in range(8):
            mix = special.softmax(hypothesis.centre + change)
            slopes = self.slopes(mix)
            surprise = self.observed - self.confusion @ mix + slopes @ change
            spread = noise + (slopes * hypothesis.variances) @ slopes.T
            pull = np.linalg.solve(spread, surprise)
            change += 0.6 * (hypothesis.variances * (slopes.T @ pull) - change)  # a full step can overshoot
        log_evidence = -(surprise @ pull + np.linalg.slogdet(spread)[1] - np.linalg.slogdet(noise)[1]) / 2
        return special.softmax(hypothesis.centre + change), float(log_evidence)

    def covariance(self, mix: Floats) -> Floats:
        """Of the shares, under a wide prior (Laplace's approximation)."""
        slopes, to_shares = self.slopes(mix), np.diag(mix) - np.outer(mix, mix)
        precision = slopes.T @ np.linalg.solve(self.noise(mix), slopes) + np.eye(len(mix)) / PLAUSIBLE_DOUBT**2
        return np.asarray(to_shares @ np.linalg.solve(precision, to_shares))


def adjusted_count(held_out: Floats, labels: Ints, corpus: Floats, hypotheses: Sequence[Hypothesis]) -> Count:
    """From the posteriors of held-out rows and of the corpus."""
    evidence, mixes, log_odds = Evidence.of(held_out, labels, corpus + 1e-12), [], []
    for hypothesis in hypotheses:
        mix, log_evidence = evidence.refined(hypothesis, evidence.noise(special.softmax(hypothesis.centre)))
        mixes.append(mix)
        log_odds.append(EVIDENCE_POWER * log_evidence + np.log(hypothesis.chance))
    mix = special.softmax(log_odds) @ np.array(mixes)
    separation = float(np.log(evidence.confusion.diagonal() / evidence.observed + 1e-9).mean())
    return Count(mix, evidence.covariance(mix), separation)
