"""How much each candidate deserves to count, by Bayesian averaging over held-out rows.

Accuracy on a few dozen rows is too coarse to choose by, and depends on their class mix. The measure here is the
likelihood of a row given its class, which is in proportion to P(class | row) / P(class), with P(class) the
candidate's own mean posterior on the corpus. That holds however many rows of each class were labelled (Lancaster and
Imbens 1996), and it is zero nats for a candidate that knows nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from softcount.arrays import Floats
from softcount.methods.classification.problem import Method
from softcount.methods.classification.validation.cross_validation import Validation
from softcount.models.probability import log_softmax, softmax

FACTORS = 2.0 ** np.arange(-3, 3.1, 0.5)  # on a candidate's claim
SPREAD_DOUBT = 0.6  # the standard deviation of the log of a candidate's spread, about its claim
FULL_ROWS = 20  # evidence grows with the root of the rows beyond these, since a blend beats a narrow winner
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    method: Method
    prior: float  # its weight before any row is seen
    expected_spread: (
        float  # the spread of scores that it should bear out. One that finds clusters is very right or no use.
    )


@dataclass(frozen=True)
class Verdict:
    weights: Floats  # (candidates,) summing to 1
    spread: float  # under which the blend's posteriors are borne out
    evidence: Floats  # (candidates,) log-likelihoods, in nats above chance


def weigh(candidates: Sequence[Candidate], trial: Validation, mix: Floats, foreign: bool = False) -> Verdict:
    """The first candidate is the baseline. It stands alone if it has most weight, or if none does better than chance.

    Rows from a `foreign` domain can show a candidate to be useless, but hardly which is best for the corpus.
    """
    expected_spreads, alone, rows = (
        [one.expected_spread for one in candidates],
        np.eye(len(candidates)),
        len(trial.targets),
    )
    evidence = np.array(
        [_fit(trial, alone[at], expected_spread, mix)[0] for at, expected_spread in enumerate(expected_spreads)]
    )
    trust = min(1, FULL_ROWS / 2 / rows if foreign else np.sqrt(FULL_ROWS / rows))
    weights = special.softmax(trust * evidence + np.log([candidate.prior for candidate in candidates]))
    if not foreign and (weights.argmax() == 0 or evidence.max() <= 0):
        weights = alone[0]
    weights[weights < LEAST_WEIGHT] = 0
    weights /= weights.sum()
    expected_spread = np.exp(weights @ np.log(expected_spreads))
    return Verdict(weights, _fit(trial, weights, expected_spread, mix)[1], evidence)


def _fit(trial: Validation, weights: Floats, expected_spread: float, mix: Floats) -> tuple[float, float]:
    """A blend's log-likelihood, averaged over how sharp it might be, and its likely spread."""
    joint, prior = special.log_softmax(-((np.log(FACTORS) / SPREAD_DOUBT) ** 2) / 2), np.log(mix)
    unit = trial.targets.sum(axis=1).mean()  # rows may carry weights, but are no more evidence for that
    for fold in trial.blended(weights, mix, expected_spread).folds:
        for at, factor in enumerate(FACTORS):
            held_out, corpus = (factor * (one[0] - prior) + prior for one in (fold.scores, fold.corpus))
            shares = softmax(corpus).mean(axis=0) + 1e-12
            joint[at] += np.vdot(fold.targets, log_softmax(held_out) - np.log(shares)) / unit
    return float(special.logsumexp(joint)), expected_spread * float(np.exp(special.softmax(joint) @ np.log(FACTORS)))
