"""What a tagger is judged by: the accuracy of its tags, or the F1 of its spans. The methods are given one of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import log
from typing import Any, Protocol

import numpy as np
from scipy.special import expit

from softcount.arrays import Bools, Floats, Ints
from softcount.features.text.tokeniser import Tokens
from softcount.methods.tagging.entities import LEAST, SpanTagger, candidates, log_odds, partial_tags
from softcount.methods.tagging.problem import PathScorer, SentenceTagger, Tagged
from softcount.methods.tagging.repeats import sentence_groups, token_groups
from softcount.metrics.significance import Z
from softcount.metrics.spans import f1, paired_bootstrap, span_counts, span_scores, type_counts
from softcount.metrics.tags import against_baseline

# In self-training, the tokens of a span between these two probabilities get no tag. Narrower limits give more labels,
# and more wrong ones. They were set on draws from the training files of benchmarks/entities.py.
DOUBTFUL, SURE = 0.05, 0.5
HIGHEST_THRESHOLD = 0.8  # A few unlucky held-out spans could otherwise silence the tagger.

# A hundred held-out spans fix a calibration only to within ten points, but the CRF is overconfident much alike on
# every set. So the slope and the intercept have a Gaussian prior. Higher precisions would suit those sets a little
# better, and adapt less to others. These three were set on the same draws.
PRIOR_MEANS, PRIOR_PRECISIONS = np.array([0.6, -0.8]), np.array([60.0, 15.0])
LEARNING_SLOPE = 0.6  # The intercept rises by this much with the logarithm of the number of training sentences.
CALIBRATION_STEPS = 300


@dataclass(frozen=True)
class Attempt:
    """How one way of training did on held-out sentences."""

    score: float
    marks: Bools | Ints  # what a paired comparison needs of each token or sentence
    finish: Callable[[PathScorer], SentenceTagger]  # makes a chain that was trained in this way ready for use
    details: dict[str, Any] = field(default_factory=dict)  # further scores, for metrics.json
    groups: Ints | None = None  # for each mark, a number that it shares with its repeats


class Measure(Protocol):
    @property
    def key(self) -> str:
        """The name of the score in a round's record."""

    @property
    def folds(self) -> int:
        """How many parts of a small training set are held out in turn."""

    def trial(self, chains: Sequence[PathScorer], held_out: Sequence[Tagged]) -> Attempt:
        """Score each chain on the sentences that it was not trained on, and pool the results."""

    def untried(self, chain: PathScorer) -> SentenceTagger:
        """The tagger to use if no sentence could be held out."""

    def keeps(self, step: Attempt, best: Attempt) -> bool:
        """Whether a further step of training is to replace the best tagger so far."""

    def compare(self, trial: Attempt, baseline: Attempt) -> dict[str, Any]:
        """The two scores, with an interval and a p-value for the gain."""

    def pseudo_labels(self, chain: PathScorer, raw: Tokens) -> Ints:
        """Tags to train on, with -1 where there is none."""


class Accuracy:
    key = "held_out_accuracy"
    folds = 1

    def trial(self, chains: Sequence[PathScorer], held_out: Sequence[Tagged]) -> Attempt:
        marks = np.concatenate([part.marks(chain) for chain, part in zip(chains, held_out, strict=True)])
        return Attempt(float(marks.mean()), marks, self.untried, groups=token_groups(held_out))

    def untried(self, chain: PathScorer) -> SentenceTagger:
        return chain

    def keeps(self, step: Attempt, best: Attempt) -> bool:
        return step.score > best.score

    def compare(self, trial: Attempt, baseline: Attempt) -> dict[str, Any]:
        return against_baseline(trial.marks.astype(bool), baseline.marks.astype(bool), trial.groups)

    def pseudo_labels(self, chain: PathScorer, raw: Tokens) -> Ints:
        return chain.tag(raw)


@dataclass(frozen=True)
class SpanF1:
    """A trial also fits the confidence, and the threshold that balances precision and recall."""

    types: tuple[str, ...]
    trial_share: float = 1.0  # of the finished tagger's training sentences, which a chain on trial has
    key = "held_out_f1"
    folds = 3  # One part of 200 sentences may hold twenty entities. More folds would cost time in proportion.

    def trial(self, chains: Sequence[PathScorer], held_out: Sequence[Tagged]) -> Attempt:
        found = []
        for chain, part in zip(chains, held_out, strict=True):
            spans, probabilities = candidates(chain, part.tokens)
            scored = part.can_score(spans)
            found.append((part, spans.take(scored), probabilities[scored]))
        right = np.concatenate([spans.among(part.spans) for part, spans, _ in found])
        odds = log_odds(np.concatenate([probabilities for _, _, probabilities in found]))
        true_spans = sum(len(part.spans) for part in held_out)
        finish: Callable[[PathScorer], SentenceTagger] = self.untried
        threshold = SpanTagger.threshold
        if true_spans and len(right):
            shortfall = -LEARNING_SLOPE * log(self.trial_share)
            slope, intercept = _calibration(odds, right, PRIOR_MEANS - [0, shortfall])
            threshold = _threshold(odds, (slope, intercept), true_spans)
            finished = slope, intercept + shortfall
            finish = partial(SpanTagger, threshold=_threshold(odds, finished, true_spans), calibration=finished)
        kept = [(part, spans.take(probabilities >= threshold)) for part, spans, probabilities in found]
        marks = np.vstack([span_counts(spans, part.spans, part.tokens.sequences.offsets) for part, spans in kept])
        by_type = np.sum([type_counts(spans, part.spans, len(self.types)) for part, spans in kept], axis=0)
        groups = sentence_groups([part.tokens for part in held_out])
        return Attempt(float(f1(marks.sum(axis=0))), marks, finish, span_scores(by_type, self.types), groups)

    def untried(self, chain: PathScorer) -> SentenceTagger:
        return SpanTagger(chain)

    def keeps(self, step: Attempt, best: Attempt) -> bool:
        """Keep it unless F1 falls by more than a standard error. Steps mostly help, and F1 on few spans is noisy."""
        low, high = self.compare(step, best)["gain_interval"]
        return bool(step.score - best.score >= -(high - low) / (2 * Z))

    def compare(self, trial: Attempt, baseline: Attempt) -> dict[str, Any]:
        return trial.details | paired_bootstrap(
            trial.marks.astype(np.int64), baseline.marks.astype(np.int64), trial.groups
        )

    def pseudo_labels(self, chain: PathScorer, raw: Tokens) -> Ints:
        return partial_tags(chain, raw, DOUBTFUL, SURE)


ACCURACY = Accuracy()


def _calibration(odds: Floats, right: Bools, prior_means: Floats) -> tuple[float, float]:
    """Logistic regression on the log-odds. A fixed bound on the Hessian makes every step an ascent (Böhning 1992)."""
    inputs, weights = np.column_stack([odds, np.ones(len(odds))]), prior_means
    inverse = np.linalg.inv(inputs.T @ inputs / 4 + np.diag(PRIOR_PRECISIONS))
    for _ in range(CALIBRATION_STEPS):
        gradient = inputs.T @ (right - expit(inputs @ weights)) - PRIOR_PRECISIONS * (weights - prior_means)
        weights = weights + inverse @ gradient
    return max(float(weights[0]), 0.05), float(weights[1])  # A slope of 0 or less would undo the chain's ranking.


def _threshold(odds: Floats, calibration: tuple[float, float], true_spans: int) -> float:
    """A span raises the expected F1 if its chance of being right is over half the best F1 (Lipton et al. 2014)."""
    slope, intercept = calibration
    chances = np.sort(expit(slope * odds + intercept))[::-1]
    best = np.max(2 * np.cumsum(chances) / (np.arange(1, len(chances) + 1) + true_spans))
    return float(np.clip(expit((log_odds(best / 2) - intercept) / slope), LEAST, HIGHEST_THRESHOLD))
