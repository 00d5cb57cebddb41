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
from softcount.methods.problem import Method
from softcount.methods.trials import Trial
from softcount.models.probability import log_softmax, softmax

SPREADS = 2.0 ** np.arange(-3, 3.1, 0.5)
CLAIM_DOUBT = 0.6  # the standard deviation of the log of a candidate's spread, about its claim
FULL_ROWS = 20  # evidence grows with the root of the rows beyond these, since a blend beats a narrow winner
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    method: Method
    prior: float  # its weight before any row is seen
    claim: float  # the spread of scores that it should bear out. One that finds clusters is very right or no use.


@dataclass(frozen=True)
class Verdict:
    weights: Floats  # (candidates,) summing to 1
    spread: float  # under which the blend's posteriors are borne out
    evidence: Floats  # (candidates,) log-likelihoods, in nats above chance


def weigh(candidates: Sequence[Candidate], trial: Trial, mix: Floats, foreign: bool = False) -> Verdict:
    """The first candidate is the baseline. It stands alone if it has most weight, or if none does better than chance.

    Rows from a `foreign` domain can show a candidate to be useless, but hardly which is best for the corpus.
    """
    claims, alone, rows = [one.claim for one in candidates], np.eye(len(candidates)), len(trial.targets)
    evidence = np.array([_fit(trial.blended(alone[at], mix), claim, mix)[0] for at, claim in enumerate(claims)])
    trust = min(1, FULL_ROWS / 2 / rows if foreign else np.sqrt(FULL_ROWS / rows))
    weights = special.softmax(trust * evidence + np.log([candidate.prior for candidate in candidates]))
    if not foreign and (weights.argmax() == 0 or evidence.max() <= 0):
        weights = alone[0]
    weights[weights < LEAST_WEIGHT] = 0
    weights /= weights.sum()
    claim = np.exp(weights @ np.log(claims))
    return Verdict(weights, _fit(trial.blended(weights, mix), claim, mix)[1], evidence)


def _fit(trial: Trial, claim: float, mix: Floats) -> tuple[float, float]:
    """For a trial of one method at a spread of 1: its log-likelihood, over all spreads, and its likely spread."""
    joint = special.log_softmax(-((np.log(SPREADS / claim) / CLAIM_DOUBT) ** 2) / 2)
    for fold in trial.folds:
        targets = fold.targets / trial.targets.sum(axis=1).mean()
        for at, spread in enumerate(SPREADS):
            held_out, corpus = (spread * (one[0] - np.log(mix)) + np.log(mix) for one in (fold.scores, fold.corpus))
            joint[at] += np.vdot(targets, log_softmax(held_out) - np.log(softmax(corpus).mean(axis=0) + 1e-12))
    return float(special.logsumexp(joint)), float(np.exp(special.softmax(joint) @ np.log(SPREADS)))
