"""Brown clusters from a corpus. The workers count its bigrams once, and the rounds need nothing else of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from softcount.arrays import Matrix
from softcount.engine.shards import Runner, Shards
from softcount.errors import InputError
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import Tally, tally_tokens
from softcount.features.words.word_clusters import WordClusters
from softcount.methods.rounds import Loop, Outcome, Record, iterate, once
from softcount.models.brown.bigrams import Contexts, class_bigrams, count_bigrams, mutual_information
from softcount.models.brown.exchange import Exchange
from softcount.models.brown.merge import Merge, bit_strings

MOST_BLOCKS = 16  # of words that propose moves side by side
BLOCK_WORK = 20_000_000  # bigrams times classes: less is not worth a task
MERGE_WORDS = 2000  # admitted between checkpoints


@dataclass(frozen=True)
class BrownSettings:
    clusters: int  # a smaller vocabulary gives a cluster for each word
    method: str = "exchange"
    max_vocabulary: int = 1 << 18
    min_count: int = 1


@dataclass(frozen=True)
class BrownOutcome(Outcome[WordClusters]):
    ami: float  # bits
    tally: Tally  # of the whole corpus, with the words that were left out


def learn_word_clusters(tokens: Shards[Tokens], settings: BrownSettings, loop: Loop) -> BrownOutcome:
    """Cluster the words of a corpus, which is read twice and so is best cached."""
    tally = tokens.sum("vocabulary", tally_tokens)
    vocabulary = tally.vocabulary(settings.max_vocabulary, settings.min_count)
    pairs = tokens.map(vocabulary.encode).sum("bigrams", count_bigrams)
    if len(vocabulary) < 2 or not len(pairs.counts):
        raise InputError(
            "Word clusters are learned from neighbouring words, but no row has two different words side by side. "
            "Check --text-column, --tokeniser and --min-count."
        )
    bigrams, size = pairs.table(len(vocabulary), len(vocabulary)), min(settings.clusters, len(vocabulary))
    outcome = METHODS[settings.method](tokens.cluster, bigrams, size, loop)
    table = class_bigrams(bigrams, outcome.model.classes, size)
    paths = once(lambda: bit_strings(table), loop.stage(f"tree after round {len(outcome.history)}"))
    clusters = WordClusters.of(vocabulary.terms, vocabulary.counts, outcome.model.classes, paths)
    return BrownOutcome(clusters, outcome.history, outcome.stop_reason, mutual_information(table), tally)


def exchange(cluster: Runner, bigrams: Matrix, size: int, loop: Loop) -> Outcome[Exchange]:
    """A round is a sweep: the workers try every class for every word, and the moves that still gain are made here."""
    contexts = Contexts.of(bigrams)
    count = min(MOST_BLOCKS, 1 + bigrams.nnz * size // BLOCK_WORK)
    blocks = Shards.spread(cluster, "words", [contexts.take(contexts.words[first::count]) for first in range(count)])

    def sweep(model: Exchange, number: int) -> tuple[Exchange, Record]:
        improved = model.accept(contexts, np.concatenate(blocks.gather("exchange", model.propose)))
        moved = int(np.count_nonzero(improved.classes != model.classes))
        return improved, {"objective": mutual_information(improved.table), "moved": moved}

    return iterate(lambda: Exchange.start(bigrams, size), sweep, loop)


def merge(cluster: Runner, bigrams: Matrix, size: int, loop: Loop) -> Outcome[Merge]:
    """Brown's greedy merging, on the client, since each merge depends on the last. A round admits some words."""
    contexts = Contexts.of(bigrams)
    starts = range(size, len(contexts.words), MERGE_WORDS)

    def admit(model: Merge, number: int) -> tuple[Merge, Record]:
        words = contexts.words[starts[number - 1] :][:MERGE_WORDS]
        return model.admit(bigrams, contexts.take(words)), {"words": int(words[-1]) + 1}

    outcome = iterate(lambda: Merge.start(len(contexts.words), size), admit, replace(loop, rounds=len(starts)))
    return replace(outcome, stop_reason="every word placed")


METHODS: dict[str, Callable[[Runner, Matrix, int, Loop], Outcome[Any]]] = {"exchange": exchange, "merge": merge}
