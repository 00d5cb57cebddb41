"""Try a few different methods, blend those that held-out rows speak for, and train those on the whole corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.auto.distillation import SPREAD
from softcount.methods.classification.auto.weighing import Candidate, weigh
from softcount.methods.classification.mix_estimate import MixEstimate
from softcount.methods.classification.problem import Problem
from softcount.methods.classification.validation.calibration import calibrated
from softcount.methods.classification.validation.cross_validation import Validation, cross_validate, validate
from softcount.methods.rounds import Loop, Outcome
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import Examples


@dataclass(frozen=True)
class Blend(Outcome[RowScorer]):
    """A calibrated model, with the history of the candidate that has most weight in it."""

    candidates: Sequence[Candidate]
    weights: Floats
    reason: str
    used_corpus: bool = True  # false for the baseline as it stands
    evidence: Floats | None = None
    trial: Validation | None = None  # of the blend, and then of each candidate


@dataclass(frozen=True)
class Auto:
    candidates: Sequence[Candidate]  # the baseline, then the safest of the rest, then the others
    mix: MixEstimate
    folds: int = 4
    dev: Examples | None = None

    def __call__(self, problem: Problem, loop: Loop) -> Blend:
        methods, dev = [candidate.method for candidate in self.candidates], self.dev
        trial = validate(methods, problem, loop, dev) if dev else cross_validate(methods, problem, loop, self.folds)
        if not trial:
            return self._unproven(problem, loop)
        mix, foreign = self.mix.shares, self.mix.other_domain and not dev
        verdict = weigh(self.candidates, trial, mix, foreign)
        weights, alone = verdict.weights, verdict.weights[0] == 1
        if plain := alone and self.mix.source != "stated":
            own, outcome = trial.only(0), methods[0](problem, loop)
            outcome = replace(outcome, model=calibrated(outcome.model, own, problem))
        else:
            own = trial.blended(weights, mix, verdict.spread)
            outcome = self._blended(problem, loop, weights, verdict.spread)
        reason = "another domain" if foreign else "no gain" if alone else "evidence"
        account = self.candidates, weights, reason, not plain, verdict.evidence, own.beside(trial)
        return Blend(outcome.model, outcome.history, outcome.stop_reason, *account)

    def _unproven(self, problem: Problem, loop: Loop) -> Blend:
        """One label a class leaves the baseline little to lose. With more, and no folds, it has."""
        priors = np.array([0, *(candidate.prior for candidate in self.candidates[1:])])
        weights = priors / priors.sum() if self.folds > 1 else np.eye(len(priors))[1]
        outcome = self._blended(problem, loop, weights, SPREAD)
        account = self.candidates, weights, "nothing to hold out" if self.folds > 1 else "no folds"
        return Blend(calibrated(outcome.model, None, problem), outcome.history, outcome.stop_reason, *account)

    def _blended(self, problem: Problem, loop: Loop, weights: Floats, spread: float) -> Outcome[RowScorer]:
        """The candidates that have any weight, trained on the whole corpus."""
        chosen = {at: one for at, one in enumerate(self.candidates) if weights[at]}
        outcomes = {at: one.method(problem, loop.stage(one.name)) for at, one in chosen.items()}
        scorers = tuple(problem.tempered(outcome.model, 1) for outcome in outcomes.values())
        blend = ProductOfExperts(scorers, tuple(weights[list(chosen)].tolist()))
        return replace(outcomes[int(weights.argmax())], model=problem.tempered(blend, spread))
