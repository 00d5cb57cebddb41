"""The quick fit for entities: a CRF on the marked rows, with word vectors that are learned once from the pool."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.active.forms import SomeSpans, Span
from softcount.active.learners import Fit, Guess, Lesson
from softcount.active.pool import Pool
from softcount.arrays import Floats, Ints
from softcount.corpus.columns.column import ROW
from softcount.engine.shards import Shards
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.words.word_vectors import common_codes, learn_word_vectors
from softcount.labels.tags import columns
from softcount.labels.tags.annotations import fine_tokeniser, with_affixes
from softcount.labels.tags.gold import annotated, as_entities
from softcount.labels.tags.scheme import Scheme
from softcount.methods.tagging.discriminative import ENTITY_MIN_COUNT, CrfTraining, Representations, for_entities
from softcount.methods.tagging.entities import SpanTagger
from softcount.models.tagging.training import CrfLearner
from softcount.trained.doubtful_spans import varied, with_doubts
from softcount.trained.entities import EntityModel

CHOICE_SHARE = 0.2  # of the pool, drawn afresh for each fit, among which picks are made. Tagging them is the slow part
FEWEST_CHOICES = 1000
ORIGIN = "The answers"


class SpanLearner:
    def __init__(self, pool: Pool) -> None:
        self._pool, self._tokeniser = pool, fine_tokeniser(pool.table["text"].combine_chunks())
        text = Shards.here(pieces_of(columns.tokenise(_sentences(pool.table), self._tokeniser)))
        self._representations = Representations(learn_word_vectors(text, ENTITY_MIN_COUNT, common_codes(text)))

    def __call__(self, lesson: Lesson) -> Fit | None:
        table = _sentences(lesson.table)
        marked, spans = columns.answers_of(table, "spans")
        if not len(spans.flatten()):
            return None
        tokeniser = with_affixes(self._tokeniser, marked, spans, ORIGIN)
        scheme = Scheme("BIO", tuple(sorted(pc.unique(spans.flatten().field("label")).to_pylist())))
        gold = as_entities(annotated(table, ORIGIN, tokeniser, scored=False), scheme)
        learner = for_entities(CrfLearner(seed=self._pool.seed))
        tagger = SpanTagger(CrfTraining(learner, gold.pieces(gold.cuts), self._representations).learn())
        known = gold.tagged.tokens.words
        model = EntityModel({}, {}, tokeniser, tagger, scheme.bio_tags, known, scheme=scheme, cuts=gold.cuts)
        return SpanFit(model, self._pool, lesson)


@dataclass(frozen=True)
class SpanFit:
    model: EntityModel
    pool: Pool
    lesson: Lesson

    def guesses(self, table: pa.Table) -> list[Guess | None]:
        found = self.model.predict(_sentences(table))["spans"].to_pylist()
        return [Guess(tuple(Span(one["start"], one["end"], one["label"]) for one in spans)) for spans in found]

    def picks(self, among: Ints, count: int) -> Ints:
        random = np.random.default_rng([self.pool.seed, len(self.lesson.table)])
        among = random.permutation(among)[: max(int(CHOICE_SHARE * len(among)), FEWEST_CHOICES)]
        return among[varied(with_doubts(self.model, _sentences(self.pool.table.take(among))), count)]

    def chances(self, name: str) -> Floats | None:
        types = self.model.scheme.types
        return self._best_of_each_type[:, types.index(name)] if name in types else None

    @cached_property
    def _best_of_each_type(self) -> Floats:
        table = _sentences(self.pool.table)
        tokens = columns.tokenise(table, self.model.tokeniser)
        best = np.zeros((len(table), len(self.model.scheme.types)))
        spans, confidence = self.model.candidates(table, tokens)
        np.maximum.at(best, (spans.rows(tokens.sequences.offsets), spans.types), confidence)
        return best

    def doubts(self) -> list[int]:
        """Those in which it finds a span that was not marked, though it has learned from them. The surest first."""
        table = self.lesson.table
        given, found = table["tags"].to_pylist(), self.model.predict(_sentences(table))["spans"].to_pylist()
        against = np.zeros(len(table))
        for at, marked in enumerate(map(SomeSpans().read, given)):
            others = [one for one in found[at] if (one["start"], one["end"], one["label"]) not in marked]
            against[at] = max((one["confidence"] for one in others), default=0)
        ranked = np.argsort(-against, kind="stable")[: np.count_nonzero(against)]
        return list(map(int, self.lesson.standing.keys[ranked]))


def _sentences(table: pa.Table) -> pa.Table:
    """With the text as a tagger reads it."""
    cells = {ROW: table[ROW], "text": columns.Sentence((), "").convert(table["text"].combine_chunks())}
    return pa.table(cells | ({"tags": table["tags"]} if "tags" in table.column_names else {}))
