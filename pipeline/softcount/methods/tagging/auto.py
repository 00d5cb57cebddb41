"""The default tagger: a CRF, then more features, then training on raw text, each kept if held-out sentences agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from softcount.features.words.pretrained import StaticVectors, TokenEncoder
from softcount.methods.rounds import Loop, Outcome
from softcount.methods.tagging.discriminative import Representations
from softcount.methods.tagging.measures import ACCURACY, Attempt, Measure
from softcount.methods.tagging.problem import SentenceTagger, Tagged, TaggingProblem
from softcount.methods.tagging.recipes import Recipe, Trainer
from softcount.models.tagging.training import CrfLearner

FEATURE_STEPS = {  # the fields of `Representations` that each adds
    "word representations": ("vectors", "clusters"),
    "dictionary": ("names",),
    "encoder": ("encoder",),
}
SUPERVISED = Recipe("supervised", Representations())
TEACHER = "teacher"


@dataclass(frozen=True)
class Distillation:
    """What the teacher sees of a pretrained encoder, and what its student may keep of it."""

    encoder: TokenEncoder
    static: StaticVectors


@dataclass(frozen=True)
class ChosenTagger(Outcome[SentenceTagger]):
    baseline: SentenceTagger  # from the tagged sentences alone
    teacher: SentenceTagger | None
    comparison: dict[str, Any] | None  # of this model with the baseline, on the dev or held-out sentences
    refitted: list[tuple[SentenceTagger, SentenceTagger]]  # this model and the baseline, from each of some other sets


def choose(
    problem: TaggingProblem,
    learner: CrfLearner,
    representations: Representations,
    pool: int,
    loop: Loop,
    measure: Measure = ACCURACY,
    distillation: Distillation | None = None,
    other_sets: Sequence[Tagged] = (),
) -> ChosenTagger:
    """Try each step on held-out sentences, and return the tagger made by the steps that `measure` keeps.

    Without a dev set, parts of the tagged sentences are held out, and the steps that are kept are run again on all of
    them. Self-training and distillation use about `pool` raw tokens. The same steps are also run on any `other_sets`.
    """
    splits = problem.trials(measure.folds)
    sets = [problem.labelled] if problem.dev else [*(rest for rest, _ in splits), problem.labelled]
    trainer = Trainer(problem, [*sets, *other_sets], len(sets) - 1, learner, measure, pool, loop)
    tried, whole, others = range(len(splits)), [trainer.whole], range(len(sets), len(trainer.sets))
    trials: dict[str, Attempt] = {}
    kept = [SUPERVISED]

    def run_trial(recipe: Recipe) -> None:
        if splits:
            trials[recipe.name] = measure.trial(trainer.taggers(recipe, tried), [part for _, part in splits])

    def keep_if_good(recipe: Recipe) -> None:
        run_trial(recipe)
        if not splits or measure.keeps(trials[recipe.name], trials[kept[-1].name]):
            kept.append(recipe)

    def finished(recipe: Recipe, positions: Sequence[int] = whole) -> list[SentenceTagger]:
        finish = trials[recipe.name].finish if splits else measure.untried
        return list(map(finish, trainer.taggers(recipe, positions)))

    steps = feature_steps(representations)
    trainer.prepare([SUPERVISED, *(with_features(SUPERVISED, name, representations) for name in steps[:1])], tried)
    run_trial(SUPERVISED)
    for name in steps:
        keep_if_good(with_features(kept[-1], name, representations))

    teacher, best = None, kept[-1]
    if distillation:
        teacher = Recipe(TEACHER, replace(best.representations, encoder=distillation.encoder))
        run_trial(teacher)
        keep_if_good(Recipe("student", replace(best.representations, static=distillation.static), teacher))
    elif splits and steps and problem.raw_tokens and not best.representations.encoder:
        keep_if_good(Recipe("self-training", best.representations, best))  # Beside an encoder it would take minutes.

    trainer.prepare([SUPERVISED, best], whole)
    names = [recipe.name for recipe in kept]
    history = tuple(
        {"round": number, "step": name, measure.key: trial.score, "kept": name in names}
        for number, (name, trial) in enumerate(trials.items(), 1)
    )
    reason = "every step tried" if splits else "too few sentences to hold any out"
    return ChosenTagger(
        model=finished(kept[-1])[0],
        history=history,
        stop_reason=reason if steps or distillation else "labelled rows only",
        baseline=finished(SUPERVISED)[0],
        teacher=finished(teacher)[0] if teacher else None,
        comparison=measure.compare(trials[names[-1]], trials[SUPERVISED.name]) if splits else None,
        refitted=list(zip(finished(kept[-1], others), finished(SUPERVISED, others), strict=True)),
    )


def feature_steps(offered: Representations) -> list[str]:
    return [name for name, fields in FEATURE_STEPS.items() if any(getattr(offered, one) for one in fields)]


def with_features(recipe: Recipe, step: str, offered: Representations) -> Recipe:
    added = {field: getattr(offered, field) for field in FEATURE_STEPS[step]}
    return Recipe(step, replace(recipe.representations, **added))
