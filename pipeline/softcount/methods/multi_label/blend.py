"""A blend of linear models that labels the corpus for itself, for all labels at once.

A trial first runs the rounds on each fold and a sample of the corpus, to find each round's weights. The same rounds
then run on all the labelled rows, with one pass over the whole corpus for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from softcount.arrays import Floats, Matrix
from softcount.methods.classification.auto.training import Statistics
from softcount.methods.multi_label.candidates import SelfTrained, Supervised
from softcount.methods.multi_label.problem import LabelledSets, Problem
from softcount.methods.multi_label.stacking import Evidence, Stack
from softcount.methods.rounds import Loop, Outcome, Record, iterate, once
from softcount.models.classification.centroids import Centroids, Totals
from softcount.models.classification.linear import Linear
from softcount.models.classification.naive_bayes import NaiveBayes, SoftCounts
from softcount.models.classification.row_scorers import ViewScorer
from softcount.models.counts import Additive
from softcount.models.multi_label.scorer import BLOCK_CELLS, LabelScorer, sigmoid
from softcount.models.rows import Rows, View

MOST_ROUNDS = 2  # Each is a pass over the corpus, and the second already changes little.
LABELLED_WEIGHT = 3.0  # in the totals, beside 1 for an unlabelled row


@dataclass(frozen=True)
class Round:
    """One round of the trial. Round 0 has only the supervised candidates."""

    stack: Stack
    held_out: Floats | None = None  # (held-out rows, labels) log-odds, fold after fold
    on_sample: tuple[Floats, ...] = ()  # each fold's (sample rows, labels) log-odds


@dataclass(frozen=True, kw_only=True)
class Blended(Outcome[LabelScorer]):
    trial: Round  # the last
    weights: dict[str, float]  # by the candidates' names


@dataclass(frozen=True)
class Blend:
    supervised: tuple[Supervised, ...]
    self_trained: tuple[SelfTrained, ...] = ()

    def __add__(self, other: "Blend") -> "Blend":
        return Blend(self.supervised + other.supervised, self.self_trained + other.self_trained)

    def labels_alone(self) -> "Blend":
        """The baseline: the same blend without the candidates that learn from the corpus."""
        return Blend(self.supervised)

    def __call__(self, problem: Problem, loop: Loop) -> Blended:
        loop = replace(loop, rounds=min(loop.rounds, MOST_ROUNDS) if self.self_trained else 0)
        trial = once(lambda: self._trial(problem, loop), loop.stage(f"trial of {loop.rounds} rounds"))
        labelled = problem.labelled
        fixed = [candidate.fit(labelled) for candidate in self.supervised]

        def step(scorer: LabelScorer, round: int) -> tuple[LabelScorer, Record]:
            statistics = problem.corpus.sum("soft-label", _soft_totals, scorer, self._views, len(labelled.rates))
            learned = self._self_trained(statistics, labelled)
            improved = self._scorer([*fixed, *learned], trial[round].stack, labelled)
            before, after = (one.log_odds(problem.sample) > 0 for one in (scorer, improved))
            return improved, {"change": float((before != after).any(axis=1).mean())}

        outcome = iterate(lambda: self._scorer(fixed, trial[0].stack, labelled), step, loop)
        last = trial[len(outcome.history)]
        names = [candidate.name for candidate in self._candidates]
        return Blended(
            model=outcome.model,
            history=outcome.history,
            stop_reason=outcome.stop_reason if self.self_trained else "labelled rows only",
            trial=last,
            weights=dict(zip(names, last.stack.weights.tolist(), strict=False)),
        )

    @property
    def _candidates(self) -> tuple[Supervised | SelfTrained, ...]:
        return self.supervised + self.self_trained

    @property
    def _views(self) -> list[View]:
        return [candidate.counted for candidate in self.self_trained]

    def _trial(self, problem: Problem, loop: Loop) -> list[Round]:
        priors, fixed = np.array([candidate.prior for candidate in self._candidates]), len(self.supervised)
        if not problem.folds:
            return [Round(Stack.usual(priors[:fixed])), *[Round(Stack.usual(priors))] * loop.rounds]
        folds, sample = problem.folds, problem.sample
        present = np.concatenate([fold.held_out.present for fold in folds])
        rates = np.concatenate([np.tile(fold.training.rates, (len(fold.held_out), 1)) for fold in folds])
        # A fold's models are large, so only their scores are kept: for its held-out rows, and then for the sample.
        scored = [Rows.joined([fold.held_out.rows.only(list(sample.matrices)), sample]) for fold in folds]

        def stacked(scores: Sequence[Floats]) -> Round:
            ends = [len(fold.held_out) for fold in folds]
            held_out = Evidence(np.hstack([one[:, :end] for one, end in zip(scores, ends, strict=True)]), rates)
            stack = Stack.fitted(held_out, present, priors[: len(held_out.scores)])
            on_sample = tuple(
                stack.log_odds(Evidence(one[:, end:], fold.training.rates))
                for one, end, fold in zip(scores, ends, folds, strict=True)
            )
            return Round(stack, stack.log_odds(held_out), on_sample)

        supervised = []
        for number, fold in enumerate(folds):
            models = [candidate.fit(fold.training) for candidate in self.supervised]
            supervised.append(_scores(self.supervised, models, scored[number]))
        rounds = [stacked(supervised)]
        for _ in range(loop.rounds):
            scores = []
            for number, fold in enumerate(folds):
                statistics = _totals(sample, sigmoid(rounds[-1].on_sample[number]), 1.0, self._views)
                models = self._self_trained(statistics, fold.training)
                scores.append(np.vstack([supervised[number], _scores(self.self_trained, models, scored[number])]))
            rounds.append(stacked(scores))
        return [replace(one, on_sample=()) for one in rounds]  # Those are large, and only the next round reads them.

    def _self_trained(self, of_corpus: Statistics, labelled: LabelledSets) -> list[Linear]:
        weights = LABELLED_WEIGHT * labelled.weights[:, None]
        statistics = of_corpus + _totals(labelled.rows, labelled.present, weights, self._views)
        models = []
        for candidate, counts in zip(self.self_trained, statistics.by_view, strict=True):
            width = candidate.counted.of(labelled.rows).shape[1]
            models.append(candidate.fit(_dense_totals(counts, width), labelled))
        return models

    def _scorer(self, models: Sequence[Linear], stack: Stack, labelled: LabelledSets) -> LabelScorer:
        """The weighted sum of the models, as one linear model for each view."""
        sums: dict[View, Floats] = {}
        bias = stack.offsets(labelled.rates)
        for candidate, model, weight in zip(self._candidates, models, stack.weights.tolist(), strict=False):
            sums[candidate.view] = sums.get(candidate.view, 0) + weight * model.weights
            bias = bias + weight * model.bias
        shared = bias / len(sums)
        parts = tuple(ViewScorer(view, Linear(np.ascontiguousarray(total), shared)) for view, total in sums.items())
        return LabelScorer(parts, stack.calibration)


def _scores(candidates: Sequence[Supervised | SelfTrained], models: Sequence[Linear], rows: Rows) -> Floats:
    """(candidates, rows, labels)."""
    pairs = zip(candidates, models, strict=True)
    return np.array([model.scores(candidate.view.of(rows)) for candidate, model in pairs], np.float32)


def _soft_totals(rows: Rows, scorer: LabelScorer, views: Sequence[View], labels: int) -> Statistics:
    blocks = rows.blocks(max(4 * BLOCK_CELLS // labels, 1))  # Each block's counts must be merged, so fewer are faster.
    return reduce(Statistics.__add__, (_totals(block, scorer.probabilities(block), 1.0, views) for block in blocks))


def _totals(rows: Rows, probabilities: Floats, weights: Floats | float, views: Sequence[View]) -> Statistics:
    """The sums of each view's features, for each label's rows and then for all rows."""
    targets = (weights * np.column_stack([probabilities, np.ones(len(rows), np.float32)])).astype(np.float32)
    return Statistics(tuple(_count_features(view.of(rows), targets) for view in views))


def _count_features(matrix: Matrix, targets: Floats) -> Additive:
    """A shard sends counts only for the terms that it has."""
    return NaiveBayes.count(matrix, targets) if sparse.issparse(matrix) else Centroids.count(matrix, targets)


def _dense_totals(counts: Additive, width: int) -> Totals:
    if isinstance(counts, SoftCounts):
        sums = np.zeros((width, len(counts.rows)), np.float32)
        sums[counts.terms.rows] = counts.terms.values
        return Totals(sums, counts.rows)
    assert isinstance(counts, Totals)
    return counts
