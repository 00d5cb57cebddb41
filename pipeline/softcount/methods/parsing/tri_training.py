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


def tri_trained(
    problem: ParsingProblem,
    tagging: Tagging,
    sets: Sequence[Ints],
    students: Sequence[DependencyParser],
    pool: int,
    loop: Loop,
) -> tuple[list[DependencyParser], list[int]]:
    """Teach the parser of each set again. Also return how many agreed trees each learned from."""
    representations, learner = tagging.tagger.representations, AttacherLearner(seed=problem.tagging.seed)
    each = [tagging.trees.take(rows) for rows in sets]
    kinds = (representations, replace(learner, backwards=True)), (Representations(), learner)
    trainings = [partial(learn_heads, trees, len(trees), *kind) for trees in each for kind in kinds]
    teachers = side_by_side(problem, trainings, loop.stage("teachers"))

    raw = pieces_of(problem.tagging.pool(pool))
    raw = raw.take(np.flatnonzero((raw.sequences.lengths >= SHORTEST) & (raw.sequences.lengths <= LONGEST)))
    parts = Shards.spread(problem.tagging.raw.cluster, "pool", raw.cut(TASK_TOKENS))
    tags, *heads = once(
        lambda: np.hstack(parts.gather("parse", _parsed, tagging.tagger, teachers)), loop.stage("raw text")
    )
    tagged = Tagged(raw, tags, tagging.trees.tagged.size)
    agreed = [_agreed(tagged, one, other) for one, other in zip(heads[::2], heads[1::2], strict=True)]

    trainings = [
        partial(learn_heads, own + new, len(own), representations, learner)
        for own, new in zip(each, agreed, strict=True)
    ]
    models = side_by_side(problem, trainings, loop.stage("students"))
    return [replace(one, head_model=model) for one, model in zip(students, models, strict=True)], list(map(len, agreed))


def _parsed(raw: Tokens, tagger: CrfTagger, teachers: Sequence[HeadModel]) -> Ints:
    """(1 + teachers, tokens): the tags, and then each teacher's heads."""
    tagged = Tagged(raw, tagger.tag(raw), tagger.size)
    views = Described.of(tagged, tagger.representations), Described.of(tagged, Representations())
    return np.stack([tagged.tags, *(teacher.heads(views[at % 2]) for at, teacher in enumerate(teachers))])


def _agreed(raw: Tagged, heads: Ints, others: Ints) -> Trees:
    differences = np.diff(offsets_of(heads != others)[raw.tokens.sequences.offsets])
    return Trees(raw, heads, pa.nulls(len(heads), pa.large_string())).take(np.flatnonzero(differences == 0))
