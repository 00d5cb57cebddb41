"""The labels that `suggest` asks to have checked."""

from dataclasses import replace

import pyarrow as pa

from softcount.methods.classification.baseline import baseline
from softcount.methods.classification.validation.audit import audit
from softcount.models.rows import Examples, Rows, View
from softcount.report.summary import Table
from softcount.tasks.labelling.classifier import ClassifierModel
from softcount.tasks.labelling.doubts import doubts_table
from softcount.tasks.labelling.groups import labelled_groups
from softcount.tasks.labelling.labels import class_ids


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
