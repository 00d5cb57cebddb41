"""`auto`: a blend of linear models that labels the corpus for itself, with weights that held-out rows choose."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.training import Models, as_labeller, deciding_bias
from softcount.methods.classification.auto.trial import Trial, first_weights, run_trial
from softcount.methods.classification.auto.weighing import USUAL_SHARPNESS
from softcount.methods.classification.class_mix import bias_rows
from softcount.methods.classification.cross_validation import HeldOut, Split, folds_of
from softcount.methods.classification.mix_estimate import MixEstimate, MixSource
from softcount.methods.classification.problem import Problem, client_threads, draw, for_each
from softcount.methods.classification.validation.calibration import calibrated
from softcount.methods.rounds import Loop, Outcome, Record, iterate, once
from softcount.metrics.significance import comparison
from softcount.models.classification.row_scorers import ProductOfExperts, RowScorer
from softcount.models.rows import Examples, Rows

MANY_CLASSES = 32
"""With more, a table of terms by classes can be far larger than a shard, and is slow to send in every round."""
CLIENT_VALUES = 5_000_000  # The rounds then run on the client, on a part of the corpus with so many feature values.
SAMPLE_CELLS = 10_000_000  # rows times classes of a sample whose scores are held to the class mix. More takes memory
WATCHED_CELLS = 2_000_000  # the same for the smaller sample on which a round's change is measured


class Reason(StrEnum):
    """Why the candidates have the weights that they have."""

    EVIDENCE = "evidence"
    NO_GAIN = "no gain"
    ANOTHER_DOMAIN = "another domain"
    NOTHING_TO_HOLD_OUT = "nothing to hold out"
    NO_FOLDS = "no folds"


@dataclass(frozen=True, kw_only=True)
class Blend(Outcome[RowScorer]):
    """A calibrated model, and how it was chosen."""

    names: tuple[str, ...]  # of the candidates
    weights: Floats  # (candidates,) summing to 1
    reason: Reason
    used_corpus: bool = True  # false for the baseline as it stands
    trial: Trial | None = None
    held_out: HeldOut | None = None  # this model's scores in the trial
    alone: tuple[HeldOut, ...] = ()  # each candidate's scores in the trial


@dataclass(frozen=True)
class Auto:
    candidates: Candidates
    mix: MixEstimate
    folds: int = 4
    dev: Examples | None = None
    cautious: bool = False  # whether the blend must be clearly better than the baseline, or only not clearly worse

    def __call__(self, problem: Problem, loop: Loop) -> Blend:
        """The blend, with each candidate's own held-out scores for the report."""
        blend = self.fit(problem, loop)
        if not (trial := blend.trial):
            return blend
        return replace(blend, alone=tuple(for_each(range(len(blend.names)), trial.alone, trial.targets)))

    def fit(self, problem: Problem, loop: Loop) -> Blend:
        labelled = problem.labelled
        splits = [Split(labelled, self.dev)] if self.dev else folds_of(labelled, self.folds, problem.seed)
        if not splits:
            reason = Reason.NOTHING_TO_HOLD_OUT if self.folds > 1 else Reason.NO_FOLDS
            untested = self._trained(problem, loop, USUAL_SHARPNESS * self.candidates.priors, reason)
            return replace(untested, model=calibrated(untested.model, None, problem))

        foreign = self.mix.source is MixSource.ANOTHER_DOMAIN and not self.dev
        silent = replace(loop.stage("trial"), watcher=Watcher())  # The trial shows its own rounds.
        trial = once(partial(run_trial, self.candidates, problem, splits, self.mix, loop, foreign), silent)
        held_out = trial.blend()
        if foreign or self.is_worth_using(held_out, trial.baseline):
            blend = self._trained(problem, loop, trial.weights(), Reason.ANOTHER_DOMAIN if foreign else Reason.EVIDENCE)
            return replace(blend, trial=trial, held_out=held_out)
        return self._baseline(problem, trial)

    def is_worth_using(self, blend: HeldOut, baseline: HeldOut) -> bool:
        weights = blend.weights(None if self.dev else self.mix.for_scoring)
        groups = self.dev.groups if self.dev else None  # Folds hold out one row of a group.
        low, high = comparison(blend.right, baseline.right, weights, groups)["gain_interval"]
        return bool(low > 0 if self.cautious else high >= 0)

    def _trained(self, problem: Problem, loop: Loop, weights: Floats, reason: Reason) -> Blend:
        """The blend with these weights, self-trained on all the labels and the whole corpus."""
        mix, classes, threads = self.mix, problem.labelled.classes, client_threads(problem.labelled.targets)
        sample = problem.sample.thinned(min(bias_rows(classes), SAMPLE_CELLS // classes))
        watched = replace(problem, sample=sample.thinned(WATCHED_CELLS // classes))
        models = Models.supervised(self.candidates, problem.labelled.counted_once(), threads)
        part, is_whole = (problem.corpus, True) if classes <= MANY_CLASSES else self._client_part(problem)

        def next_blend(blend: ProductOfExperts, corpus: Shards[Rows]) -> ProductOfExperts:
            refitted = models.refitted(as_labeller(blend, sample, mix), corpus)
            return held_to_mix(refitted.blend(weights, sample), watched.sample, mix)

        def start() -> ProductOfExperts:
            return next_blend(models.blend(first_weights(self.candidates), sample), Shards.here(problem.sample))

        def step(blend: ProductOfExperts, round: int) -> tuple[ProductOfExperts, Record]:
            improved = next_blend(blend, part)
            return improved, watched.record(blend, improved)

        outcome = iterate(start, step, loop)
        model = outcome.model
        if outcome.history and not is_whole:
            last = loop.stage(f"whole corpus after round {len(outcome.history)}")
            model = once(partial(next_blend, model, problem.corpus), last)
        return Blend(
            model=held_to_mix(model, problem.sample, mix),
            history=outcome.history,
            stop_reason=outcome.stop_reason,
            names=self.candidates.names,
            weights=weights / weights.sum(),
            reason=reason,
        )

    def _client_part(self, problem: Problem) -> tuple[Shards[Rows], bool]:
        """A random part of the corpus, in this process, and whether that is all of it."""
        names = tuple(dict.fromkeys(name for one in self.candidates.all for name in one.view.names))
        values = sum(problem.sample.matrices[name].size for name in names)  # A sparse matrix's size is its non-zeros.
        share = max(CLIENT_VALUES / max(values, 1), 1) * len(problem.sample) / problem.size
        rows = draw(problem.corpus.map(Rows.only, names), share, problem.seed)
        threads = client_threads(problem.labelled.targets)
        return Shards.here(*rows.blocks(len(rows) // threads + 1), threads=threads), share >= 1

    def _baseline(self, problem: Problem, trial: Trial) -> Blend:
        """The baseline as it stands, unless the user has stated a class mix for it to be held to."""
        only = Candidates(self.candidates.supervised[:1])
        models = Models.supervised(only, problem.labelled.counted_once())
        model: RowScorer
        if stated := self.mix.source is MixSource.STATED:
            held_out = trial.alone(0)
            model = held_to_mix(models.blend(trial.sharpness(0), problem.sample), problem.sample, self.mix)
        else:
            model = calibrated(models.scorers[0], trial.baseline, problem)
            held_out = replace(trial.baseline, scores=model.weights[0] * trial.baseline.scores)
        return Blend(
            model=model,
            history=(),
            stop_reason="labelled rows only",
            names=self.candidates.names,
            weights=np.eye(len(self.candidates.all))[0],
            reason=Reason.NO_GAIN,
            used_corpus=stated,
            trial=trial,
            held_out=held_out,
        )


def held_to_mix(blend: ProductOfExperts, sample: Rows, mix: MixEstimate) -> ProductOfExperts:
    return replace(blend, bias=blend.bias + deciding_bias(blend.scores(sample), mix))
