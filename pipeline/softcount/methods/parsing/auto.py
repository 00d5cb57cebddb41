"""The default parser: a supervised one, then more features, then tri-training, each kept if held-out trees gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from softcount.arrays import Ints
from softcount.methods.parsing.parser import DependencyParser
from softcount.methods.parsing.scores import tree_scores
from softcount.methods.parsing.training import Tagging, cross_validated, parsers
from softcount.methods.parsing.trees import ParsingProblem, Trees
from softcount.methods.parsing.tri_training import short_sentences, tri_trained
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.methods.tagging.auto import SUPERVISED, feature_steps, with_features
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.problem import token_count
from softcount.methods.tagging.recipes import Recipe

TRIALS = 3  # parts of a small treebank that are held out in turn. One would have too few words to show a point's gain.
TRI_TRAINING = "tri-training"


@dataclass(frozen=True)
class ChosenParser(Outcome[DependencyParser]):
    baseline: DependencyParser  # from the trees alone
    held_out: dict[str, Any] | None = None  # the scores of both, if some of the trees were held out


@dataclass(frozen=True)
class _Trials:
    """The sets of trees to learn from, and the trees by which their parsers are judged."""

    sets: Sequence[Ints]
    held: Sequence[Ints]  # what each set leaves out. With a dev set, there is one set and nothing is left out
    gold: Trees

    def predicted(self, tagging: Tagging, tried: Sequence[DependencyParser]) -> Trees:
        if not self.held:
            return tried[0].parse(self.gold.tokens)
        # The tagger has seen the held-out sentences, so they keep their cross-validated tags.
        parts = [tagging.trees.tagged.take(rows) for rows in self.held]
        return reduce(add, [parser.parse(part.tokens, part.tags) for parser, part in zip(tried, parts, strict=True)])


@dataclass(frozen=True)
class _Step:
    recipe: Recipe
    tagging: Tagging
    parsers: Sequence[DependencyParser]  # one for each trial
    predicted: Trees  # by those
    las: float


def supervised(problem: ParsingProblem, representations: Representations, loop: Loop) -> ChosenParser:
    """A parser with all of these representations, of which none is put on trial."""

    def trained(features: Representations, loop: Loop) -> DependencyParser:
        tagging = cross_validated(problem, features, loop.stage("tags"))
        return parsers(problem, tagging, [np.arange(len(problem.labelled))], loop)[0]

    baseline = trained(Representations(), loop.stage("baseline"))
    parser = baseline if representations.empty else trained(representations, loop)
    return ChosenParser(parser, (), "labelled rows only" if representations.empty else "no step tried", baseline)


def choose(problem: ParsingProblem, representations: Representations, pool: int, loop: Loop) -> ChosenParser:
    """Without a dev set, parts of the trees are held out, and the steps that are kept are run again on all of them."""
    whole = [np.arange(len(problem.labelled))]
    if problem.dev:
        trials = _Trials(whole, [], problem.dev)
    elif parts := problem.tagging.held_out(TRIALS):
        sets, held = [np.flatnonzero(~part) for part in parts], [np.flatnonzero(part) for part in parts]
        trials = _Trials(sets, held, problem.labelled.take(np.concatenate(held)))
    else:
        return replace(supervised(problem, representations, loop), stop_reason="too few trees to hold any out")
    kept: list[_Step] = []
    history: list[Record] = []

    def keep_if_good(recipe: Recipe, tagging: Tagging, tried: Sequence[DependencyParser], **facts: int) -> None:
        predicted = trials.predicted(tagging, tried)
        las = tree_scores(predicted, trials.gold)["las"]
        is_kept = not kept or las > kept[-1].las
        history.append({"round": len(history) + 1, "step": recipe.name, "held_out_las": las, "kept": is_kept, **facts})
        if is_kept:
            kept.append(_Step(recipe, tagging, tried, predicted, las))

    for name in (SUPERVISED.name, *feature_steps(representations)):
        recipe = with_features(kept[-1].recipe, name, representations) if kept else SUPERVISED
        tagging = cross_validated(problem, recipe.representations, loop.stage(f"tags for {name}"))
        keep_if_good(recipe, tagging, parsers(problem, tagging, trials.sets, loop.stage(f"trial of {name}")))
    first, featured = kept[0], kept[-1]

    # Tri-training would take minutes beside an encoder, and has little to add from less text than the trees have.
    raw = short_sentences(problem.tagging.pool(pool))
    if token_count(raw) > len(problem.labelled.heads) and not featured.recipe.representations.encoder:
        stage = loop.stage(f"trial of {TRI_TRAINING}")
        students, agreed = tri_trained(problem, featured.tagging, trials.sets, featured.parsers, raw, stage)
        keep_if_good(replace(featured.recipe, name=TRI_TRAINING), featured.tagging, students, agreed_trees=min(agreed))

    reason = "every step tried" if len(history) > 1 else "labelled rows only"
    if problem.dev:
        return ChosenParser(kept[-1].parsers[0], tuple(history), reason, first.parsers[0])
    baseline = final = parsers(problem, first.tagging, whole, loop.stage(first.recipe.name))
    if featured is not first:
        final = parsers(problem, featured.tagging, whole, loop.stage(featured.recipe.name))
    if kept[-1] is not featured:
        final, _ = tri_trained(problem, featured.tagging, whole, final, raw, loop.stage(TRI_TRAINING))
    scores = tree_scores(kept[-1].predicted, trials.gold, first.predicted)
    return ChosenParser(final[0], tuple(history), reason, baseline[0], scores)
