"""Which grammar a job's trees and raw sentences give: supervised, refined by inside-outside, or induced."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from softcount.engine.shards import Shards
from softcount.errors import InputError
from softcount.features.structured.trees import Treebank
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import Tally, tally_tokens
from softcount.jobs.workspace import Workspace
from softcount.methods.rounds import Loop
from softcount.methods.unsupervised.inside_outside import InsideOutside
from softcount.models.grammar.pcfg import Pcfg, parsable
from softcount.models.grammar.prior import RulePrior
from softcount.models.grammar.treebank import treebank_counts
from softcount.option import refuse_without
from softcount.verbs.grammar.spec import Spec

ROUNDS_FROM_TREES, ROUNDS_FROM_RANDOM = 4, 30
FROM_TREES, FROM_RANDOM = ("vertical", "horizontal", "unlabelled_weight", "keep"), ("tags", "phrases", "restarts")
MOST_WORDS = 50_000  # of the raw sentences that become terminals
MOST_HELD_OUT = 500
SHARD_TREES = 100


@dataclass(frozen=True)
class TrainedGrammar:
    grammar: Pcfg
    metrics: dict[str, Any]
    baseline: Pcfg | None = None  # the trees' own grammar, if this is another


@dataclass(frozen=True)
class GrammarTraining:
    job: Spec
    workspace: Workspace

    def run(self, trees: Treebank, raw: Shards[Tokens], dev: Treebank | None) -> TrainedGrammar:
        job = self.job
        refuse_without(job, FROM_TREES, "trees to learn from. Give some with --labelled", trees.words)
        refuse_without(job, FROM_RANDOM, "a start from random rules. Leave out the trees", not trees.words)
        if job.method == "inside-outside" and (tally := raw.sum("vocabulary", _tally, job.max_length)).tokens:
            learner = InsideOutside(raw, tally.vocabulary(MOST_WORDS, min_count=2))
            return self._refine(learner, trees, dev) if trees.words else self._induce(learner)
        if not trees.words:
            raise InputError(
                f"{self.workspace.origin('data')} has no trees, and no sentence of 1 to {job.max_length} words. "
                "Put a sentence in each row (see `softcount import --sentences`), or raise --max-length."
            )
        metrics = {"method": "supervised", "trees": len(trees), "rounds": [], "stop_reason": "no rounds"}
        return TrainedGrammar(self._counts(trees).grammar(), metrics)

    def spread(self, trees: Treebank) -> Shards[Treebank]:
        """Trees to score, in pieces for the workers."""
        pieces = np.array_split(np.arange(len(trees)), 1 + len(trees) // SHARD_TREES)
        return Shards.spread(self.workspace.cluster, "trees", list(map(trees.take, pieces)))

    def _induce(self, learner: InsideOutside) -> TrainedGrammar:
        job, loop = self.job, self._loop("induce", ROUNDS_FROM_RANDOM)
        outcome = learner.induce(job.tags, job.phrases, job.max_length, job.restarts, job.seed, loop)
        return TrainedGrammar(outcome.model, {"method": job.method, "trees": 0, **outcome.metrics})

    def _refine(self, learner: InsideOutside, trees: Treebank, dev: Treebank | None) -> TrainedGrammar:
        """Find on held-out trees how many rounds help, then run that many from the counts of all the trees."""
        counts, weight = self._counts(trees), self.job.unlabelled_weight
        loop = self._loop("inside-outside", ROUNDS_FROM_TREES)
        metrics: dict[str, Any] = {"method": self.job.method, "trees": len(trees)}
        if self.job.keep == "last":
            outcome = learner.refine(counts, weight, loop, self.spread(dev) if dev else None)
            metrics |= outcome.metrics | {"kept_round": len(outcome.history)}
            return TrainedGrammar(outcome.model, metrics, counts.grammar())
        seen, held_out = (trees, dev) if dev else self._hold_out(trees)
        trial = learner.best_round(self._counts(seen), weight, loop.stage("trial"), self.spread(held_out))
        metrics |= trial.metrics | {"kept_round": trial.model.round, "held_out": trial.model.metrics}
        if not trial.model.round:
            return TrainedGrammar(counts.grammar(), metrics)
        outcome = learner.refine(counts, weight, self.workspace.loop("refit", trial.model.round))
        return TrainedGrammar(outcome.model, metrics, counts.grammar())

    def _hold_out(self, trees: Treebank) -> tuple[Treebank, Treebank]:
        """Split the trees into (training, held-out). If none can be held out, every round scores 0 and none is kept."""
        candidates = parsable(trees.leaves.sequences, self.job.max_length)
        size = min(len(candidates) // 3, MOST_HELD_OUT)
        held_out = np.sort(np.random.default_rng(self.job.seed).permutation(candidates)[:size])
        return trees.take(np.setdiff1d(np.arange(len(trees)), held_out)), trees.take(held_out)

    def _counts(self, trees: Treebank) -> RulePrior:
        job, leaves = self.job, trees.leaves
        words = leaves.words.to_pylist()
        return treebank_counts(trees.forest, words, leaves.sequences.ids, job.vertical, job.horizontal, job.max_length)

    def _loop(self, name: str, rounds: int) -> Loop:
        return self.workspace.loop(name, rounds if self.job.rounds is None else self.job.rounds, self.job.tolerance)


def _tally(sentences: Tokens, max_length: int) -> Tally:
    return tally_tokens(sentences.take(parsable(sentences.sequences, max_length)))
