"""The CRF as a tagger of words. Its features are their spelling and the representations learned from raw text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.spelling import Attributes, capitalised, folded, spelling
from softcount.features.words.word_clusters import WordClusters
from softcount.features.words.word_vectors import WordVectors
from softcount.methods.rounds import Loop, once
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.models.tagging.crf import Crf, Words
from softcount.models.tagging.training import CrfLearner

PREFIX_BITS = (4, 6, 10, 64)  # depths at which the tree of clusters is cut


@dataclass(frozen=True)
class Representations:
    """Word vectors and Brown clusters learned from raw text. Either may be absent."""

    vectors: WordVectors | None = None
    clusters: WordClusters | None = None

    @property
    def empty(self) -> bool:
        return not (self.vectors or self.clusters)

    def describe(self, words: pa.Array) -> tuple[list[pa.Array], Floats]:
        """Return the words' categorical attributes, one column for each kind, and their vectors."""
        forms = folded(words)
        columns, vectors = spelling(words, forms), np.zeros((len(words), 0), np.float32)
        if known := self.vectors:
            at = known.find(forms)
            columns += [pa.array(known.frequencies[at]), pa.array(2 * known.capitals[at] + capitalised(words))]
            vectors = known.vectors[at].astype(np.float32)
        return columns + list(map(pa.array, self.prefixes(words, forms))), vectors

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

    def tag(self, tokens: Tokens) -> Ints:
        return self.crf.decode(self._words(tokens), tokens.sequences)

    def posteriors(self, tokens: Tokens) -> Floats:
        return self.crf.posteriors(self._words(tokens), tokens.sequences)

    def _words(self, tokens: Tokens) -> Words:
        columns, vectors = self.representations.describe(tokens.words)
        return Words(self.attributes.ids(columns), vectors)


@dataclass(frozen=True)
class CrfTraining:
    """The learner and the data for training one CRF, which can be sent to a worker as a task."""

    learner: CrfLearner
    tagged: Tagged
    representations: Representations = Representations()
    model_tagged: Tagged | None = None  # pseudo-labelled sentences: seen once, while `tagged` is seen in every epoch

    def learn(self) -> CrfTagger:
        both = self.tagged + self.model_tagged if self.model_tagged else self.tagged
        columns, vectors = self.representations.describe(both.tokens.words)
        attributes = Attributes.seen_in(columns)
        words = Words(attributes.ids(columns), vectors)
        crf = self.learner.fit(words, both.tokens.sequences, both.tags, both.size, len(self.tagged))
        return CrfTagger(self.representations, attributes, crf)


def train(problem: TaggingProblem, trainings: Sequence[CrfTraining], loop: Loop) -> list[CrfTagger]:
    """Train the CRFs in parallel on the workers, or load them from the checkpoint of an earlier attempt."""
    taggers = once(lambda: Shards.spread(problem.raw.cluster, "trainings", trainings).gather("train", _learn), loop)
    pairs = zip(taggers, trainings, strict=True)
    return [replace(tagger, representations=training.representations) for tagger, training in pairs]


def _learn(training: CrfTraining) -> CrfTagger:
    """Train a tagger and return it without its representations, which are large and which the caller has."""
    return replace(training.learn(), representations=Representations())
