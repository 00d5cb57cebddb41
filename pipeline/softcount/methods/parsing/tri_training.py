"""Tri-training (Søgaard and Rishøj 2010): the trees of raw text on which two parsers agree teach a third.

One teacher reads each sentence backwards. The other reads forwards, as the student does, but sees no representations.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints
from softcount.engine.shards import Shards
from softcount.features.structured.sentence_ends import pieces_of
from softcount.features.text.tokeniser import Tokens
from softcount.methods.parsing.parser import DependencyParser, Described, HeadModel
from softcount.methods.parsing.training import Tagging, learn_heads, side_by_side
from softcount.methods.parsing.trees import ParsingProblem, Trees
from softcount.methods.rounds import Loop, once
from softcount.methods.tagging.discriminative import CrfTagger, Representations
from softcount.methods.tagging.problem import Tagged
from softcount.models.parsing.attacher import AttacherLearner
from softcount.models.sequences import offsets_of

SHORTEST, LONGEST = 3, 25  # tokens. The teachers seldom agree on a longer sentence, which is not worth parsing.
TASK_TOKENS = 20_000


def short_sentences(raw: Tokens) -> Tokens:
    sentences = pieces_of(raw)
    lengths = sentences.sequences.lengths
    return sentences.take(np.flatnonzero((lengths >= SHORTEST) & (lengths <= LONGEST)))


def tri_trained(
    problem: ParsingProblem,
    tagging: Tagging,
    sets: Sequence[Ints],
    students: Sequence[DependencyParser],
    raw: Tokens,
    loop: Loop,
) -> tuple[list[DependencyParser], list[int]]:
    """Teach the parser of each set again. Also return how many agreed trees each learned from."""
    tagger, learner = tagging.tagger, AttacherLearner(seed=problem.tagging.seed)
    each = [tagging.trees.take(rows) for rows in sets]
    backwards = [partial(learn_heads, one, tagger.representations, replace(learner, backwards=True)) for one in each]
    plain = [partial(learn_heads, one, Representations(), learner) for one in each]
    teachers = side_by_side(problem, [*backwards, *plain], loop.stage("teachers"))
    pairs = list(zip(teachers[: len(sets)], teachers[len(sets) :], strict=True))

    parts = Shards.spread(problem.tagging.raw.cluster, "pool", raw.cut(TASK_TOKENS))
    tags, *heads = once(lambda: np.hstack(parts.gather("parse", _parsed, tagger, pairs)), loop.stage("raw text"))
    agreed = [_agreed(Tagged(raw, tags, tagger.size), one) for one in heads]

    lessons = zip(each, agreed, strict=True)
    trainings = [partial(learn_heads, own, tagger.representations, learner, new) for own, new in lessons]
    models = side_by_side(problem, trainings, loop.stage("students"))
    return [replace(one, head_model=model) for one, model in zip(students, models, strict=True)], list(map(len, agreed))


def _parsed(raw: Tokens, tagger: CrfTagger, teachers: Sequence[tuple[HeadModel, HeadModel]]) -> Ints:
    """(1 + pairs of teachers, tokens): the tags, and then the heads of each pair, with -1 where the two differ."""
    symbols = tagger.representations.symbols(raw)
    tagged = Tagged(raw, tagger.tag_symbols(symbols), tagger.size)
    in_full, plainly = Described.of(tagged, tagger.representations, symbols), Described.of(tagged, Representations())
    found = [(backwards.heads(in_full), plain.heads(plainly)) for backwards, plain in teachers]
    return np.stack([tagged.tags, *(np.where(one == other, one, -1) for one, other in found)])


def _agreed(raw: Tagged, heads: Ints) -> Trees:
    differences = np.diff(offsets_of(heads < 0)[raw.tokens.sequences.offsets])
    return Trees(raw, heads, pa.nulls(len(heads), pa.large_string())).take(np.flatnonzero(differences == 0))
