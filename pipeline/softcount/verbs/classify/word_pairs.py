"""Adding pairs of words to a job's features, as the baseline and `auto` do unasked."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.columns.column import ROW
from softcount.corpus.sample import places_of
from softcount.features.encoder import Encoder
from softcount.features.text.terms import Terms
from softcount.features.text.word_pairs import CORPUS_CELLS, LABELLED_CELLS, MOST_PAIRS, WordsAndPairs, room_for_pairs
from softcount.methods.classification.baseline import WITH_PAIRS, WORDS
from softcount.models.rows import Rows, View
from softcount.models.sequences import Sequences
from softcount.verbs.shared.encoding import Encoded, EncodedCorpus, Shard

COUNTED_WORDS = 2_000_000  # of the corpus, among which its common pairs are found

NumberedText = tuple[pa.Table, Sequences]
"""A shard's row numbers, and the ids of those rows' words."""


def with_labelled_pairs(data: Encoded) -> Encoded:
    """The labelled rows' own pairs, which are all that the baseline needs. The corpus is not given them."""
    labels = data.labels
    step = _pairs_of(data, labels.labelled, len(labels.classes)) if len(data.labelled) else None
    if not step:
        return data
    paired = _with_step(data, step).with_labels(labels, data.labelled.targets)
    return replace(paired, labelled=replace(paired.labelled, as_given=data.labelled.as_given))


def with_corpus_pairs(data: EncodedCorpus, given: pa.Table, classes: int, seed: int, learn: bool) -> EncodedCorpus:
    """Give the corpus the pairs of the `given` texts and, if it is to be `learn`ed from, its own common pairs.

    There is room for fewer if the model is to have many `classes`. The result is cached, with or without pairs.
    """
    shards = data.shards
    if data.word_ids is not None and (step := _pairs_of(data, given, classes)):
        texts = data.corpus.read().zip(data.word_ids)
        if learn:
            share = COUNTED_WORDS / step.words.vocabulary.counts.sum()
            uses = np.concatenate(texts.gather("find pairs", _pairs_in, step, share, seed))
            room = max(0, _room(step.words, classes, CORPUS_CELLS) - len(step.pairs))
            step = step.with_commonest(uses, min(MOST_PAIRS, room))
        data, shards = _with_step(data, step), shards.zip(texts).map(_shard_with_pairs, step)
    return replace(data, shards=shards.cache("pair"), word_ids=None)


def _pairs_of(data: EncodedCorpus, given: pa.Table, classes: int) -> WordsAndPairs | None:
    """None unless the features are single words in rows of unit length."""
    words = data.encoder.steps.get(WORDS)
    if not (WORDS in data.view.names and isinstance(words, Terms) and words.normalise and words.analyser.ngrams == 1):
        return None
    return WordsAndPairs.of(words, given, _room(words, classes, LABELLED_CELLS))


def _room(words: Terms, classes: int, cells: int) -> int:
    return room_for_pairs(len(words.vocabulary), classes, cells)


def _with_step(data: EncodedCorpus, step: WordsAndPairs) -> EncodedCorpus:
    view = View(tuple(WITH_PAIRS if name == WORDS else name for name in data.view.names))
    return replace(data, encoder=Encoder({**data.encoder.steps, WITH_PAIRS: step}), view=view)


def _pairs_in(text: NumberedText, step: WordsAndPairs, share: float, seed: int) -> Ints:
    numbers, ids = text
    drawn = Rows(np.array(numbers[ROW]), {}).draws(seed) < share
    return step.pairs_among(ids.take(np.flatnonzero(drawn)))


def _shard_with_pairs(both: tuple[Shard, NumberedText], step: WordsAndPairs) -> Shard:
    shard, (numbers, ids) = both

    def extended(rows: Rows) -> Rows:
        own = ids if len(rows) == len(ids) else ids.take(places_of(rows, numbers))
        return Rows(rows.numbers, {**rows.matrices, WITH_PAIRS: step.beside(rows.matrices[WORDS], own)})

    repeats = extended(shard.repeats) if shard.repeats else None
    return Shard(extended(shard.unlabelled), extended(shard.others), repeats)
