"""Judging a tagger by its check rows, each tagged by a tagger that was trained in the same way without it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from softcount.arrays import Ints
from softcount.evaluation.panel import Panel
from softcount.evaluation.standing import Standing
from softcount.evaluation.survey import Ratio
from softcount.methods.tagging.problem import SentenceTagger, Tagged
from softcount.trained.entities import EntityModel
from softcount.trained.tagger import TaggerModel
from softcount.verbs.tag.reading import TaggingData

HELD_OUT_SHARE, MOST_FOLDS = 0.1, 8  # A fold that holds out more scores lower, and each fold costs a training.


@dataclass(frozen=True)
class Folds:
    """The labelled rows that stand for a part of the corpus, dealt into folds. There are none without check rows."""

    panel: Panel
    held_out: list[Ints]  # each fold's places among the labelled rows

    @staticmethod
    def of(standing: Standing, seed: int) -> "Folds":
        distinct, copy_of = np.unique(standing.keys, return_inverse=True)
        panel = Panel.of(standing, copy_of)
        judges = np.random.default_rng(seed).permutation(np.unique(copy_of[panel.rows]))
        if len(distinct) < 2:
            return Folds(panel, [])
        count = min(ceil(len(judges) / len(distinct) / HELD_OUT_SHARE), MOST_FOLDS, len(judges))
        return Folds(panel, [np.flatnonzero(np.isin(copy_of, judges[fold::count])) for fold in range(count)])

    def training_sets(self, data: TaggingData) -> list[Tagged]:
        every = np.arange(len(self.panel.standing.keys))
        return [data.rows.for_training(np.setdiff1d(every, rows), data.cuts) for rows in self.held_out]

    def verdict(
        self, model: TaggerModel, data: TaggingData, taggers: Sequence[tuple[SentenceTagger, SentenceTagger]]
    ) -> dict[str, Any]:
        """From each fold's tagger and baseline, the scores for metrics.json."""
        panel, survey = self.panel, self.panel.survey
        final = _counts(model, data, panel.rows[panel.is_copy])
        held_out, baseline = (
            sum(
                _counts(replace(model, tagger=pair[side]), data, rows)
                for pair, rows in zip(taggers, self.held_out, strict=True)
            )
            for side in (0, 1)
        )
        ours, theirs = (panel.answers(np.asarray(one), final) for one in (held_out, baseline))
        scores = panel.comparison("f1" if data.scheme else "accuracy", _f1(ours), _f1(theirs))
        right, given, true = ours.sum(axis=1).T
        drawn = int(true @ (survey.by_chance > 0))
        if not data.scheme:
            return scores | {"tokens": drawn}
        classes = {
            name: survey.of_class(ours[:, at, 2], ours[:, at, 1], ours[:, at, 0])
            for at, name in enumerate(data.scheme.types)
        }
        precision, recall = survey.score(Ratio(right, given)), survey.score(Ratio(right, true))
        return scores | {"spans": drawn, "precision": precision, "recall": recall, "classes": classes}


def _f1(counts: Ints) -> Ratio:
    """Of tokens, each of which gets one tag, this is the accuracy."""
    right, given, true = counts.sum(axis=1).T
    return Ratio(2 * right, given + true)


def _counts(model: TaggerModel, data: TaggingData, rows: Ints) -> Ints:
    """(labelled rows, types, 3): the right, predicted and true spans of these `rows`, and 0 for the others.

    The last type is for those that the tagger does not know. Tokens all count as of that one.
    """
    types = len(data.scheme.types) if data.scheme else 0
    counts = np.zeros((len(data.rows.table), types + 1, 3), np.int64)
    if not len(rows):
        return counts
    gold, places = data.rows.for_scoring(rows)
    truth, offsets = gold.tagged, gold.tagged.tokens.sequences.offsets
    if isinstance(model, EntityModel):
        predicted = model.find(truth.tokens, gold.breaks)[0]
        predicted = predicted.take(truth.can_score(predicted))
        for kind, spans in enumerate((predicted.take(predicted.among(truth.spans)), predicted, truth.spans)):
            cells = places[spans.rows(offsets)] * (types + 1) + np.minimum(spans.types, types)
            counts[:, :, kind] = np.bincount(cells, minlength=counts[:, :, kind].size).reshape(-1, types + 1)
    else:
        owners, right = np.repeat(places, np.diff(offsets))[truth.tags >= 0], model.marks(truth)
        for kind, tokens in enumerate((owners[right], owners, owners)):
            counts[:, 0, kind] = np.bincount(tokens, minlength=len(counts))
    return counts
