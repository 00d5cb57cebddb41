"""The parser of words: a tagger, a model of heads and a model of relations, each of which reads those before it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.arrays import Bools, Floats, Ints
from softcount.features.structured.sentence_ends import LONGEST_PIECE, sentences_of, shortened
from softcount.features.text.tokeniser import Tokens
from softcount.features.words.spelling import Attributes
from softcount.methods.parsing.trees import Trees
from softcount.methods.tagging.discriminative import (
    ENCODED_TOKENS,
    ENCODER_DROPOUT,
    PREFIX_BITS,
    CrfTagger,
    Representations,
    Symbols,
)
from softcount.methods.tagging.problem import Tagged
from softcount.models.parsing.arcs import arc_attributes
from softcount.models.parsing.attacher import Attacher, AttacherLearner, Sentences
from softcount.models.parsing.templates import Templates
from softcount.models.sequences import Sequences
from softcount.models.tagging.chain import each_token
from softcount.models.tagging.crf import Crf, Words
from softcount.models.tagging.training import CrfLearner

LONGEST_SENTENCE = LONGEST_PIECE  # tokens. A longer one is parsed in pieces.
BLOCK_TOKENS = 1 << 16  # parsed together, which bounds the memory
BETWEEN_PIECES = "dep"  # Universal Dependencies' name for a relation that is not known
SPELLING = {"form": 0, "shape": 1, "end1": 3, "end2": 4, "end3": 5}  # positions among the columns of `spelling`


@dataclass(frozen=True)
class Described:
    """Tagged sentences, with what is known of their words."""

    tagged: Tagged
    columns: dict[str, pa.Array]  # by the kind of attribute, a value for each symbol
    vectors: Floats  # (symbols, dimensions)
    symbols: Sequences

    @staticmethod
    def of(tagged: Tagged, representations: Representations, symbols: Symbols | None = None) -> "Described":
        """The parser reads some of the tagger's attributes, which start with `spelling` and end with `prefixes`.

        Give the representations' `symbols` if the tagger has made them already.
        """
        symbols = symbols or representations.symbols(tagged.tokens)
        columns = {name: symbols.columns[at] for name, at in SPELLING.items()}
        if representations.clusters:
            columns |= {"prefix": symbols.columns[-len(PREFIX_BITS)], "cluster": symbols.columns[-1]}
        return Described(tagged, columns, symbols.vectors, symbols.sentences)

    @property
    def kinds(self) -> list[str]:
        return ["tag", *self.columns]

    def known(self) -> Attributes:
        return Attributes.seen_in(list(self.columns.values()))

    def sentences(self, known: Attributes) -> Sentences:
        by_token = known.ids(list(self.columns.values()))[self.symbols.ids]
        return Sentences(np.column_stack([self.tagged.tags + 1, by_token]), self.vectors, self.symbols)


@dataclass(frozen=True)
class HeadModel:
    known: Attributes
    attacher: Attacher

    @staticmethod
    def learn(words: Described, heads: Ints, given: int, learner: AttacherLearner) -> "HeadModel":
        known = words.known()
        return HeadModel(known, learner.fit(Templates.over(words.kinds), words.sentences(known), heads, given))

    def heads(self, words: Described) -> Ints:
        return self.attacher.heads(words.sentences(self.known))


@dataclass(frozen=True)
class RelationModel:
    """The tagger's MaxEnt model, with each word's arc and its place in the tree as the attributes."""

    known: Attributes  # the values of words' attributes that training saw
    known_arcs: Attributes
    maxent: Crf
    names: pa.Array
    allowed: Bools  # (2, relations): those that training saw below another word, and those that it saw at the root

    @staticmethod
    def learn(words: Described, trees: Trees, seed: int, contextual: bool) -> "RelationModel":
        known, names = words.known(), pc.unique(trees.relations).sort()
        columns, vectors = _arcs(words, known, trees.heads)
        known_arcs, answers = Attributes.seen_in(columns), np.asarray(pc.index_in(trees.relations, names))
        learner = CrfLearner(hidden=0, chained=False, vector_dropout=ENCODER_DROPOUT * contextual, seed=seed)
        arcs, sentences = Words(known_arcs.ids(columns), vectors), each_token(words.symbols.offsets)
        maxent = learner.fit(arcs, sentences, answers, len(names), len(trees))
        allowed = np.zeros((2, len(names)), bool)
        allowed[(trees.heads == 0).astype(int), answers] = True
        return RelationModel(known, known_arcs, maxent, names, allowed)

    def relations(self, words: Described, heads: Ints) -> pa.Array:
        columns, vectors = _arcs(words, self.known, heads)
        lattices = self.maxent.lattices(Words(self.known_arcs.ids(columns), vectors), each_token(words.symbols.offsets))
        scores = np.vstack([lattice.scores for lattice in lattices])
        return self.names.take(np.where(self.allowed[(heads == 0).astype(int)], scores, -np.inf).argmax(axis=1))


def _arcs(words: Described, known: Attributes, heads: Ints) -> tuple[list[pa.Array], Floats]:
    """Each token's attributes in its tree, and its vector."""
    by_kind = dict(zip(words.kinds, words.sentences(known).attributes.T, strict=True))
    return list(map(pa.array, arc_attributes(by_kind, heads, words.symbols.offsets))), words.vectors[words.symbols.ids]


@dataclass(frozen=True)
class DependencyParser:
    tagger: CrfTagger  # Its representations of words serve all three.
    head_model: HeadModel
    relation_model: RelationModel

    def parse(self, tokens: Tokens, tags: Ints | None = None) -> Trees:
        """A tree for each row. It tags the tokens itself, unless it is given `tags`."""
        pieces = shortened(sentences_of(tokens, longest=LONGEST_SENTENCE))
        representations, size = self.tagger.representations, self.tagger.size
        found, heads, relations, done = [], [], [], 0
        for block in pieces.cut(ENCODED_TOKENS if representations.encoder else BLOCK_TOKENS):
            count, symbols = len(block.sequences.ids), representations.symbols(block)
            found.append(self.tagger.tag_symbols(symbols) if tags is None else tags[done : done + count])
            words = Described.of(Tagged(block, found[-1], size), representations, symbols)
            heads.append(self.head_model.heads(words))
            relations.append(self.relation_model.relations(words, heads[-1]))
            done += count
        trees = Trees(Tagged(pieces, np.concatenate(found), size), np.concatenate(heads), pa.concat_arrays(relations))
        return _joined(trees, tokens)


def _joined(pieces: Trees, rows: Tokens) -> Trees:
    """Make one tree of each row's pieces, by hanging their roots from the first."""
    # For each token, where its piece starts and where its row does.
    own, whole = (np.repeat(some.offsets[:-1], some.lengths) for some in (pieces.tokens.sequences, rows.sequences))
    heads = np.where(pieces.heads > 0, pieces.heads + own - whole, 0).astype(np.int32)
    roots, is_further = np.flatnonzero(heads == 0), (heads == 0) & (own > whole)
    heads[is_further] = roots[np.searchsorted(roots, whole[is_further])] - whole[is_further] + 1
    return Trees(replace(pieces.tagged, tokens=rows), heads, pc.if_else(is_further, BETWEEN_PIECES, pieces.relations))


def long_sentences(tokens: Tokens) -> int:
    """How many rows are parsed in pieces."""
    return int(np.count_nonzero(tokens.sequences.lengths > LONGEST_SENTENCE))
