"""The true class of rows that several sources have voted on (Dawid and Skene 1979).

Given a row's class, its witnesses are independent:

- An annotator or a model says each class with a chance that depends on the true one.
- A rule names one class or is silent. It fires at one rate on rows of that class and at another on the rest, so its
  silence is evidence too. To the textbook model, a source that only ever says one thing says nothing.
- A classifier's scores, times a fitted sharpness, are the log-likelihood of each class.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from softcount.arrays import Bools, Floats, Ints, Matrix
from softcount.models.counts import Additive
from softcount.models.probability import log_softmax, softmax

FEWEST_FIRINGS, SURE_FIRINGS = 5, 20
"""A source that names one class so often, and never another, is a rule: among others like it, and among annotators."""
FEWEST_TELLING = 5  # of a source's votes, for anything to be said of its accuracy
USUAL_VOTES = 10  # imagined for each source, as accurate as all sources are together. Fewer let a lucky one dominate
EVEN_VOTES = 40  # imagined for each source and class, with its mistakes spread evenly. Fewer fit chance confusions
SUREST_RULE = 0.95  # the most of its class's rows that a rule is taken to fire on, so that silence never rules it out


@dataclass(frozen=True)
class Votes:
    """A `verdict` is a source together with a class that it has named."""

    cast: Matrix  # (rows, verdicts): 1 where the source named the class
    sources: Ints  # (verdicts,)
    said: Ints  # (verdicts,)
    known: Ints  # (rows,): the class of a row that is beyond dispute, and otherwise -1
    opinions: Floats  # (rows, classes): a classifier's scores, or zeros
    may_be_rules: bool = True
    checked: Bools | bool = False  # (rows,): whether a known one was drawn at random, and not for looking wrong

    @staticmethod
    def of(rows: Ints, sources: Ints, said: Ints, known: Ints, classes: int) -> "Votes":
        verdicts, columns = np.unique(sources * classes + said, return_inverse=True)
        cast = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(known), len(verdicts)))
        return Votes(cast, verdicts // classes, verdicts % classes, known, np.zeros((len(known), classes)))

    @property
    def classes(self) -> int:
        return int(self.opinions.shape[1])

    @cached_property
    def counts(self) -> Floats:
        """(verdicts,)"""
        return np.asarray(self.cast.sum(axis=0))

    @cached_property
    def is_rule(self) -> Bools:
        """(verdicts,)"""
        is_rule = are_rules(np.bincount(self.sources) == 1, np.bincount(self.sources, self.counts))
        return np.asarray(is_rule[self.sources] & self.may_be_rules)

    @cached_property
    def telling(self) -> Bools:
        """(rows,): those by which sources are judged. A lone vote's mistakes cannot be told from the classifier's."""
        is_ruled = self.cast @ self.is_rule.astype(float) > 0  # The other rules' silence is a second witness.
        return np.asarray((self.cast.sum(axis=1) > 1) | is_ruled | ((self.known >= 0) & self.checked))

    def by_source(self, values: Floats) -> Floats:
        """Sums over each source's verdicts."""
        owners = sparse.csr_array((np.ones(len(self.sources)), (self.sources, np.arange(len(self.sources)))))
        return np.asarray(owners @ values)

    def tallies(self) -> Floats:
        """(rows, classes): each row's votes. A rule's counts for less the more it fires, as a common word does."""
        weights = np.where(self.is_rule, self.counts**-0.5, 1.0)
        return self.clamped(self.cast @ (weights[:, None] * np.eye(self.classes)[self.said]) + 1e-12)

    def clamped(self, posteriors: Floats) -> Floats:
        posteriors[self.known >= 0] = np.eye(self.classes)[self.known[self.known >= 0]]
        return posteriors


def are_rules(says_one_thing: Bools, votes: Floats | Ints) -> Bools:
    """For each source, from whether all its votes are alike, and their number. A person's few may be so by chance."""
    busy = votes >= FEWEST_FIRINGS
    are_usual = 2 * np.sum(says_one_thing & busy) >= busy.sum()
    return np.asarray(says_one_thing & (busy if are_usual else votes >= SURE_FIRINGS))


@dataclass(frozen=True)
class VoteCounts(Additive):
    verdicts: Floats  # (verdicts, classes): how often each was given to telling rows of each true class
    rows: Floats  # (classes,)
    slope: float  # of the expected log-likelihood in the classifier's sharpness
    curvature: float
    log_likelihood: float


@dataclass(frozen=True)
class DawidSkene:
    log_shares: Floats  # (classes,)
    evidence: Floats  # (verdicts, classes): the log-likelihood of each, less that of silence if it is a rule's
    silence: Floats  # (classes,): the log-likelihood that no rule fires
    sharpness: float
    accuracies: Floats  # (sources,): the share of each one's votes that are right

    @staticmethod
    def start(votes: Votes) -> "DawidSkene":
        """The model under which each row's class is what its votes say."""
        blank = DawidSkene(np.zeros(votes.classes), np.zeros(0), np.zeros(0), 0.0, np.zeros(0))
        tallies = votes.tallies()
        return blank.maximise(votes, blank._count(votes, tallies / tallies.sum(axis=1, keepdims=True), 0.0))

    def posteriors(self, votes: Votes) -> Floats:
        return votes.clamped(softmax(self._log_joint(votes)))

    def expect(self, votes: Votes) -> VoteCounts:
        joint = self._log_joint(votes)
        posteriors = votes.clamped(softmax(joint))
        # For any class that a row may have, the likelihood of its votes is their joint one over that class's posterior.
        best = np.arange(len(joint)), posteriors.argmax(axis=1)
        return self._count(votes, posteriors, float(np.sum(joint[best] - np.log(posteriors[best]))))

    def maximise(self, votes: Votes, counts: VoteCounts) -> "DawidSkene":
        """The sharpness takes one step of Newton's method."""
        classes, is_right = votes.classes, np.eye(votes.classes, dtype=bool)[votes.said]
        right, cast = votes.by_source(counts.verdicts[is_right]), votes.by_source(counts.verdicts.sum(axis=1))
        usual = (right.sum() + 1) / (cast.sum() + 2)
        accuracies = (right + USUAL_VOTES * usual) / (cast + USUAL_VOTES)
        accuracy = accuracies[votes.sources, None]

        even = np.where(is_right, accuracy, (1 - accuracy) / (classes - 1))
        seen = votes.by_source(counts.verdicts)[votes.sources]
        evidence = np.log((counts.verdicts + EVEN_VOTES * even) / (seen + EVEN_VOTES))

        rules = votes.is_rule
        rates = _firing_rates(votes.counts[rules], accuracy[rules, 0], is_right[rules], counts.rows)
        evidence[rules] = np.log(rates) - np.log1p(-rates)
        return replace(
            self,
            log_shares=np.log((counts.rows + 1) / (counts.rows.sum() + classes)),
            evidence=evidence,
            silence=np.log1p(-rates).sum(axis=0),
            sharpness=max(self.sharpness + counts.slope / (counts.curvature + 1), 0.0),
            accuracies=accuracies,
        )

    def _log_joint(self, votes: Votes) -> Floats:
        return np.asarray(self._log_prior(votes) + votes.cast @ self.evidence + self.silence)

    def _log_prior(self, votes: Votes) -> Floats:
        return log_softmax(self.log_shares + self.sharpness * votes.opinions)

    def _count(self, votes: Votes, posteriors: Floats, log_likelihood: float) -> VoteCounts:
        prior, opinions = np.exp(self._log_prior(votes)), votes.opinions
        expected = np.sum(prior * opinions, axis=1)
        return VoteCounts(
            verdicts=votes.cast.T @ (votes.telling[:, None] * posteriors),
            rows=posteriors.sum(axis=0),
            slope=float(np.sum(posteriors * opinions) - expected.sum()),
            curvature=float(np.sum(prior * opinions**2) - expected @ expected),
            log_likelihood=log_likelihood,
        )


def _firing_rates(firings: Floats, accuracies: Floats, is_own: Bools, rows: Floats) -> Floats:
    """(rules, classes). A rule that fires on more rows than its class has must be wrong about the rest."""
    own_rows = is_own @ rows
    on_own = np.clip(accuracies * firings / (own_rows + 1), 1e-6, SUREST_RULE)
    on_others = np.clip((firings - on_own * own_rows) / (rows.sum() - own_rows + 1), 1e-6, SUREST_RULE)
    return np.asarray(np.where(is_own, np.maximum(on_own, on_others)[:, None], on_others[:, None]))
