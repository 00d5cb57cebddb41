"""Training a parser's parts side by side on the workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import TypeVar

import numpy as np

from softcount.arrays import Ints
from softcount.engine.shards import Shards
from softcount.methods.parsing.parser import LONGEST_SENTENCE, DependencyParser, Described, HeadModel, RelationModel
from softcount.methods.parsing.trees import ParsingProblem, Trees
from softcount.methods.rounds import Loop, once
from softcount.methods.tagging.discriminative import CrfTagger, CrfTraining, Representations, train
from softcount.methods.tagging.problem import FOLDS
from softcount.models.parsing.attacher import AttacherLearner
from softcount.models.tagging.training import CrfLearner

T = TypeVar("T")


@dataclass(frozen=True)
class Tagging:
    """A tagger, and the trees that it learned from with tags as faulty as those that it gives to new sentences."""

    tagger: CrfTagger
    trees: Trees


def cross_validated(problem: ParsingProblem, representations: Representations, loop: Loop) -> Tagging:
    """Tag each part of the trees with a tagger that learned from the other parts."""
    tagged, learner = problem.labelled.tagged, CrfLearner(seed=problem.tagging.seed)
    parts = [held for held in problem.tagging.parts(FOLDS) if held.any() and not held.all()]
    sets = [tagged, *(tagged.take(np.flatnonzero(~held)) for held in parts)]
    tagger, *others = train(problem.tagging, [CrfTraining(learner, one, representations) for one in sets], loop)
    tags = np.zeros_like(tagged.tags) if parts else tagger.tag(tagged.tokens)
    for held, other in zip(parts, others, strict=True):
        tags[np.repeat(held, tagged.tokens.sequences.lengths)] = other.tag(tagged.tokens.take(np.flatnonzero(held)))
    return Tagging(tagger, replace(problem.labelled, tagged=replace(tagged, tags=tags)))


def parsers(problem: ParsingProblem, tagging: Tagging, sets: Sequence[Ints], loop: Loop) -> list[DependencyParser]:
    """A parser from each of some sets of the trees."""
    representations, seed = tagging.tagger.representations, problem.tagging.seed
    each = [tagging.trees.take(rows) for rows in sets]
    for_heads = [partial(learn_heads, trees, representations, AttacherLearner(seed=seed)) for trees in each]
    for_relations = [partial(_learn_relations, trees, representations, seed) for trees in each]
    heads = side_by_side(problem, for_heads, loop.stage("heads"))
    relations = side_by_side(problem, for_relations, loop.stage("relations"))
    return [DependencyParser(tagging.tagger, *pair) for pair in zip(heads, relations, strict=True)]


def side_by_side(problem: ParsingProblem, trainings: Sequence[Callable[[], T]], loop: Loop) -> list[T]:
    return once(lambda: Shards.spread(problem.tagging.raw.cluster, "trainings", trainings).gather("train", call), loop)


def learn_heads(
    trees: Trees, representations: Representations, learner: AttacherLearner, agreed: Trees | None = None
) -> HeadModel:
    """A tree that is too long to be parsed whole is left out. `agreed` are trees of raw text, which are seen once."""
    given = trees.take(np.flatnonzero(trees.tokens.sequences.lengths <= LONGEST_SENTENCE))
    both = given + agreed if agreed else given
    return HeadModel.learn(Described.of(both.tagged, representations), both.heads, len(given), learner)


def _learn_relations(trees: Trees, representations: Representations, seed: int) -> RelationModel:
    return RelationModel.learn(Described.of(trees.tagged, representations), trees, seed, bool(representations.encoder))
