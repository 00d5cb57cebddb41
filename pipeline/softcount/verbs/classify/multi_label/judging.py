"""What the labelled rows that were held out say of a multi-label model."""

from dataclasses import replace
from typing import Any

import numpy as np

from softcount.arrays import Ints
from softcount.evaluation.panel import Panel
from softcount.evaluation.standing import Standing
from softcount.evaluation.verdict import label_set_verdict
from softcount.labels.answers.label_sets import known_labels
from softcount.methods.classification.auto.label_sets import LabelSets
from softcount.methods.classification.cross_validation import stand_ins
from softcount.trained.multi_label import MultiLabelModel
from softcount.verbs.classify.multi_label.review import ScoredSets
from softcount.verbs.shared.encoding import Encoded


def cross_validated(
    model: MultiLabelModel,
    data: Encoded,
    standing: Standing,
    scored: Ints,
    trained: LabelSets,
    baseline: LabelSets,
    folds: int,
) -> tuple[MultiLabelModel, ScoredSets | None, dict[str, Any]]:
    """The model with any check rows, the rows that judged it, and their scores for metrics.json.

    `scored` are the places among the labelled rows of those that were held out.
    """
    labelled, names = data.labelled, data.labels.classes
    truth, places = labelled.targets > 0, stand_ins(labelled, scored)
    final, finally_given, filled = model.predictor.decide(labelled.rows)
    asked = known_labels(data.labels.labelled, names)  # A label that a row was not asked about is not scored.
    finally_given = finally_given & asked
    given, by_baseline = (
        (one.held_out >= one.thresholds)[places] & filled[:, None] & asked for one in (trained, baseline)
    )
    if standing.checks:
        panel, checks = Panel.of(standing, labelled.groups), standing.is_check
        held_out, final = (np.where(filled[:, None], one, model.prior) for one in (trained.held_out[places], final))
        kept = panel.kept(names, truth | (~asked & (final >= 0.5)), held_out, final)
        model = replace(model, checks=kept.with_answers(np.asarray(asked[panel.rows].all(axis=1))))
        scores = panel.of_label_sets(truth, given, by_baseline, finally_given, names)
        return model, ScoredSets(truth[checks], given[checks], names), {"cross_validation": scores}
    if not len(judges := scored[~standing.is_picked[scored]]):
        return model, None, {}
    marks = ScoredSets(truth[judges], given[judges], names)
    return model, marks, {"cross_validation": label_set_verdict(marks.scores(by_baseline[judges]), 1 - 1 / folds)}
