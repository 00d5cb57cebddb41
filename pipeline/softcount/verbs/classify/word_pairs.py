"""Adding pairs of words to a job's features, as the baseline and `auto` do unasked."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.corpus.sample import random_share
from softcount.features.encoder import Encoder
from softcount.features.text.terms import Terms
from softcount.features.text.word_pairs import CORPUS_CELLS, LABELLED_CELLS, MOST_PAIRS, WordsAndPairs, room_for_pairs
from softcount.methods.classification.baseline import WITH_PAIRS, WORDS
from softcount.models.rows import Rows, View
from softcount.verbs.shared.encoding import Encoded, EncodedCorpus, Shard, cells_of

COUNTED_WORDS = 2_000_000  # of the corpus, among which its common pairs are found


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

    There is room for fewer if the model is to have many `classes`.
    """
    if not (step := _pairs_of(data, given, classes)):
        return data
    texts = data.corpus.read(step.words.role)
    if learn:
        share = COUNTED_WORDS / step.words.vocabulary.counts.sum()
        uses = np.concatenate(texts.gather("find pairs", _pairs_in, step, share, seed))
        room = max(0, _room(step.words, classes, CORPUS_CELLS) - len(step.pairs))
        step = step.with_commonest(uses, min(MOST_PAIRS, room))
    return replace(_with_step(data, step), shards=data.shards.zip(texts).map(_shard_with_pairs, step))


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
