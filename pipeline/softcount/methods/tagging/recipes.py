"""Training CRFs by recipe, for each trial and then for use, with no CRF trained twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from softcount.arrays import Ints
from softcount.engine.shards import Shards
from softcount.features.text.tokeniser import Tokens
from softcount.methods.rounds import Loop, once
from softcount.methods.tagging.discriminative import CrfTagger, CrfTraining, Representations, train
from softcount.methods.tagging.distant import settled_by_names
from softcount.methods.tagging.measures import Measure
from softcount.methods.tagging.problem import Tagged, TaggingProblem
from softcount.models.tagging.training import CrfLearner

TASK_TOKENS = 10_000  # that an encoder labels in one task. Their vectors must fit in its cache.
# A student reads a short raw text several times, up to this many tokens in all. Three passes gain a point of F1.
MOST_PASSES, STUDENT_TOKENS = 3, 200_000


@dataclass(frozen=True)
class Recipe:
    """How to make a CRF from any tagged sentences."""

    name: str  # unique among those of one trainer
    representations: Representations
    teacher: "Recipe | None" = None  # whose CRF, from the same sentences, labels raw text to be trained on as well


@dataclass
class Trainer:
    problem: TaggingProblem
    sets: Sequence[Tagged]  # the training sets, which the methods below know by position
    whole: int  # the position of all the tagged sentences. Sets before it are for trials, and later ones for checks
    learner: CrfLearner
    measure: Measure
    pool: int  # about how many raw tokens a teacher labels
    loop: Loop
    _taggers: dict[tuple[str, int], CrfTagger] = field(default_factory=dict)
    _labels: dict[tuple[str, int], Ints] = field(default_factory=dict)

    def taggers(self, recipe: Recipe, sets: Sequence[int]) -> list[CrfTagger]:
        self.prepare([recipe], sets)
        return [self._taggers[recipe.name, at] for at in sets]

    def prepare(self, recipes: Sequence[Recipe], sets: Sequence[int]) -> None:
        """Train side by side those of the CRFs that are still missing."""
        missing = {(one.name, at): one for one in recipes for at in sets if (one.name, at) not in self._taggers}
        if not missing:
            return
        for recipe in recipes:
            if recipe.teacher:
                self._label(recipe.teacher, sets)
        trainings = [self._training(recipe, at) for (_, at), recipe in missing.items()]
        # A stage's name is that of its checkpoint, so it follows the CRFs that are trained and not those asked for.
        stage = self._stage(" and ".join(dict.fromkeys(name for name, _ in missing)), sorted({at for _, at in missing}))
        self._taggers.update(zip(missing, train(self.problem, trainings, stage), strict=True))

    @cached_property
    def _raw(self) -> Tokens:
        return self.problem.pool(self.pool)

    def _training(self, recipe: Recipe, at: int) -> CrfTraining:
        tagged = self.sets[at]
        if not recipe.teacher:
            return CrfTraining(self.learner, tagged, recipe.representations)
        taught = Tagged(self._raw, self._labels[recipe.teacher.name, at], tagged.size)
        if recipe.representations.names:
            taught = settled_by_names(taught, recipe.representations.names)
        if recipe.teacher.representations.encoder:
            passes = np.clip(STUDENT_TOKENS // max(len(taught.tags), 1), 1, MOST_PASSES)
            taught = taught.take(np.tile(np.arange(len(taught)), passes))
        return CrfTraining(self.learner, tagged, recipe.representations, taught)

    def _label(self, teacher: Recipe, sets: Sequence[int]) -> None:
        """Label the raw text. An encoder is slow, so the workers read the text once, for every training set's CRF."""
        if all((teacher.name, at) in self._labels for at in sets):
            return
        raw, parts = self._raw, Shards.here(self._raw)
        if teacher.representations.encoder:
            sets, parts = range(len(self.sets)), Shards.spread(self.problem.raw.cluster, "pool", raw.cut(TASK_TOKENS))
        taggers = self.taggers(teacher, sets)
        stage = self._stage(f"labels of {teacher.name}", sets)
        labels = once(lambda: np.hstack(parts.gather("label", _pseudo_labels, taggers, self.measure)), stage)
        self._labels.update({(teacher.name, at): tags for at, tags in zip(sets, labels, strict=True)})

    def _stage(self, name: str, sets: Sequence[int]) -> Loop:
        if list(sets) == [self.whole]:
            return self.loop.stage(name)
        return self.loop.stage(f"check of {name}" if min(sets) > self.whole else f"trial of {name}")


def _pseudo_labels(raw: Tokens, taggers: Sequence[CrfTagger], measure: Measure) -> Ints:
    """(taggers, tokens)"""
    return np.stack([measure.pseudo_labels(tagger, raw) for tagger in taggers])
