"""Try a few different methods, blend those that held-out rows speak for, and train those on the whole corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcount.arrays import Floats
from softcount.methods.calibration import calibrated
from softcount.methods.class_mix import labelled_mix
from softcount.methods.mix_estimate import MixEstimate
from softcount.methods.problem import Problem
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.trials import Trial, cross_validate, validate
from softcount.methods.weighing import Candidate, weigh
from softcount.models.judges import Judge, Product
from softcount.models.rows import Examples

SKEWED = 0.15  # the share of the corpus that must change class before the baseline is held to an estimated mix


@dataclass(frozen=True)
class Blend(Outcome[Judge]):
    """A calibrated model, with the history of the candidate that has most weight in it."""

    candidates: Sequence[Candidate]
    weights: Floats
    reason: str
    used_corpus: bool = True  # false for the baseline as it stands
    evidence: Floats | None = None
    trial: Trial | None = None  # of the blend, and then of each candidate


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
        mix, foreign = self.mix.shares, self.mix.source == "another domain" and not dev
        verdict = weigh(self.candidates, trial, mix, foreign)
        weights, chosen = verdict.weights, np.flatnonzero(verdict.weights).tolist()
        outcomes = {at: self.candidates[at].method(problem, loop.stage(self.candidates[at].name)) for at in chosen}
        main = outcomes[int(weights.argmax())]
        if plain := chosen == [0] and not self._skewed(problem):
            own = trial.only(0)
            model = calibrated(main.model, own, problem)
        else:
            own = trial.blended(weights, mix, verdict.spread)
            judges = tuple(problem.tempered(outcome.model, 1) for outcome in outcomes.values())
            model = problem.tempered(Product(judges, tuple(weights[chosen].tolist())), verdict.spread)
        reason = "another domain" if foreign else "no gain" if chosen == [0] else "evidence"
        account = self.candidates, weights, reason, not plain, verdict.evidence, own.beside(trial)
        return Blend(model, main.history, main.stop_reason, *account)

    def _unproven(self, problem: Problem, loop: Loop) -> Blend:
        safest = self.candidates[1]
        outcome = safest.method(problem, loop.stage(safest.name))
        model, weights = problem.tempered(outcome.model, safest.claim), np.eye(len(self.candidates))[1]
        return Blend(model, outcome.history, outcome.stop_reason, self.candidates, weights, "nothing held out")

    def _skewed(self, problem: Problem) -> bool:
        """Whether the corpus's mix is so unlike the labelled rows' that even the baseline must be told."""
        moved = np.abs(self.mix.shares - labelled_mix(problem.labelled)).sum() / 2
        return self.mix.source == "stated" or bool(moved > SKEWED)
