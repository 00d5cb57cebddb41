"""What `--precision` adds to a job: thresholds on confidence, and the record of how they were chosen."""

from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from softcount.arrays import Bools, Floats
from softcount.evaluation.promises import CERTAINTY, HeldOutAnswers, Part, plan_for
from softcount.evaluation.threshold import fewest_rows
from softcount.metrics.repeats import effective_rows
from softcount.models.rows import Rows
from softcount.trained.classifier import NEVER, Decisions, Predictor
from softcount.verbs.classify.decisions.held_out import HeldOutMarks
from softcount.verbs.classify.wanted import Wanted

SHOWN_LINES = 10  # of a table of precision and coverage, besides the chosen one
ROUNDING = 1e-9  # A threshold is lowered by this, so that the row which set it is accepted in any batch.


def with_thresholds(
    predictor: Predictor, wanted: Wanted, held_out: HeldOutMarks | None, sample: Rows
) -> tuple[Predictor, dict[str, Any]]:
    """The predictor with its thresholds, and the record for metrics.json. `sample` is a random part of the corpus."""
    classes, answers, ceiling = predictor.classes, _answers(held_out), None
    if held_out and predictor.membership and not held_out.has_outsiders:
        chances = predictor.membership.chances(sample)
        ceiling = partial(_share_with_class, predictor.decisions(*predictor.posteriors(sample), chances), chances)
    by_class = {classes.index(name): precision for name, precision in wanted.by_class.items()}
    plan = plan_for(answers, len(classes), wanted.overall, by_class, ceiling)

    named = {classes[at]: {"wanted": by_class[at]} | _record(part, answers) for at, part in plan.named.items()}
    record: dict[str, Any] = {
        "wanted": wanted.overall,
        "certainty": CERTAINTY,
        "rows": int(np.count_nonzero(answers.weights)),
        "distinct_rows": len(np.unique(answers.groups[answers.weights > 0])),
        "effective_rows": effective_rows(answers.weights, answers.groups),
        **(_record(plan.others, answers) if plan.others else {"threshold": None, "table": []}),
        "named_classes": named,
    }
    predictor = replace(
        predictor,
        threshold=_or_never(record["threshold"]),
        class_thresholds={name: _or_never(one["threshold"]) for name, one in named.items()},
        wanted=wanted.for_each(classes),
    )
    if held_out and record["rows"]:
        marks = held_out.marks
        marks = replace(
            marks, accepted=marks.has_class & predictor.reaches_threshold(marks.predicted, marks.confidence)
        )
        record |= {"source": held_out.source, "held_out": marks.acceptance(predictor.wanted, held_out.weights)}
    return predictor, record


def _answers(held_out: HeldOutMarks | None) -> HeldOutAnswers:
    if held_out is None:
        return HeldOutAnswers(np.zeros(0, int), np.zeros(0), np.zeros(0, bool), np.zeros(0), np.zeros(0, int))
    marks = held_out.marks
    predicted = np.where(marks.has_class, marks.predicted, -1)
    groups = np.arange(len(predicted)) if marks.groups is None else marks.groups
    return HeldOutAnswers(predicted, marks.confidence, marks.right, held_out.weights, groups)


def _record(part: Part, answers: HeldOutAnswers) -> dict[str, Any]:
    """Its coverage is the share of all the held-out rows that this part accepts."""
    fewest = fewest_rows(part.precision, part.risk)
    record: dict[str, Any] = {"held_to": part.precision, "threshold": None, "fewest_rows": fewest, "table": []}
    if not (curve := part.curve):
        return record | {"more_rows": None if answers.weights.any() else fewest}

    coverage, bounds = curve.accepted / answers.weights.sum(), curve.bounds * part.ceiling
    shown = {*np.searchsorted(coverage, np.linspace(0, coverage[-1], SHOWN_LINES + 1)[1:]).tolist(), curve.chosen}
    record["table"] = [
        {
            "threshold": float(curve.thresholds[at] - ROUNDING),
            "coverage": float(coverage[at]),
            "precision": float((curve.precision * part.ceiling)[at]),
            "lower_bound": float(bounds[at]),
        }
        for at in sorted(at for at in shown if at is not None)
    ]
    if curve.chosen is None:
        growth = curve.growth_for(part.needed, part.risk)
        return record | {"more_rows": growth and ceil((growth - 1) * np.count_nonzero(answers.weights))}
    return record | {
        "threshold": float(curve.thresholds[curve.chosen] - ROUNDING),
        "coverage": float(coverage[curve.chosen]),
        "coverage_if_certain": float(coverage[curve.precision >= part.needed].max()),
    }


def _or_never(threshold: float | None) -> float:
    return NEVER if threshold is None else threshold


def _share_with_class(sample: Decisions, chances: Floats, classes: Bools, thresholds: Floats) -> Floats:
    """For each threshold, the share of the rows accepted as these classes that are expected to have a class at all."""
    own = np.isin(sample.predicted, np.flatnonzero(classes))
    confidence, chances = sample.confidence[own], chances[own]
    order = np.argsort(-confidence, kind="stable")
    accepted = np.searchsorted(-confidence[order], -thresholds, side="right")
    return np.asarray((np.append(0, np.cumsum(chances[order]))[accepted] + 1) / (accepted + 1))
