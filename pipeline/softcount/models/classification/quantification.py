"""The classes' shares of a corpus, from a fallible classifier: adjusted classify-and-count (Forman 2008).

If classes look the same in the corpus as among the labelled rows, the corpus's mean posterior is `confusion @ mix`,
where a column of `confusion` is the mean posterior of a class's held-out rows. A few rows give a noisy confusion,
so the equation only refines a prior on the mix.
"""

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.models.probability import softmax

TELLING_ROWS = 5  # a class, on average. With fewer, a scatter far beyond its mean is often chance (Cochran 1954)
MODEL_ROWS = 5  # the scatter that the classifier expects of a class counts for this many held-out rows
APPARENT_WEIGHT = 0.37  # of nearness, and of the votes, in the prior. More finds more skews, and more false ones
APPARENT_DEVIATION = 0.6  # the standard deviation of the true log-shares about the apparent ones
FEW_ROWS = 10  # of each class. With more, chance explains less, by the square root of their number
CHANCE_SKEW = 0.4  # the standard deviation of log-shares, estimated from few rows, that is as likely real as not
PLAUSIBLE_DEVIATION = 1.0  # of the log-shares, which an honest interval allows for before any evidence


def random_sample(counts: Floats, expected: Floats | None = None) -> Floats:
    """The shares of randomly drawn labels, shrunk by as much as chance explains (James and Stein 1961).

    They are shrunk towards the `expected` shares, or else towards even ones. The shrinkage is squared, since where the
    skew is plain, James and Stein's own would still double the share of a rare class.
    """
    centre = np.full(len(counts), counts.mean()) if expected is None else expected * counts.sum()
    chance, scatter = len(counts) - 1, np.sum(np.square(counts - centre) / centre)
    belief = (1 - (chance / max(scatter, chance)) ** 2) * min(1, counts.mean() / TELLING_ROWS)
    shrunk = belief * counts + (1 - belief) * centre
    return np.asarray(shrunk / shrunk.sum())


def apparent_mix(counts: Floats, votes: Floats, nearness: Floats) -> Floats:
    """A first guess where the labels' `counts` were chosen, from a classifier's `votes` and the classes' `nearness`."""
    return _shares(APPARENT_WEIGHT * (_noisiness(counts) * nearness + np.log(votes)))


def decided(estimate: Floats, counts: Floats) -> Floats:
    """The mix of the labels' `counts` if the `estimate` is as near to it as chance leaves it, and else the estimate.

    A compromise would be wrong both for a corpus that has the labelled mix and for one that has not.
    """
    is_skewed = np.log(estimate / counts).std() > CHANCE_SKEW * _noisiness(counts)
    return estimate if is_skewed else np.asarray(counts / counts.sum())


def _noisiness(counts: Floats) -> float:
    return min(1.0, float(np.sqrt(FEW_ROWS / counts.mean())))


def adjusted_count(held_out: Floats, labels: Ints, corpus: Floats, guess: Floats) -> tuple[Floats, Floats]:
    """The likeliest mix, from the posteriors of held-out rows and of the corpus, and its (classes, classes) covariance.

    The mix is found by Gauss-Newton, with a Gaussian prior on its logs about those of the `guess`. The covariance is
    Laplace's approximation under a wider prior, so it says how far the shares could be out for all that the rows show.
    """
    corpus, identity = corpus + 1e-12, np.eye(len(guess))
    observed, members = corpus.mean(axis=0), corpus / corpus.sum(axis=0)
    expected = corpus.T @ members  # the confusion as the classifier sees it, which serves a class with no row to spare
    rows = np.bincount(labels, minlength=len(guess))
    confusion = (held_out.T @ identity[labels] + 1e-3 * expected) / (rows + 1e-3)
    residuals = held_out - confusion.T[labels]
    sampling = (corpus.T @ corpus / len(corpus) - np.outer(observed, observed)) / len(corpus) + 1e-7 * identity

    def noise_at(mix: Floats) -> Floats:
        """The equation's covariance: the error of each column of the confusion, in proportion to its share."""
        weights = mix**2 / np.maximum(rows, 0.5) / (MODEL_ROWS + np.maximum(rows - 1, 0))
        supposed = (corpus.T * (members @ weights)) @ corpus - (expected * weights) @ expected.T
        return np.asarray(MODEL_ROWS * supposed + (residuals.T * weights[labels]) @ residuals + sampling)

    mix, change, noise = guess, np.zeros(len(guess)), noise_at(guess) / APPARENT_DEVIATION**2
    for _ in range(8):
        slopes = confusion @ _share_slopes(mix)
        pull = np.linalg.solve(noise + slopes @ slopes.T, observed - confusion @ mix + slopes @ change)
        change += 0.6 * (slopes.T @ pull - change)  # a full step can overshoot
        mix = _shares(np.log(guess) + change)

    slopes = confusion @ (to_shares := _share_slopes(mix))
    precision = slopes.T @ np.linalg.solve(noise_at(mix), slopes) + identity / PLAUSIBLE_DEVIATION**2
    return mix, to_shares @ np.linalg.solve(precision, to_shares)


def _share_slopes(mix: Floats) -> Floats:
    """(classes, classes): how the shares change with their logs."""
    return np.asarray(np.diag(mix) - np.outer(mix, mix))


def _shares(logs: Floats) -> Floats:
    return np.asarray(softmax(logs[None])[0])
