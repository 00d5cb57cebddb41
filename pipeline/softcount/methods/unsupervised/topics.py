"""Topic models over a sharded corpus. Both methods start from the sequential sampler on a bounded sample.

From a random start, shards that sweep side by side would each spend every topic on their own subjects.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from softcount.arrays import Ints
from softcount.engine.shards import Shards, States
from softcount.methods.em import expectation_maximisation
from softcount.methods.rounds import Loop, Outcome, Record, iterate
from softcount.metrics.coherence import TOP_WORDS, co_occurrences, npmi
from softcount.models.lda.gibbs import Gibbs, TopicCounts, chain
from softcount.models.lda.topics import Topics, pooled
from softcount.models.lda.variational import Variational
from softcount.models.sequences import Sequences, offsets_of

SAMPLE_TOKENS = 600_000  # More give a better start, but a chain sweeps them on one core.
SAMPLING, STARTING, SWEEPING = range(3)  # random streams


@dataclass(frozen=True)
class Lda:
    corpus: Shards[Sequences]
    vocabulary: int
    topics: int
    restarts: int = 2
    seed: int = 0

    def gibbs(self, sweeps: int, states: States, loop: Loop) -> Outcome[Topics]:
        """Each shard keeps its tokens' topics, and in a round redraws them `sweeps` times."""
        corpus = self.corpus.numbered()

        def start() -> Gibbs:
            topics, beta = self._start()
            counts = corpus.advance("assign", partial(_assign, topics, self.seed), states, 1)
            return Gibbs(counts, topics.alpha, beta, self.vocabulary)

        def step(model: Gibbs, number: int) -> tuple[Gibbs, Record]:
            sweep = partial(_sweep, model, sweeps, (self.seed, SWEEPING, number))
            improved = model.recounted(corpus.advance("gibbs", sweep, states, number + 1))
            before, after = model.log_likelihood, improved.log_likelihood
            return improved, {"objective": after, "change": abs(after - before) / max(abs(before), 1)}

        outcome = iterate(start, step, loop)
        return Outcome(outcome.model.topics(), outcome.history, outcome.stop_reason)

    def variational(self, loop: Loop) -> Outcome[Topics]:
        outcome = expectation_maximisation(
            self.corpus, lambda: Variational(*self._start()), Variational.maximise, loop, Variational.log_prior
        )
        return Outcome(outcome.model.topics, outcome.history, outcome.stop_reason)

    def _start(self) -> tuple[Topics, float]:
        """Return the first topics and beta: the most coherent topics from several chains on a sample.

        Each chain merges a few subjects into one topic, but different chains merge different ones.
        """
        seeds = [(self.seed, STARTING, number) for number in range(self.restarts)]
        sample = sample_documents(self.corpus, self.seed)
        tasks = Shards.spread(self.corpus.cluster, "seeds", seeds)
        chains = tasks.gather("start", _chain, sample, self.vocabulary, self.topics)
        models = [one.topics() for one in chains]
        top_words = np.vstack([model.top_words(TOP_WORDS) for model in models])
        coherence = npmi(co_occurrences(sample.ids, sample.offsets, top_words), len(sample))
        return pooled(models, coherence), float(np.mean([one.beta for one in chains]))


def sample_documents(corpus: Shards[Sequences], seed: int) -> Sequences:
    """Bring back random documents, of about `SAMPLE_TOKENS` in all."""
    share = SAMPLE_TOKENS / max(corpus.sum("count", _tokens), 1)
    parts = corpus.numbered().gather("sample", _sample, share, seed)
    ids, lengths = np.concatenate([part.ids for part in parts]), np.concatenate([part.lengths for part in parts])
    return Sequences(ids, offsets_of(lengths))


def _tokens(documents: Sequences) -> int:
    return len(documents.ids)


def _sample(shard: tuple[int, Sequences], share: float, seed: int) -> Sequences:
    number, documents = shard
    rows = np.random.default_rng([seed, SAMPLING, number]).permutation(np.flatnonzero(documents.lengths))
    return documents.take(rows[offsets_of(documents.lengths[rows])[:-1] < share * len(documents.ids)])


def _chain(seed: tuple[int, ...], sample: Sequences, vocabulary: int, topics: int) -> Gibbs:
    return chain(sample, vocabulary, topics, np.random.default_rng(seed))


def _assign(topics: Topics, seed: int, shard: tuple[int, Sequences], nothing: None) -> tuple[Ints, TopicCounts]:
    number, documents = shard
    assignments = topics.assignments_for(documents, np.random.default_rng([seed, SWEEPING, 0, number]))
    return assignments, TopicCounts.of(documents, assignments)


def _sweep(
    model: Gibbs, sweeps: int, key: tuple[int, ...], shard: tuple[int, Sequences], assignments: Ints
) -> tuple[Ints, TopicCounts]:
    number, documents = shard
    assignments = model.sweep(documents, assignments, sweeps, np.random.default_rng([*key, number]))
    return assignments, TopicCounts.of(documents, assignments)
