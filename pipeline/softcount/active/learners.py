"""Quick fits to the pool, which guess at rows and pick the next ones. They hold nothing out, and so judge nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from softcount.active.pool import Pool
from softcount.active.stock import TEXT
from softcount.arrays import Floats, Ints
from softcount.engine.shards import Shards
from softcount.evaluation.standing import Standing
from softcount.labels.class_names import in_words
from softcount.labels.labelled import class_ids, label_counts
from softcount.methods.classification.active import worth_labelling
from softcount.methods.classification.auto.label_sets import fit_label_sets, label_rates, label_set_candidates
from softcount.methods.classification.auto.links import with_rest
from softcount.methods.classification.auto.method import Auto, Choice
from softcount.methods.classification.auto.stacking import USUAL_SHARPNESS
from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.class_mix import MixEstimate, MixSource, labelled_mix
from softcount.methods.classification.problem import Problem
from softcount.methods.rounds import Loop
from softcount.models.rows import Examples
from softcount.trained import opinions
from softcount.trained.classifier import ClassifierModel, Predictor
from softcount.trained.explanation import EXPLANATION, Explainer
from softcount.trained.multi_label import AnyClassifier, LabelSetPredictor, MultiLabelModel, presence

ROUNDS = 1  # of self-training in a refit, which goes on from the last one
TELLING_WORDS = 3  # More would mark most of a short text.
CHOICE_ROWS = 10_000  # of the pool, among which picks are made. Clustering them is the slow part


@dataclass(frozen=True)
class Guess:
    label: Any  # in the form of an answer
    words: tuple[str, ...] = ()  # that weighed most, the weightiest first


@dataclass(frozen=True)
class Lesson:
    table: pa.Table  # the labelled rows, each with its `text` and what its sources' answers come to
    standing: Standing
    described: Mapping[str, str]  # the text of each class that --class-names lists
    weights: Mapping[str, float]  # each candidate's share in `auto`, as held-out rows last chose it, if they have


class Fit(Protocol):
    def guesses(self, table: pa.Table) -> list[Guess | None]: ...

    def picks(self, among: Ints, count: int) -> Ints:
        """The rows of the pool that are most worth labelling, the best first."""

    def chances(self, name: str) -> Floats | None:
        """For each row of the pool, that it has this class. None if the class has not been learned."""

    def doubts(self) -> list[int]:
        """The keys of labelled rows that it contradicts, if the verb's own run lists none."""


class QuickLearner(Protocol):
    def __call__(self, lesson: Lesson, /) -> Fit | None:
        """None if there is too little to learn from."""


@dataclass(frozen=True)
class ClassifierFit:
    model: AnyClassifier
    pool: Pool
    lesson: Lesson

    @cached_property
    def _opinions(self) -> opinions.Opinions:
        return opinions.of(self.model, self.pool.rows)

    def guesses(self, table: pa.Table) -> list[Guess | None]:
        found = Explainer(self.model).predict(table).select(["prediction", EXPLANATION]).to_pydict()
        return [
            None if label is None else Guess(label, tuple(filter(None, words.split(", ")[:TELLING_WORDS])))
            for label, words in zip(*found.values(), strict=True)
        ]

    def picks(self, among: Ints, count: int) -> Ints:
        """As in `suggest`, picks do not keep away from the check rows, which would then score low."""
        pool, table, seed = self.pool, self.lesson.table, self.pool.seed + len(self.lesson.table)
        among = np.sort(np.random.default_rng(seed).permutation(among)[:CHOICE_ROWS])
        covered = pool.space.of(pool.encoded(table["text"].filter(~self.lesson.standing.is_check).to_pylist()))
        return worth_labelling(pool.points, self._opinions.posteriors, covered, seed, among, count)

    def chances(self, name: str) -> Floats | None:
        labels = self.model.labels
        return self._opinions.probabilities[:, labels.index(name)] if name in labels else None

    def doubts(self) -> list[int]:
        return []


class OneClassLearner:
    """`auto`, without its trial. Each fit starts from the last one's LSA and model."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._last: Choice | None = None

    def __call__(self, lesson: Lesson) -> Fit | None:
        pool, table, standing, described = self._pool, lesson.table, lesson.standing, lesson.described
        classes = tuple(sorted({*label_counts(table), *described}))
        if len(classes) < 2:
            return None
        rows = pool.encoded([*table["text"].to_pylist(), *described.values()])
        labels = np.append(class_ids(table, classes), list(map(classes.index, described))).astype(np.int64)
        labelled = replace(Examples.of(rows, labels, len(classes)), seeds=rows.numbers >= len(table))
        real = labelled.take(~labelled.is_seed)
        mix = standing.class_mix(real, MixEstimate(labelled_mix(standing.own(real)), MixSource.LABELLED))
        problem = Problem(labelled, Shards.here(pool.rows), len(pool.rows), pool.rows, mix.shares, pool.seed)
        problem = replace(problem, mix_source=mix.source)

        texts = {name: described.get(name) or in_words(name) for name in classes}
        auto = Auto(pool.encoder, texts, baseline(pool.view, pool.encoder, labelled, classes), folds=0)
        weights = {name: USUAL_SHARPNESS * share for name, share in lesson.weights.items()}
        last = self._last and replace(self._last, weights=weights)
        outcome = auto.refit(last, problem, Loop(ROUNDS)) if last else auto(problem, Loop(ROUNDS))
        self._last = outcome if isinstance(outcome, Choice) else None
        model = ClassifierModel(TEXT, {}, pool.encoder, Predictor(classes, outcome.model), mix.shares)
        return ClassifierFit(model, pool, lesson)


@dataclass(frozen=True)
class LabelSetLearner:
    pool: Pool

    def __call__(self, lesson: Lesson) -> Fit | None:
        pool, table = self.pool, lesson.table
        classes = tuple(sorted(label_counts(table)))
        if not classes or (truth := presence(table, classes)).all():
            return None
        labelled = lesson.standing.marked(Examples(pool.encoded(table["text"].to_pylist()), with_rest(truth)))
        problem = Problem(labelled, Shards.here(pool.rows), len(pool.rows), pool.rows, seed=pool.seed)
        candidates = label_set_candidates(pool.view, pool.encoder, problem, classes)
        fitted = fit_label_sets(candidates, problem, [], Loop(ROUNDS))
        predictor = LabelSetPredictor(classes, fitted.model, fitted.thresholds)
        return ClassifierFit(MultiLabelModel(TEXT, {}, pool.encoder, predictor, label_rates(labelled)), pool, lesson)
