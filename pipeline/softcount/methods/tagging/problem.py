"""The input of every tagging method, and the protocol of the tagger that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Ints
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.features.text.vocabulary import positions
from softcount.metrics.spans import Spans
from softcount.models.rows import Rows
from softcount.models.sequences import Sequences, offsets_of
from softcount.models.tagging.bio import spans_of
from softcount.models.tagging.chain import Lattice, each_token

FOLDS = 5  # parts of the tagged sentences, of which one is held out
MOST_HELD_OUT = 1500  # sentences, roughly. A larger set is cut into more parts.
MOST_ROTATED = 1000  # sentences. With more, one held-out part says enough, and each further one costs a training.
GLANCED_TOKENS = 50_000  # of the raw text, which show the sentences that are common in it


class SentenceTagger(Protocol):
    def tag(self, tokens: Tokens, /) -> Ints:
        """A tag's number for each token."""


class PathScorer(SentenceTagger, Protocol):
    """A tagger that scores every path, so that spans and their probabilities can be read from it."""

    def lattices(self, tokens: Tokens, /) -> Iterator[Lattice]:
        """One or more, for consecutive sentences."""


@dataclass(frozen=True)
class Tagged:
    """Sentences with a tag number for each token."""

    tokens: Tokens
    tags: Ints  # (tokens,) int32: -1 for a token with no tag, and `size` or more for a tag that no tagger knows
    size: int  # of the tag set

    def __len__(self) -> int:
        return len(self.tokens.sequences)

    def __add__(self, other: "Tagged") -> "Tagged":
        return Tagged(self.tokens + other.tokens, np.concatenate([self.tags, other.tags]), self.size)

    def take(self, rows: Ints) -> "Tagged":
        tags = Sequences(self.tags, self.tokens.sequences.offsets).take(rows).ids
        return Tagged(self.tokens.take(rows), tags, self.size)

    def split(self, folds: int) -> list[tuple["Tagged", "Tagged"]]:
        """Return (training, held-out) for each fold.

        A fold is consecutive sentences: neighbours share words, so a random split would overstate accuracy.
        """
        rows = np.arange(len(self))
        return [(self.take(np.delete(rows, part)), self.take(part)) for part in np.array_split(rows, folds)]

    def counts(self, vocabulary: pa.Array | None = None) -> Ints:
        """(words, K): how often each word has each tag. A vocabulary must hold all of the words."""
        words = self.tokens.words if vocabulary is None else vocabulary
        places = positions(self.tokens.words, words).astype(np.int64)[self.tokens.sequences.ids]
        cells = (places * self.size + self.tags)[self.tags >= 0]
        return np.bincount(cells, minlength=len(words) * self.size).reshape(-1, self.size)

    def marks(self, tagger: SentenceTagger) -> Bools:
        """For each token that has a tag, whether the tagger gives it."""
        return np.asarray(tagger.tag(self.tokens) == self.tags)[self.tags >= 0]

    @cached_property
    def spans(self) -> Spans:
        """The entities, if the tags are numbered as in `models/tagging/bio.py`."""
        return spans_of(self.tags, self.tokens.sequences.offsets)

    def can_score(self, spans: Spans) -> Bools:
        """Whether each span lies on tagged tokens alone. Any other is neither right nor wrong."""
        untagged = offsets_of(self.tags < 0)
        return np.asarray(untagged[spans.stops] == untagged[spans.starts])


@dataclass(frozen=True)
class TaggingProblem:
    """The tagged sentences, the shards of raw text, and an optional dev set."""

    labelled: Tagged
    raw: Shards[Tokens]
    raw_tokens: int
    dev: Tagged | None = None
    seed: int = 0
    picked: int = 0  # how many of the last tagged sentences were picked for being hard. They are never held out

    def trials(self, folds: int = 1) -> list[tuple[Tagged, Tagged]]:
        """Return pairs of sentences to train on and sentences to compare models on. With too few there is no pair.

        The latter are the dev set, or else a held-out part, or each of `folds` parts of a small set in turn. A part is
        blocks of sentences from all through the file, which may be in order of genre. Copies stay in one part.
        """
        if self.dev:
            return [(self.labelled, self.dev)]
        rows = np.arange(len(self.labelled))
        return [(self.labelled.take(rows[~held]), self.labelled.take(rows[held])) for held in self.held_out(folds)]

    def held_out(self, folds: int = 1) -> list[Bools]:
        """For each trial without a dev set, which of the sentences it holds out."""
        size = self._groups.max(initial=-1) + 1
        if size < FOLDS:
            return []
        if folds > 1 and len(self.labelled) <= MOST_ROTATED:
            return self.parts(folds)
        return self.parts(max(FOLDS, size // MOST_HELD_OUT))[-1:]

    def parts(self, count: int) -> list[Bools]:
        """For each of so many parts, which of the sentences it has."""
        blocks = self._groups // np.clip((self._groups.max(initial=-1) + 1) // 50, 1, 50)
        return [np.pad(blocks % count == part, (0, self.picked)) for part in range(count)]

    @cached_property
    def _groups(self) -> Ints:
        """For each sentence that can be held out, a number that it shares with its copies.

        Copies of a sentence that is about as common in the raw text each get their own. A tagger will meet it again.
        """
        texts = self.labelled.tokens.spelt[: len(self.labelled) - self.picked]
        distinct = pc.dictionary_encode(texts)
        _, firsts, groups, copies = np.unique_all(np.asarray(distinct.indices))
        owners = firsts[groups]
        if len(firsts) < len(texts) and self.raw_tokens:
            raw = positions(self.pool(GLANCED_TOKENS).spelt, distinct.dictionary)
            raw_shares = np.bincount(raw[raw >= 0], minlength=len(firsts)) / max(len(raw), 1)
            is_common = raw_shares >= copies / len(texts) / 2
            owners = np.where(is_common[groups], np.arange(len(texts)), owners)
        return np.asarray(np.unique(owners, return_inverse=True)[1])

    def trial_share(self, folds: int) -> float:
        """The share of the tagged sentences that a tagger on trial learns from."""
        splits = self.trials(folds)
        return len(splits[0][0]) / len(self.labelled) if splits and not self.dev else 1.0

    def sample(self, tokens: int) -> Shards[Tokens]:
        """Draw random sentences from the raw text, about `tokens` tokens in all."""
        return self.raw.numbered().map(drawn, tokens / max(self.raw_tokens, 1), self.seed)

    def pool(self, tokens: int) -> Tokens:
        """The same sample, brought to the client."""
        return reduce(add, self.sample(tokens).gather("sample", _same))


def _same(tokens: Tokens) -> Tokens:
    return tokens


def alone(words: pa.Array) -> Tokens:
    """Make a one-word sentence of each word."""
    return Tokens(words, each_token(np.arange(len(words) + 1)))


def token_count(tokens: Tokens) -> int:
    return len(tokens.sequences.ids)


def drawn(shard: tuple[int, Tokens], share: float, seed: int) -> Tokens:
    """A random share of a numbered shard's sentences."""
    number, tokens = shard
    draws = Rows(np.arange(len(tokens.sequences)), {}).draws(seed, number)
    return tokens.take(np.flatnonzero((draws < share) & (tokens.sequences.lengths > 0)))
