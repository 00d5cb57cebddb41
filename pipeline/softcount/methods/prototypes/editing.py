"""Editing: drop the rows that their neighbours misclassify (Wilson 1972), with the corpus's help (Guan et al. 2009)."""

from dataclasses import dataclass, replace

import numpy as np

from softcount.methods.classification.problem import Problem, ViewLearner, drawn
from softcount.methods.classification.pseudo_labels import PseudoLabels, Shortlist
from softcount.methods.classification.wrappers.tri_training import TriTraining
from softcount.methods.prototypes.rule import Condensed, Prototypes, Rule, shuffled
from softcount.methods.rounds import Loop, Outcome
from softcount.models.classification.row_scorers import MajorityVote, RowScorer
from softcount.models.neighbours.nearest import votes
from softcount.models.rows import Examples, Rows

TRI_TRAINING_ROUNDS = 2
WATCHED_ROWS = 1000  # enough to measure a round's change


@dataclass(frozen=True)
class KeepAll:
    """Plain k-NN. A budget leaves it a random part of the labelled rows."""

    rule: Rule

    def __call__(self, problem: Problem, loop: Loop) -> Condensed:
        return _outcome(self.rule, Prototypes.of(self.rule.seen(problem.labelled)), problem.seed)


@dataclass(frozen=True)
class Editing:
    """Wilson's rule, on the labelled rows alone."""

    rule: Rule

    def __call__(self, problem: Problem, loop: Loop) -> Condensed:
        labelled = self.rule.seen(problem.labelled)
        kept = Prototypes.of(edit(self.rule, labelled, labelled.take(np.arange(0))))
        return _outcome(self.rule, kept, problem.seed)


@dataclass(frozen=True)
class SemiSupervisedEditing:
    """Editing in which the corpus's rows vote too, where three tri-trained learners agree on their label."""

    rule: Rule
    view_learners: tuple[ViewLearner, ViewLearner, ViewLearner]
    keep: bool = False  # whether those rows may be kept, once edited in their turn
    pool: int = 10_000  # about how many rows of the corpus take part

    def __call__(self, problem: Problem, loop: Loop) -> Condensed:
        labelled = self.rule.seen(problem.labelled)
        agreed, trained = self._agreed(problem, loop)
        kept = Prototypes.of(edit(self.rule, labelled, agreed))
        if self.keep:
            kept = replace(kept, pseudo_labelled=edit(self.rule, agreed, labelled))
        return replace(_outcome(self.rule, kept, problem.seed), history=trained.history)

    def _agreed(self, problem: Problem, loop: Loop) -> tuple[Examples, Outcome[RowScorer]]:
        corpus = problem.corpus.map(drawn, self.pool / max(problem.size, 1), problem.seed).cache("pool")
        small = Problem.of(problem.labelled, corpus, problem.seed, WATCHED_ROWS)
        tri_training = TriTraining(self.view_learners, resample=False, error_test=False)
        trained = tri_training(small, replace(loop, rounds=TRI_TRAINING_ROUNDS, tolerance=0))
        assert isinstance(trained.model, MajorityVote)
        offers = corpus.map(_unanimous, trained.model.scorers, problem.seed)
        return offers.sum("agreement", Shortlist.of, small.size).rows.examples(small, self.rule.view), trained


def edit(rule: Rule, examples: Examples, others: Examples) -> Examples:
    """Keep the `examples` that their neighbours, among them and `others`, classify correctly.

    A class that would vanish keeps its best-supported row.
    """
    both, labels = examples + others, examples.labels
    points = rule.knn.points(rule.view.of(both.rows))
    shares = votes(points[: len(examples)], points, both.targets, rule.knn.k, leave_out=True)
    right, support = shares.argmax(axis=1) == labels, shares[np.arange(len(labels)), labels]
    for label in np.setdiff1d(labels, labels[right]):
        right[np.where(labels == label, support, -1).argmax()] = True
    return examples.take(right)


def _unanimous(rows: Rows, scorers: tuple[RowScorer, ...], seed: int) -> PseudoLabels:
    answers = np.array([scorer.scores(rows).argmax(axis=1) for scorer in scorers])
    offered = PseudoLabels.of(rows.numbers, answers[0], rows.draws(seed, 1), round=0, source=0)
    return offered.take((answers == answers[0]).all(axis=0))


def _outcome(rule: Rule, kept: Prototypes, seed: int) -> Condensed:
    """Cut the prototypes down to the budget, keeping labelled rows before pseudo-labelled ones."""
    labelled = shuffled(kept.labelled, seed).take(np.arange(min(rule.limit, len(kept.labelled))))
    room = min(rule.limit - len(labelled), len(kept.pseudo_labelled))
    return rule.outcome(Prototypes(labelled, kept.pseudo_labelled.take(np.arange(room))), (), "finished")
