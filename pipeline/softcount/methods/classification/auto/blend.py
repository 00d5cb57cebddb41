"""A blend of linear models that labels the corpus for itself, with weights that held-out rows choose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from softcount.arrays import Floats
from softcount.engine.shards import Shards
from softcount.engine.watcher import Watcher
from softcount.methods.classification.auto.candidates import Candidates
from softcount.methods.classification.auto.links import Link
from softcount.methods.classification.auto.self_training import Models
from softcount.methods.classification.auto.stacking import ENOUGH_CELLS, usual_weights
from softcount.methods.classification.auto.trial import Trial, run_trial
from softcount.methods.classification.cross_validation import Split
from softcount.methods.classification.problem import Problem, client_threads, draw
from softcount.methods.rounds import Loop, Outcome, Record, iterate, once
from softcount.models.classification.row_scorers import ProductOfExperts
from softcount.models.rows import Rows

TRIAL_ROUNDS = 5  # The weights have settled by then.
CLIENT_VALUES = 5_000_000
"""The rounds run on the client, on a part of the corpus with so many feature values, and one more learns from it all.
Rounds on more of it take longer, and change little."""


@dataclass(frozen=True, kw_only=True)
class Blended(Outcome[ProductOfExperts]):
    weights: dict[str, float]  # by the candidates' names


@dataclass(frozen=True)
class Blend:
    candidates: Candidates
    link: Link

    @property
    def untested_weights(self) -> tuple[Floats, ...]:
        """To be used in place of a trial's."""
        priors = self.candidates.priors
        return usual_weights(priors[: len(self.candidates.supervised)]), usual_weights(priors)

    def trial(self, problem: Problem, splits: Sequence[Split], loop: Loop, foreign: bool = False) -> Trial:
        rounds = min(loop.rounds, TRIAL_ROUNDS)
        shown = replace(loop, rounds=rounds, name=f"{loop.name}, trial")
        work = partial(run_trial, self.candidates, self.link, problem, splits, shown, foreign)
        return once(work, replace(loop.stage(f"trial of {rounds} rounds"), watcher=Watcher()))

    def train(
        self, problem: Problem, weights: Sequence[Floats], loop: Loop, start: ProductOfExperts | None = None
    ) -> Blended:
        """Self-train on all the labels and the whole corpus, with each round's `weights`, and then with the last.

        `start` labels the corpus in the first round, in place of the supervised candidates.
        """
        sample, threads = problem.sample, client_threads(problem.labelled.targets)
        watched = replace(problem, sample=sample.thinned(ENOUGH_CELLS // self.link.classes))
        supervised = Models.supervised(self.candidates, self.link, problem.labelled, threads)
        part, is_whole = self._client_part(problem, threads) if loop.rounds else (problem.corpus, True)

        def next_blend(blend: ProductOfExperts, corpus: Shards[Rows], round: int) -> ProductOfExperts:
            models = supervised.after_round(blend, corpus, sample)
            return self._held(models.blend(weights[min(round, len(weights) - 1)], sample), watched.sample)

        def step(blend: ProductOfExperts, round: int) -> tuple[ProductOfExperts, Record]:
            improved = next_blend(blend, part, round)
            return improved, watched.record(blend, improved)

        outcome = iterate(lambda: start or self._held(supervised.blend(weights[0], sample), watched.sample), step, loop)
        model, rounds = outcome.model, len(outcome.history)
        if not is_whole:
            last = loop.stage(f"whole corpus after round {rounds}")
            model = once(partial(next_blend, model, problem.corpus, rounds + 1), last)
        used = weights[min(rounds + (not is_whole), len(weights) - 1)]
        named = dict(zip(self.candidates.names, used.tolist(), strict=False))
        return Blended(self._held(model, sample), outcome.history, outcome.stop_reason, weights=named)

    def _held(self, blend: ProductOfExperts, sample: Rows) -> ProductOfExperts:
        return replace(blend, bias=blend.bias + self.link.bias(blend.scores(sample)))

    def _client_part(self, problem: Problem, threads: int) -> tuple[Shards[Rows], bool]:
        """A random part of the corpus, in this process, and whether that is all of it."""
        names = tuple(dict.fromkeys(name for one in self.candidates.all for name in one.view.names))
        values = sum(problem.sample.matrices[name].size for name in names)  # A sparse matrix's size is its non-zeros.
        share = max(CLIENT_VALUES / max(values, 1), 1) * len(problem.sample) / problem.size
        rows = draw(problem.corpus.map(Rows.only, names), share, problem.seed)
        return Shards.here(*rows.blocks(len(rows) // threads + 1), threads=threads), share >= 1
