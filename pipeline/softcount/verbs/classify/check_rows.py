"""What check rows change in a job of `classify`: which rows count as a sample, the folds, and the verdict."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats, Ints
from softcount.evaluation.calibration import Calibration
from softcount.evaluation.check_rows import CheckRows
from softcount.evaluation.panel import Panel
from softcount.evaluation.standing import Standing
from softcount.labels.labelled import Labels, class_ids
from softcount.methods.classification.cross_validation import stand_ins
from softcount.models.probability import answered
from softcount.trained.classifier import ClassifierModel, Decisions, ScoredRows
from softcount.verbs.classify.decisions.held_out import HeldOutMarks
from softcount.verbs.classify.decisions.outsiders import Outsiders
from softcount.verbs.classify.held_out import Validation
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.standing import standing_in


def with_standing(data: Encoded) -> tuple[Encoded, Standing]:
    """The standing is of the labelled rows, and then of any that have the label for no class."""
    standing = standing_in(data.corpus, data.inputs, _all_labelled(data.labels))
    return replace(data, labelled=standing.marked(data.labelled)), standing


@dataclass(frozen=True)
class CheckVerdict:
    metrics: dict[str, Any]
    marks: HeldOutMarks  # of the check rows alone
    kept: CheckRows


def check_verdict(
    model: ClassifierModel,
    data: Encoded,
    standing: Standing,
    validation: Validation,
    scored: Ints,
    calibration: Calibration,
    outsiders: Outsiders | None,
) -> CheckVerdict:
    """The model got its `calibration` after the `validation`, which is of the `scored` ones of the labelled rows."""
    predictor, table = model.predictor, _all_labelled(data.labels)
    names, truth = list(predictor.labels), class_ids(table, predictor.labels)
    rows = model.encoder.encode(table)
    final, (posteriors, best) = predictor.decide(rows), predictor.posteriors(rows)

    # The classifier never learns from the rows of no class, so its own answers for those are held out already.
    places, size = stand_ins(data.labelled, scored), len(data.labelled)
    scores, is_scored = validation.model.scores[places], (places >= 0) & rows.filled[:size]
    posteriors[:size] = calibration.probabilities(np.where(answered(scores)[:, None], scores, 0))
    baseline = best.copy()
    best[:size] = np.where(is_scored, validation.model.predicted[places], -1)
    baseline[:size] = np.where(is_scored, validation.baseline.predicted[places], -1)
    chances = np.append(outsiders.of_labelled, outsiders.of_labelled_outsiders) if outsiders else None
    held_out = predictor.decisions(posteriors, best, chances)
    # A baseline knows only the classes. It is given the model's answers of no class, or those would count as gain.
    baseline = np.where(held_out.has_class | (held_out.predicted < 0), baseline, held_out.predicted)

    groups = np.append(data.labelled.group_numbers, -1 - np.arange(len(table) - size))
    panel, checks = Panel.of(standing, groups), standing.is_check
    metrics = panel.of_classes(truth, held_out.predicted, baseline, final.predicted, names)
    metrics["untested_share"] = float(standing.drawn[:size] @ (places < 0) / standing.weights.sum())
    marks = ScoredRows(
        truth[checks], held_out.predicted[checks], held_out.confidence[checks], names, held_out.has_class[checks]
    )
    weights = standing.drawn[checks] / standing.drawn[checks].mean()
    is_true = truth[:, None] == np.arange(len(names))
    return CheckVerdict(
        metrics,
        HeldOutMarks(replace(marks, groups=groups[checks]), weights, "check_rows", bool(checks[size:].any())),
        panel.kept(names, is_true, _probabilities(held_out, model.prior), _probabilities(final, model.prior)),
    )


def _all_labelled(labels: Labels) -> pa.Table:
    return pa.concat_tables([labels.labelled, labels.outsiders]) if labels.outsiders else labels.labelled


def _probabilities(decided: Decisions, prior: Floats) -> Floats:
    return np.where(decided.predicted[:, None] < 0, prior, decided.probabilities)
