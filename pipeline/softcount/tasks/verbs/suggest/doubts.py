"""The labelled rows that are most likely to be wrong."""

import numpy as np
import pyarrow as pa

from softcount.arrays import Floats
from softcount.corpus.columns.column import ROW
from softcount.methods.classification.active import second_opinions
from softcount.models.rows import Examples, Rows
from softcount.report.summary import Table
from softcount.tasks.labelling.classifier import ClassifierModel
from softcount.tasks.labelling.labels import class_ids
from softcount.tasks.labelling.review import shown_row

DOUBTS = 10


def doubtful_labels(
    table: pa.Table, known: Floats, points: Floats, posteriors: Floats, model: ClassifierModel, seed: int
) -> list[Table]:
    """List the labelled rows whose label the other rows contradict most, as one table or none.

    `known` holds the points of the labelled rows, and `points` those of the corpus.
    """
    classes = model.predictor.classes
    labelled = Examples.of(Rows(np.array(table[ROW]), {"points": known}), class_ids(table, classes), len(classes))
    predicted = second_opinions(labelled, "points", points, posteriors, seed)
    doubts = predicted.max(axis=1) - predicted[np.arange(len(labelled)), labelled.labels]
    rows = [
        [
            str(labelled.rows.numbers[at] + 1),
            classes[labelled.labels[at]],
            classes[predicted[at].argmax()],
            shown_row(table, model.inputs, at),
        ]
        for at in np.argsort(-doubts, kind="stable")[:DOUBTS]
        if doubts[at] > 0
    ]
    title = "Labelled rows to check, the most doubtful first"
    return [Table(title, ["row", "label", "looks like", "text"], rows)] if rows else []
