"""`--method auto`: the blend of the candidates that suit a job's features, or the baseline if that does better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.features.encoder import Encoder
from softcount.features.kinds import TABLE, is_encoder
from softcount.methods.classification.auto.blend import Blend
from softcount.methods.classification.auto.candidates import (
    Candidates,
    CorpusLsa,
    FromLabels,
    learn_corpus_lsa,
    of_encoder,
    of_others,
    of_terms,
)
from softcount.methods.classification.auto.links import Softmax
from softcount.methods.classification.auto.trial import Trial
from softcount.methods.classification.baseline import baseline_of_terms, terms_among
from softcount.methods.classification.class_mix import MixSource
from softcount.methods.classification.cross_validation import HeldOut, Split, folds_of
from softcount.methods.classification.problem import FEWEST_ROWS, Problem, Supervised, ViewLearner
from softcount.methods.classification.setup import Setup
from softcount.methods.rounds import Loop, Outcome
from softcount.metrics.significance import comparison
from softcount.models.classification.kernel_ridge import KernelRidge
from softcount.models.classification.linear import Logistic
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import Examples, View

BASELINE_PRIOR, TABLE_PRIOR = 0.16, 2.0  # The second is for a table, whose classes are seldom its clusters.


class Grounds(StrEnum):
    """Why the candidates have the weights that they have."""

    EVIDENCE = "evidence"
    NO_GAIN = "no gain"
    ANOTHER_DOMAIN = "another domain"
    NOTHING_TO_HOLD_OUT = "nothing to hold out"
    NO_FOLDS = "no folds"
    EARLIER_FIT = "earlier fit"


@dataclass(frozen=True, kw_only=True)
class Choice(Outcome[RowScorer]):
    """A model, and how it was chosen."""

    classes: tuple[str, ...]
    weights: Mapping[str, float]  # by the candidates' names
    reason: Grounds
    lsa: CorpusLsa | None
    used_corpus: bool = True  # false for the baseline as it stands
    trial: Trial | None = None
    held_out: HeldOut | None = None  # this model's scores in the trial


@dataclass(frozen=True)
class Auto:
    encoder: Encoder
    classes: Mapping[str, str]  # each one's label, and the text that says what it is about
    baseline: ViewLearner
    smoothing: float = 0.03
    dimensions: int = 200
    folds: int = 4
    dev: Examples | None = None

    def __call__(self, problem: Problem, loop: Loop) -> Outcome[RowScorer]:
        if problem.mix is None or problem.size < FEWEST_ROWS:
            return Supervised(self.baseline)(problem, loop)
        lsa, labelled = self.lsa(problem), problem.labelled
        blend = Blend(self.candidates(problem, lsa), Softmax(problem.mix_estimate))
        splits = [Split(labelled, self.dev)] if self.dev else folds_of(labelled, self.folds, problem.seed)
        if not splits:
            reason = Grounds.NOTHING_TO_HOLD_OUT if self.folds > 1 else Grounds.NO_FOLDS
            return self._trained(blend, problem, blend.untested_weights, loop, reason, lsa)

        foreign = problem.mix_source is MixSource.ANOTHER_DOMAIN and not self.dev
        trial = blend.trial(problem, splits, loop, foreign)
        if foreign or self._is_worth_using(trial, problem):
            reason = Grounds.ANOTHER_DOMAIN if foreign else Grounds.EVIDENCE
            choice = self._trained(blend, problem, trial.weights, loop, reason, lsa)
            return replace(choice, trial=trial, held_out=trial.blend)

        # The baseline stands as it is, unless the user has stated a class mix for it to be held to.
        stated = problem.mix_source is MixSource.STATED
        weights = [np.array([trial.weights[0].sum()])]
        alone = Blend(Candidates(blend.candidates.supervised[:1]), blend.link)
        outcome = alone.train(problem, weights, Loop(0)) if stated else Supervised(self.baseline)(problem, loop)
        return Choice(
            model=outcome.model,
            history=(),
            stop_reason="labelled rows only",
            classes=tuple(self.classes),
            weights={name: float(at == 0) for at, name in enumerate(blend.candidates.names[: len(trial.alone)])},
            reason=Grounds.NO_GAIN,
            lsa=lsa,
            used_corpus=stated,
            trial=trial,
            held_out=replace(trial.baseline, scores=trial.alone[0]) if stated else trial.baseline,
        )

    def refit(self, earlier: Choice, problem: Problem, loop: Loop) -> Choice:
        """Fit other labels on the same encoded corpus, quickly: with the `earlier` fit's LSA and weights, and no trial.

        If the classes are the same, the earlier model labels the corpus first, and so a round or two are enough.
        """
        blend = Blend(self.candidates(problem, earlier.lsa), Softmax(problem.mix_estimate))
        usual = zip(blend.candidates.names, blend.untested_weights[-1], strict=True)
        weights = np.array([earlier.weights.get(name, weight) for name, weight in usual])
        goes_on = earlier.classes == tuple(self.classes) and earlier.history and loop.rounds
        start = earlier.model if goes_on and isinstance(earlier.model, ProductOfExperts) else None
        return self._trained(blend, problem, [weights], loop, Grounds.EARLIER_FIT, earlier.lsa, start)

    def _trained(
        self,
        blend: Blend,
        problem: Problem,
        weights: Sequence[Floats],
        loop: Loop,
        reason: Grounds,
        lsa: CorpusLsa | None,
        start: ProductOfExperts | None = None,
    ) -> Choice:
        outcome = blend.train(problem, weights, loop, start)
        return Choice(
            model=outcome.model,
            history=outcome.history,
            stop_reason=outcome.stop_reason,
            classes=tuple(self.classes),
            weights=outcome.weights,
            reason=reason,
            lsa=lsa,
        )

    def _is_worth_using(self, trial: Trial, problem: Problem) -> bool:
        """Unless it is clearly worse than the baseline. On a table it must be clearly better."""
        weights = trial.blend.weights(None if self.dev else problem.mix_estimate.for_scoring)
        groups = self.dev.groups if self.dev else None  # Folds hold out one row of a group.
        low, high = comparison(trial.blend.right, trial.baseline.right, weights, groups)["gain_interval"]
        return bool(low > 0 if self._is_table else high >= 0)

    @property
    def _is_table(self) -> bool:
        """A table's classes are seldom its clusters."""
        return self.baseline.view.names == (TABLE,)

    def lsa(self, problem: Problem) -> CorpusLsa | None:
        terms, _ = terms_among(self.encoder, self.baseline.view, problem.sample)
        return learn_corpus_lsa(terms, problem.sample, self.dimensions, problem.seed) if terms.names else None

    def candidates(self, problem: Problem, lsa: CorpusLsa | None) -> Candidates:
        """All the terms are one view, and each other set of features is another."""
        sample, labelled, baseline = problem.sample, problem.labelled, self.baseline
        prior = TABLE_PRIOR if self._is_table else BASELINE_PRIOR
        found = Candidates((FromLabels("supervised", baseline.view, baseline.learner, prior),))
        terms, others = terms_among(self.encoder, baseline.view, sample)
        if lsa:
            if beside := baseline_of_terms(baseline, self.encoder, problem, tuple(self.classes)):
                found += Candidates((FromLabels("ridge on terms", terms, beside.learner, BASELINE_PRIOR),))
            ridge = (beside or baseline).learner
            assert isinstance(ridge, KernelRidge)
            found += of_terms(terms, ridge.names, lsa, self.smoothing, labelled)
        for name, title in zip(others, _titles(others), strict=True):
            if (view := View((name,))) != baseline.view:
                found += Candidates((FromLabels(f"logistic on {title}", view, Logistic(), 0.1),))
            if is_encoder(name):
                names = self.encoder.steps[name].encode(pa.table({"text": list(self.classes.values())}), {})
                found += of_encoder(view, title, sample, labelled, names)
            else:
                found += of_others(view, title, self.smoothing, sample)
        return found


def build(setup: Setup) -> Auto:
    assert setup.encoder
    return Auto(
        encoder=setup.encoder,
        classes=setup.classes,
        baseline=setup.baseline,
        smoothing=setup.options.smoothing,
        dimensions=setup.dimensions,
        folds=setup.folds,
        dev=setup.dev,
    )


def _titles(names: list[str]) -> list[str]:
    """Short names, such as `embedding`, which are numbered if two would be the same."""
    kinds = [name.partition(":")[0] for name in names]
    return [f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind for at, kind in enumerate(kinds)]
