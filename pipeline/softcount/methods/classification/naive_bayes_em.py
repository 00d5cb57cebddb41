"""Semi-supervised Naive Bayes (Nigam et al. 2000): the shared EM loop, with labelled rows in every M-step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.class_mix import bias_rows, bias_towards
from softcount.methods.classification.problem import Problem, ViewLearner
from softcount.methods.classification.setup import Setup
from softcount.methods.classification.soft_labels import soft_counts
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop, Outcome
from softcount.models.classification.naive_bayes import Mixture, NaiveBayes, SoftCounts
from softcount.models.classification.rounded_naive_bayes import RoundedCounts, RoundedMixture
from softcount.models.classification.row_scorers import RowScorer, ViewScorer, linear_parts
from softcount.models.rows import Rows, View

M = TypeVar("M", Mixture, RoundedMixture)

START_SPREAD = 1.5
MANY_CLASSES = 32  # With more, exact tables of terms by classes are slow to fill and to send.
BASELINE_WEIGHT = 0.25  # of an unlabelled row, when EM starts from the baseline. Other starts keep the textbook's 1


@dataclass(frozen=True)
class NaiveBayesEm:
    """`start` is the labelled rows, chance, a simpler model to be trained on them, or one that is trained already."""

    view: View
    learner: NaiveBayes
    start: Literal["labelled", "random"] | ViewLearner | ViewScorer = "labelled"
    weight: float = 1.0  # of an unlabelled row
    components: int = 1
    hard: bool = False
    restarts: int = 1

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        if not (loop.rounds and problem.size):
            plain = self.learner.fit(self.view.of(problem.labelled.rows), problem.labelled.targets)
            return Outcome(ViewScorer(self.view, plain), (), "round limit" if problem.size else "no unlabelled rows")
        if self._may_round(problem.labelled.classes):
            return self._with_rounding(problem, loop)
        loops = [loop] if self.restarts == 1 else [loop.stage(f"start {n + 1}") for n in range(self.restarts)]
        attempts = (self._attempt(problem, one, number) for number, one in enumerate(loops))
        best = max(attempts, key=lambda outcome: outcome.history[-1]["objective"])
        return Outcome(ViewScorer(self.view, best.model), best.history, best.stop_reason)

    def _attempt(self, problem: Problem, loop: Loop, number: int) -> Outcome[Mixture]:
        labelled, held = self.view.of(problem.labelled.rows), self._holder(problem.mix, problem.sample)

        def known(model: Mixture) -> SoftCounts:
            return model.expect_labelled(labelled, problem.labelled.targets)

        def maximise(model: Mixture, counts: SoftCounts) -> Mixture:
            improved = self.learner.estimate(known(model) + counts.scaled(self.weight), labelled.shape[1])
            return held(replace(improved, components=self.components, hard=self.hard))

        first = partial(self._first, problem, np.random.default_rng([problem.seed, number]))
        return expectation_maximisation(
            problem.corpus.map(self.view.of),
            lambda: held(first()),
            maximise,
            loop,
            log_prior=lambda model: known(model).log_likelihood + self.learner.log_prior(model),
            describe=lambda model: problem.observe(ViewScorer(self.view, model)),
            weight=self.weight,
        )

    def _may_round(self, classes: int) -> bool:
        """Only the default start does. The textbook's keep their exact counts."""
        plain = self.components == 1 and not self.hard
        return classes > MANY_CLASSES and plain and isinstance(self.start, ViewLearner) and self.start.view == self.view

    def _with_rounding(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        labelled = self.learner.count(self.view.of(problem.labelled.rows), problem.labelled.targets)
        corpus, smoothing = problem.corpus.map(self.view.of), self.learner.smoothing
        held = self._holder(problem.mix, problem.sample.thinned(bias_rows(problem.labelled.classes)))

        def estimate(counts: RoundedCounts) -> RoundedMixture:
            return held(RoundedMixture.estimate(labelled, counts, self.weight, smoothing))

        outcome = expectation_maximisation(
            corpus,
            lambda: estimate(corpus.sum("start", RoundedCounts.under, *linear_parts(self._labeller(problem)))),
            lambda _, counts: estimate(counts),
            loop,
            log_prior=lambda model: model.log_likelihood(labelled, smoothing),
            describe=lambda model: problem.observe(ViewScorer(self.view, model)),
            weight=self.weight,
        )
        return Outcome(ViewScorer(self.view, outcome.model.mixture), outcome.history, outcome.stop_reason)

    def _holder(self, mix: Floats | None, rows: Rows) -> Callable[[M], M]:
        """A function that holds a model to the class mix on these rows of the corpus."""
        sample = self.view.of(rows)
        return lambda model: model if mix is None else model.shifted(bias_towards(mix, model.scores(sample)))

    def _labeller(self, problem: Problem) -> RowScorer:
        """A model of a few rows is so timid that its own soft labels would hardly differ from class to class."""
        assert not isinstance(self.start, str)
        if isinstance(self.start, ViewScorer):
            return self.start
        learner, view = self.start.learner, self.start.view
        fitted = learner.fit(view.of(problem.labelled.rows), problem.labelled.targets)
        return problem.tempered(ViewScorer(view, fitted), START_SPREAD)

    def _first(self, problem: Problem, random: np.random.Generator) -> Mixture:
        matrix, targets = self.view.of(problem.labelled.rows), problem.labelled.targets
        counts = self.learner.count(matrix, targets)
        if self.start == "random":
            counts = self.learner.count_at_random(self.view.of(problem.sample), targets.shape[1], random)
        elif self.start != "labelled":
            labeller = self._labeller(problem)
            counts += problem.corpus.sum("start", soft_counts, self.learner, self.view, labeller, self.weight)
        model = replace(self.learner.estimate(counts, matrix.shape[1]), hard=self.hard)
        return model if self.components == 1 else model.split(self.components, random)


def build(setup: Setup) -> NaiveBayesEm:
    options = setup.options
    setup.learner("naive-bayes", setup.view)  # which refuses features that are not counts of terms
    starts: dict[str, Any] = {"baseline": setup.baseline, "labelled": "labelled", "random": "random"}
    weight = setup.weight
    if options.unlabelled_weight is None and options.start == "baseline" and not setup.labelled.is_seed.all():
        weight = BASELINE_WEIGHT
    return NaiveBayesEm(
        view=setup.view,
        learner=NaiveBayes(options.smoothing),
        start=setup.earlier or starts[options.start],
        weight=weight,
        components=options.components,
        hard=options.method == "hard-em",
        restarts=options.restarts,
    )
