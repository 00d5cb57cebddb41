"""The labels that `suggest` asks to have checked."""

from dataclasses import replace

import pyarrow as pa

from softcount.evaluation.audit import audit
from softcount.labels.groups import labelled_groups
from softcount.labels.labelled import class_ids
from softcount.methods.classification.baseline import baseline
from softcount.models.rows import Examples, Rows, View
from softcount.report.summary import Table
from softcount.trained.classifier import ClassifierModel
from softcount.verbs.shared.doubts import doubts_table


def doubtful_labels(table: pa.Table, pool: Rows, model: ClassifierModel, seed: int) -> list[Table]:
    """List the labelled rows whose label the other rows contradict most, as one table or none."""
    classes = model.predictor.classes
    table = table.filter(class_ids(table, classes) >= 0)
    if not len(table):
        return []
    rows = model.encoder.encode(table)
    labelled = Examples.of(rows, class_ids(table, classes), len(classes))
    labelled = replace(labelled, groups=labelled_groups(table, rows, model.inputs))
    learner = baseline(View(model.predictor.scorer.names), model.encoder, labelled, classes)
    found = audit(labelled, learner, model.predictor.scorer, pool, seed)
    return doubts_table(found, found.contradicted, table, model)
