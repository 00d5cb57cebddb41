"""EM for grammars: from a treebank's counts, for as long as that helps, or from random rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from softcount.arrays import Ints
from softcount.engine.shards import Shards
from softcount.features.structured.trees import Treebank
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import Vocabulary
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.metrics.brackets import bracket_scores, count_brackets
from softcount.models.grammar.induction import every_rule, random_grammar
from softcount.models.grammar.pcfg import Pcfg
from softcount.models.grammar.prior import RulePrior
from softcount.models.grammar.terminals import terminals_of
from softcount.models.sequences import Sequences


def encode(sentences: Tokens, terminals: Sequence[str]) -> Sequences:
    ids = terminals_of(sentences.words.to_pylist(), terminals)
    return Sequences(ids[sentences.sequences.ids], sentences.sequences.offsets)


def score(grammar: Pcfg, trees: Shards[Treebank]) -> dict[str, float]:
    """Parse the trees' words, and return the bracket scores against those trees."""
    return bracket_scores(trees.sum("score", _count_brackets, grammar))


def _count_brackets(trees: Treebank, grammar: Pcfg) -> Ints:
    return count_brackets(grammar.parse(encode(trees.leaves, grammar.terminals)), trees.forest, grammar.max_length)


@dataclass(frozen=True)
class BestRound:
    """The round that did best on held-out trees. Round 0 is the treebank's own grammar."""

    round: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class InsideOutside:
    sentences: Shards[Tokens]
    vocabulary: Vocabulary  # the words that are common enough to learn about one by one

    def refine(
        self, treebank: RulePrior, weight: float, loop: Loop, held_out: Shards[Treebank] | None = None
    ) -> Outcome[Pcfg]:
        """A raw sentence counts for `weight` trees. Each round records its F1 on any held-out trees."""

        def describe(grammar: Pcfg) -> Record:
            return {"held_out_f1": score(grammar, held_out)["f1"]} if held_out else {}

        prior = treebank.with_words(self.vocabulary.terms.to_pylist(), self.vocabulary.counts)
        return self._run(prior, prior.grammar, weight, loop, describe)

    def best_round(
        self, treebank: RulePrior, weight: float, loop: Loop, held_out: Shards[Treebank]
    ) -> Outcome[BestRound]:
        """Find the round with the best F1 on held-out trees, since a likelier grammar can be worse (Merialdo 1994)."""
        trial = self.refine(treebank, weight, loop, held_out)
        before = score(treebank.grammar(), held_out)
        scores = [before["f1"], *(record["held_out_f1"] for record in trial.history)]
        metrics = {"f1": max(scores), "baseline_f1": scores[0], "sentences": before["sentences"]}
        return Outcome(BestRound(int(np.argmax(scores)), metrics), trial.history, trial.stop_reason)

    def induce(self, tags: int, phrases: int, max_length: int, restarts: int, seed: int, loop: Loop) -> Outcome[Pcfg]:
        """Run EM from several random grammars, and return the likeliest result."""
        prior = every_rule(self.vocabulary.terms.to_pylist(), tags, phrases, max_length)
        attempts = (
            self._run(prior, partial(random_grammar, prior, (seed, start)), 1.0, loop.stage(f"start {start + 1}"))
            for start in range(restarts)
        )
        return max(attempts, key=lambda attempt: [record["objective"] for record in attempt.history[-1:]])

    def _run(
        self,
        prior: RulePrior,
        start: Callable[[], Pcfg],
        weight: float,
        loop: Loop,
        describe: Callable[[Pcfg], Record] = lambda grammar: {},
    ) -> Outcome[Pcfg]:
        corpus = self.sentences.map(encode, prior.terminals).cache("encode")
        return expectation_maximisation(
            corpus, start, lambda _, counts: prior.maximise(counts, weight), loop, prior.log_prior, describe, weight
        )
