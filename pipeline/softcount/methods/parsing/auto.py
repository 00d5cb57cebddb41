"""The default parser: a supervised one, then more features, then tri-training, each kept if held-out trees gain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from softcount.methods.parsing.parser import DependencyParser
from softcount.methods.parsing.scores import tree_scores
from softcount.methods.parsing.training import Tagging, cross_validated, parsers
from softcount.methods.parsing.trees import ParsingProblem, Trees
from softcount.methods.parsing.tri_training import tri_trained
from softcount.methods.rounds import Loop, Outcome, Record
from softcount.methods.tagging.auto import SUPERVISED, feature_steps, with_features
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.recipes import Recipe

TRIALS = 3  # parts of a small treebank that are held out in turn. One would have too few words to show a point's gain.
TRI_TRAINING = "tri-training"


@dataclass(frozen=True)
class ChosenParser(Outcome[DependencyParser]):
    baseline: DependencyParser  # from the trees alone
    held_out: dict[str, Any] | None = None  # the scores of both, if some of the trees were held out


@dataclass(frozen=True)
class _Step:
    recipe: Recipe
    tagging: Tagging
    parsers: Sequence[DependencyParser]  # one for each trial
    predicted: Trees  # for the sentences that they are judged on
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
    parts = [] if problem.dev else problem.tagging.held_out(TRIALS)
    if not (problem.dev or parts):
        untried = supervised(problem, representations, loop)
        return ChosenParser(untried.model, (), "too few trees to hold any out", untried.baseline)
    sets, held = [np.flatnonzero(~part) for part in parts] or whole, [np.flatnonzero(part) for part in parts]
    gold = problem.dev or problem.labelled.take(np.concatenate(held))
    kept: list[_Step] = []
    history: list[Record] = []

    def keep_if_good(recipe: Recipe, tagging: Tagging, tried: Sequence[DependencyParser], **facts: int) -> None:
        # The tagger has seen the held-out trees, so they keep their cross-validated tags.
        unseen = [tagging.trees.take(rows).tagged for rows in held]
        found = [parser.parse(one.tokens, one.tags) for parser, one in zip(tried, unseen, strict=False)]
        predicted = Trees.joined(found) if held else tried[0].parse(gold.tokens)
        las = tree_scores(predicted, gold)["las"]
        is_kept = not kept or las > kept[-1].las
        history.append({"round": len(history) + 1, "step": recipe.name, "held_out_las": las, "kept": is_kept, **facts})
        if is_kept:
            kept.append(_Step(recipe, tagging, tried, predicted, las))

    for name in (SUPERVISED.name, *feature_steps(representations)):
        recipe = with_features(kept[-1].recipe, name, representations) if kept else SUPERVISED
        tagging = cross_validated(problem, recipe.representations, loop.stage(f"tags for {name}"))
        keep_if_good(recipe, tagging, parsers(problem, tagging, sets, loop.stage(f"trial of {name}")))
    first, best = kept[0], kept[-1]
    if problem.tagging.raw_tokens and not best.recipe.representations.encoder:  # Beside one it would take minutes.
        students, agreed = tri_trained(
            problem, best.tagging, sets, best.parsers, pool, loop.stage(f"trial of {TRI_TRAINING}")
        )
        keep_if_good(Recipe(TRI_TRAINING, best.recipe.representations), best.tagging, students, agreed_trees=agreed[0])

    reason = "every step tried" if len(history) > 1 else "labelled rows only"
    if problem.dev:
        return ChosenParser(kept[-1].parsers[0], tuple(history), reason, first.parsers[0])
    baseline = final = parsers(problem, first.tagging, whole, loop.stage(first.recipe.name))
    if best is not first:
        final = parsers(problem, best.tagging, whole, loop.stage(best.recipe.name))
    if kept[-1] is not best:
        final, _ = tri_trained(problem, best.tagging, whole, final, pool, loop.stage(TRI_TRAINING))
    return ChosenParser(
        final[0], tuple(history), reason, baseline[0], tree_scores(kept[-1].predicted, gold, first.predicted)
    )
