"""The CRF as a tagger of words. Its features are their spelling and the representations learned from raw text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.names import Names
from softcount.features.words.pretrained import StaticVectors, TokenEncoder
from softcount.features.words.spelling import Attributes, capitalised, folded, spelling, with_digits
from softcount.features.words.word_clusters import WordClusters
from softcount.features.words.word_vectors import WordVectors
from softcount.methods.rounds import Loop, once
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import Lattice
from softcount.models.tagging.crf import Crf, Words
from softcount.models.tagging.probe import with_probe
from softcount.models.tagging.training import CrfLearner

PREFIX_BITS = (4, 6, 10, 64)  # depths at which the tree of clusters is cut
ENCODED_TOKENS = 1 << 14  # whose contextual vectors are held at once
ENCODER_DROPOUT = 0.4  # Hundreds of dimensions would otherwise fit a few thousand tokens by heart.

# Entities are few, so a tagger learns their words by heart unless dropout is heavy. On draws of 200 sentences from the
# training files of benchmarks/entities.py, this gains about 3 points of F1 over the dropout that suits parts of speech.
ENTITY_DROPOUT = (0.25, 0.8, 0.4)
ENTITY_HIDDEN = 64  # Scoring takes time in proportion. On the same draws, 128 units gave 0.8 points more than 32.
# A word that the raw text has once is treated as unknown, so that training meets unknown names too.
# That gains about 2 points of F1.
ENTITY_MIN_COUNT = 2


@dataclass(frozen=True)
class Symbols:
    """Sentences as sequences of symbols, and what is known of each symbol.

    A symbol is a distinct word. But a token whose features depend on its sentence is a symbol of its own: one
    within a listed name, or with an encoder every token.
    """

    sentences: Sequences
    words: pa.Array  # each symbol's
    columns: list[pa.Array]  # one for each kind of attribute
    vectors: Floats  # (symbols, dimensions)

    def columns_with(self, digit_words: pa.Array | None) -> list[pa.Array]:
        """With one more, if any words are known by their own digits."""
        if digit_words is None:
            return self.columns
        return [*self.columns, pc.index_in(with_digits(self.words), digit_words)]


@dataclass(frozen=True)
class Representations:
    """What a tagger knows of words beside their spelling. Any part may be absent."""

    vectors: WordVectors | None = None
    clusters: WordClusters | None = None
    names: Names | None = None
    encoder: TokenEncoder | None = None
    static: StaticVectors | None = None

    @property
    def empty(self) -> bool:
        return not (self.vectors or self.clusters or self.names or self.encoder or self.static)

    def describe(self, words: pa.Array) -> tuple[list[pa.Array], Floats]:
        """Return the words' categorical attributes, one column for each kind, and their vectors."""
        forms = folded(words)
        columns, vectors = spelling(words, forms), np.zeros((len(words), 0), np.float32)
        if known := self.vectors:
            at = known.find(words, forms)
            columns += [pa.array(known.frequencies[at]), pa.array(2 * known.capitals[at] + capitalised(words))]
            vectors = known.vectors[at].astype(np.float32)
        if self.static:
            at = self.static.find(words)
            columns.append(pa.array(at < len(self.static.words)))
            vectors = np.hstack([vectors, self.static.vectors[at].astype(np.float32)])
        if self.names:
            columns.append(pa.array(self.names.types_of(words)))
        return columns + list(map(pa.array, self.prefixes(words, forms))), vectors

    def symbols(self, tokens: Tokens) -> Symbols:
        columns, vectors = self.describe(tokens.words)
        if not (self.names or self.encoder):
            return Symbols(tokens.sequences, tokens.words, columns, vectors)
        ids = tokens.sequences.ids.copy()
        roles = self.names.roles(tokens) if self.names else np.zeros(len(ids), np.int64)
        own = np.arange(len(ids)) if self.encoder else np.flatnonzero(roles)
        shared = 0 if self.encoder else len(tokens.words)
        words = np.concatenate([np.arange(shared), ids[own]])
        ids[own] = shared + np.arange(len(own))
        columns, vectors = [column.take(words) for column in columns], vectors[words]
        if self.names:
            columns.append(pa.array(np.pad(roles[own], (shared, 0))))
        if self.encoder:
            vectors = np.hstack([vectors, self.encoder.vectors(tokens)])
        return Symbols(Sequences(ids, tokens.sequences.offsets), tokens.words.take(words), columns, vectors)

    def prefixes(self, words: pa.Array, forms: pa.Array) -> list[Ints]:
        """For each depth in `PREFIX_BITS`, each word's subtree of clusters, numbered from 1, or 0 if it has none.

        A word is looked up as it is written before its folded form is, since imported clusters may keep case.
        """
        if not self.clusters:
            return []
        own = self.clusters.find(words)
        clusters = np.where(own < 0, self.clusters.find(forms), own)
        return [np.append(self.clusters.prefixes(bits)[1] + 1, 0)[clusters] for bits in PREFIX_BITS]


@dataclass(frozen=True)
class CrfTagger:
    representations: Representations
    attributes: Attributes
    crf: Crf
    digit_words: pa.Array | None = None  # These are known by their own digits, as well as by their folded form.

    @property
    def size(self) -> int:
        """Of the tag set."""
        return int(self.crf.output.shape[1])

    def tag(self, tokens: Tokens) -> Ints:
        return np.concatenate([lattice.best_path() for lattice in self.lattices(tokens)])

    def tag_symbols(self, symbols: Symbols) -> Ints:
        """For a caller that reads the symbols too."""
        return np.concatenate([lattice.best_path() for lattice in self.crf.lattices(*self._inputs(symbols))])

    def lattices(self, tokens: Tokens) -> Iterator[Lattice]:
        for block in tokens.cut(ENCODED_TOKENS) if self.representations.encoder else [tokens]:
            yield from self.crf.lattices(*self._inputs(self.representations.symbols(block)))

    def posteriors(self, tokens: Tokens) -> Floats:
        return self.crf.posteriors(*self._inputs(self.representations.symbols(tokens)))

    def _inputs(self, symbols: Symbols) -> tuple[Words, Sequences]:
        return Words(self.attributes.ids(symbols.columns_with(self.digit_words)), symbols.vectors), symbols.sentences


@dataclass(frozen=True)
class CrfTraining:
    """The learner and the data for training one CRF, which can be sent to a worker as a task."""

    learner: CrfLearner
    tagged: Tagged
    representations: Representations = Representations()
    model_tagged: Tagged | None = None  # pseudo-labelled sentences: seen once, while `tagged` is seen in every epoch
    is_raw: bool = False  # whether `tagged` is raw text too

    def learn(self) -> CrfTagger:
        both = self.tagged + self.model_tagged if self.model_tagged else self.tagged
        symbols, digit_words = self.representations.symbols(both.tokens), self._digit_words()
        columns = symbols.columns_with(digit_words)
        attributes = Attributes.seen_in(columns)
        words = Words(attributes.ids(columns), symbols.vectors)
        learner = self.learner
        if self.representations.encoder:
            learner = replace(learner, vector_dropout=ENCODER_DROPOUT)
        crf = learner.fit(words, symbols.sentences, both.tags, both.size, len(self.tagged))
        if self.representations.encoder:  # Then each token is a symbol.
            crf = with_probe(crf, symbols.vectors, both.tags)
        return CrfTagger(self.representations, attributes, crf, digit_words)

    def _digit_words(self) -> pa.Array | None:
        """Those of the tagged sentences alone, so that no card or phone number of the raw text is kept."""
        words = pc.unique(with_digits(self.tagged.tokens.words)).drop_null()
        return words if len(words) and not self.is_raw else None


def for_entities(learner: CrfLearner) -> CrfLearner:
    return replace(learner, dropout=ENTITY_DROPOUT, hidden=min(learner.hidden, ENTITY_HIDDEN))


def train(problem: TaggingProblem, trainings: Sequence[CrfTraining], loop: Loop) -> list[CrfTagger]:
    """Train the CRFs in parallel on the workers, or load them from the checkpoint of an earlier attempt."""
    taggers = once(lambda: Shards.spread(problem.raw.cluster, "trainings", trainings).gather("train", _learn), loop)
    pairs = zip(taggers, trainings, strict=True)
    return [replace(tagger, representations=training.representations) for tagger, training in pairs]


def _learn(training: CrfTraining) -> CrfTagger:
    """Train a tagger and return it without its representations, which are large and which the caller has."""
    return replace(training.learn(), representations=Representations())
