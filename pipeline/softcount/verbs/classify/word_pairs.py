"""Adding pairs of words to a job's features, as the baseline and `auto` do unasked."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.sample import random_share
from softcount.features.encoder import Encoder
from softcount.features.text.terms import Terms
from softcount.features.text.word_pairs import CORPUS_CELLS, LABELLED_CELLS, MOST_PAIRS, WordsAndPairs, room_for_pairs
from softcount.models.rows import Rows, View
from softcount.verbs.shared.encoding import Encoded, Shard, cells_of

WORDS, WITH_PAIRS = "words", "words and pairs"
COUNTED_WORDS = 2_000_000  # of the corpus, among which its common pairs are found


def with_labelled_pairs(data: Encoded) -> Encoded:
    """The labelled rows' own pairs, which are all that the baseline needs. The corpus is not given them."""
    return _with_pairs_step(data) if len(data.labelled) else data


def _with_pairs_step(data: Encoded) -> Encoded:
    words = data.encoder.steps.get(WORDS)
    if not (WORDS in data.view.names and isinstance(words, Terms) and words.normalise and words.analyser.ngrams == 1):
        return data
    return _with_step(data, WordsAndPairs.of(words, data.labels.labelled, _room(data, words, LABELLED_CELLS)))


def _room(data: Encoded, words: Terms, cells: int) -> int:
    return room_for_pairs(len(words.vocabulary), len(data.labels.classes), cells)


def with_corpus_pairs(data: Encoded, seed: int, learn: bool) -> Encoded:
    """Give the corpus its pairs too. If it is to be `learn`ed from, its own common pairs are added."""
    data = _with_pairs_step(data)
    step = data.encoder.steps.get(WITH_PAIRS)
    if not isinstance(step, WordsAndPairs):
        return data
    texts = data.corpus.read(step.words.role)
    if learn:
        share = COUNTED_WORDS / step.words.vocabulary.counts.sum()
        uses = np.concatenate(texts.gather("find pairs", _pairs_in, step, share, seed))
        room = max(0, _room(data, step.words, CORPUS_CELLS) - len(step.pairs))
        step = step.with_commonest(uses, min(MOST_PAIRS, room))
        data = _with_step(data, step)
    return replace(data, shards=data.shards.zip(texts).map(_shard_with_pairs, step))


def _with_step(data: Encoded, step: WordsAndPairs) -> Encoded:
    return replace(
        data,
        encoder=Encoder({**data.encoder.steps, WITH_PAIRS: step}),
        view=View(tuple(WITH_PAIRS if name == WORDS else name for name in data.view.names)),
        labelled=replace(data.labelled, rows=_with_pairs(data.labelled.rows, data.labels.labelled, step)),
    )


def _pairs_in(table: pa.Table, step: WordsAndPairs, share: float, seed: int) -> Ints:
    return step.pairs_in(random_share(table, share, seed))


def _shard_with_pairs(both: tuple[Shard, pa.Table], step: WordsAndPairs) -> Shard:
    shard, table = both

    def extended(rows: Rows) -> Rows:
        return _with_pairs(rows, cells_of(rows, table), step)

    repeats = extended(shard.repeats) if shard.repeats else None
    return Shard(extended(shard.unlabelled), extended(shard.others), repeats)


def _with_pairs(rows: Rows, table: pa.Table, step: WordsAndPairs) -> Rows:
    return Rows(rows.numbers, {**rows.matrices, WITH_PAIRS: step.beside(rows.matrices[WORDS], table)})
