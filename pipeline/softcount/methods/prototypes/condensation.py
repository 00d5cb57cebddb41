"""The condensed nearest neighbour rule (Hart 1968), and its semi-supervised form (Søgaard 2011).

Rows are swept in a seeded random order: a file sorted by class would otherwise spend the budget on its first classes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats, Ints
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.pseudo_labels import PseudoLabels, Shortlist
from softcount.methods.prototypes.rule import Condensed, Prototypes, Rule, shuffled
from softcount.methods.rounds import Loop, Record, iterate
from softcount.models.classification.row_scorers import RowScorer
from softcount.models.probability import softmax
from softcount.models.rows import Examples, Rows

CANDIDATES = 10_000  # the most that one pass brings back
ORDER = 1  # the random stream of the sweep's order, distinct from the one that chose the sample


@dataclass(frozen=True)
class Cnn:
    """A round is a sweep, which keeps each labelled row that the rows kept so far get wrong."""

    rule: Rule

    def __call__(self, problem: Problem, loop: Loop) -> Condensed:
        labelled = shuffled(self.rule.seen(problem.labelled), problem.seed)
        return _condense(self.rule, problem, loop, lambda kept: self.rule.sweep(kept, labelled))


@dataclass(frozen=True)
class Scnn:
    """CNN over the labelled rows that were wrong or doubtful in a first sweep, then over confident pseudo-labels."""

    rule: Rule
    teacher: RowScorer | None = None  # by default, k-NN on all the labelled rows
    doubt: float = 0.55  # a labelled row is doubtful if its class gets less of the vote
    threshold: float = 0.90  # the teacher's confidence above which a row of the corpus is offered
    margin: float = 0.0  # the last sweep too keeps a row whose class gets less of the vote
    candidates: int = CANDIDATES

    def __call__(self, problem: Problem, loop: Loop) -> Condensed:
        rule, labelled = self.rule, shuffled(self.rule.seen(problem.labelled), problem.seed)
        teacher = self.teacher or rule.scorer(labelled)
        doubtful = replace(rule, budget=None).sweep(Prototypes.none(labelled), labelled, doubt=self.doubt).labelled

        def sweep(kept: Prototypes) -> Prototypes:
            if self.teacher and not len(kept) and len(missing := np.flatnonzero(~labelled.targets.any(axis=0))):
                kept = replace(kept, pseudo_labelled=_exemplars(problem, teacher, rule, missing))
            return self._sweep_corpus(problem, teacher, rule.sweep(kept, doubtful, doubt=self.margin))

        return _condense(rule, problem, loop, sweep)

    def _sweep_corpus(self, problem: Problem, teacher: RowScorer, kept: Prototypes) -> Prototypes:
        """Sweep the corpus's confident pseudo-labels in random order, in batches that double in size.

        The whole first batch is swept on the client, exactly as published. For each later one, the workers classify its
        rows with the prototypes kept so far, and send only those that are misclassified or within the margin.
        """
        start, frozen = 0.0, None
        while start < 1 and len(kept) < self.rule.limit:
            stop = max(2 * start, self.candidates / max(problem.size, 1))
            batch = problem.corpus.map(_between, start, stop, problem.seed)
            offers = batch.map(_candidates, replace(self, teacher=teacher), frozen, problem.seed)
            shortlist = offers.sum("candidates", Shortlist.of, self.candidates)
            offered = shortlist.rows.examples(problem, self.rule.view)
            kept = self.rule.sweep(kept, offered, pseudo=True, doubt=self.margin)
            start = -shortlist.rows.priorities[-1] if shortlist.offered > self.candidates else stop
            frozen = self.rule.scorer(kept.examples)
        return kept


def _condense(rule: Rule, problem: Problem, loop: Loop, sweep: Callable[[Prototypes], Prototypes]) -> Condensed:
    def step(kept: Prototypes, round: int) -> tuple[Prototypes, Record]:
        grown = sweep(kept)
        record = {"kept": len(grown), "change": 1 - len(kept) / len(grown)}
        return grown, record | problem.observe(rule.scorer(grown.examples))

    outcome = iterate(lambda: Prototypes.none(rule.seen(problem.labelled)), step, loop)
    return rule.outcome(outcome.model, outcome.history, outcome.stop_reason)


def _between(rows: Rows, start: float, stop: float, seed: int) -> Rows:
    places = rows.draws(seed, ORDER)
    return rows.take((start < places) & (places <= stop))


def _candidates(rows: Rows, method: Scnn, frozen: RowScorer | None, seed: int) -> PseudoLabels:
    assert method.teacher
    posteriors = softmax(method.teacher.scores(rows))
    sure = (posteriors.max(axis=1) > method.threshold) & rows.only(method.rule.view.names).filled
    rows, labels = rows.take(sure), posteriors.argmax(axis=1)[sure]
    offered = PseudoLabels.of(rows.numbers, labels, -rows.draws(seed, ORDER), round=0, source=0)
    if not frozen:
        return offered
    shares = softmax(frozen.scores(rows))
    return offered.take((shares.argmax(axis=1) != labels) | (shares.max(axis=1) < method.margin))


def _exemplars(problem: Problem, teacher: RowScorer, rule: Rule, classes: Ints) -> Examples:
    """Find the teacher's likeliest row for each class that has no labelled row, so that every class has a prototype."""
    best = problem.corpus.sum("exemplars", _likeliest, teacher, classes, problem.labelled.classes)
    return best.rows.examples(problem, rule.view)


def _likeliest(rows: Rows, teacher: RowScorer, classes: Ints, count: int) -> Shortlist:
    chances: Floats = softmax(teacher.scores(rows))[:, classes]
    best = chances.argmax(axis=0) if len(rows) else classes[:0]
    offers = PseudoLabels.of(rows.numbers[best], classes[: len(best)], chances[best, np.arange(len(best))], 0, 0)
    return Shortlist.of(offers, count, np.ones(count, np.int64))
