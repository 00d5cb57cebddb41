"""What the report on any classifier adds to its answer: checks, mistakes, telling words and example rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.corpus.columns.column import Text
from softcount.features.text.terms import Terms
from softcount.metrics.words import telling_terms
from softcount.models.rows import Rows
from softcount.report.figures import Figure
from softcount.report.scores import calibration_curve, confusion_grid
from softcount.report.summary import Table
from softcount.tasks.labelling import checks
from softcount.tasks.labelling.classifier import ClassifierModel, ScoredRows
from softcount.tasks.labelling.encoding import Encoded
from softcount.tasks.run.typical_rows import excerpt
from softcount.tasks.run.workspace import Learned

SHOWN_CLASSES = 50
SHOWN_WORDS = 12
SHOWN_MISTAKES = 8
OPENING_ROWS = 500  # of the first shard, from which examples are taken


def reviewed(learned: Learned, data: Encoded, sample: Rows, marks: ScoredRows | None, seed: int) -> Learned:
    """`sample` is a random part of the unlabelled rows, and the `marks` are for the test rows."""
    model, labels, summary = learned.model, data.labels, learned.summary
    assert isinstance(model, ClassifierModel)
    textual = any(isinstance(column, Text) for column in data.inputs.values())  # rows of numbers repeat by chance
    findings, tables = [checks.conflicts(labels, data.inputs)] if textual else [], []
    findings.append(checks.categories(data.inputs))
    figures: list[Figure] = []
    if marks:
        findings += [checks.leaked(labels, data.inputs, marks.right)] if textual else []
        findings += [] if model.unnamed else [checks.unseen_labels(labels, labels.test)]
        figures += [confusion_grid(marks.truth, marks.predicted, marks.names)]
        figures += calibration_curve(marks.truth, marks.predicted, marks.confidence)
        tables += [_mistakes(marks, labels.test, data.inputs)]
    for name, step in list(data.encoder.steps.items())[:1]:
        if isinstance(step, Terms) and name in sample.matrices and len(sample):
            real = data.labelled.rows.matrices[name][~data.labelled.is_seed]
            findings += [checks.bias(real, sample.matrices[name], step.vocabulary.terms, seed)]
            tables.insert(0, _telling_words(model, sample, name, step))
    tables += [_examples(model, data)]
    summary = replace(
        summary,
        answer=" ".join([summary.answer, *(one.note for one in findings if one.note and one.serious)]),
        notes=[*summary.notes, *labels.notes, *(one.note for one in findings if one.note and not one.serious)],
        tables=[*summary.tables, *(table for table in tables if table.rows)],
        figures=[*summary.figures, *figures],
    )
    found = {key: value for finding in findings for key, value in finding.metrics.items()}
    return replace(learned, metrics=learned.metrics | {"checks": found}, summary=summary)


def _telling_words(model: ClassifierModel, sample: Rows, name: str, terms: Terms) -> Table:
    classes, predicted = model.predictor.classes[:SHOWN_CLASSES], model.predictor.posteriors(sample)[1]
    telling = telling_terms(sample.matrices[name], predicted, len(classes), SHOWN_WORDS)
    rows = [
        [label, f"{np.mean(predicted == at):.1%}", ", ".join(terms.vocabulary.terms.take(telling[at]).to_pylist())]
        for at, label in enumerate(classes)
    ]
    return Table("The classes in the corpus", ["class", "share", "telling words"], rows, brief=False)


def _examples(model: ClassifierModel, data: Encoded) -> Table:
    table = data.corpus.read(*data.inputs).first().gather("examples", _opening)[0]
    posteriors, best = model.predictor.posteriors(model.encoder.encode(table))
    rows = []
    for label, name in enumerate(model.predictor.classes[:SHOWN_CLASSES]):
        if len(members := np.flatnonzero(best == label)):
            surest = members[posteriors[members, label].argmax()]
            rows.append([name, f"{posteriors[surest, label]:.0%}", shown_row(table, data.inputs, surest)])
    return Table("A row that is sure of each class", ["class", "confidence", "row"], rows, brief=False)


def _mistakes(marks: ScoredRows, test: pa.Table, inputs: Iterable[str]) -> Table:
    wrong, names, confidence = np.flatnonzero(~marks.right & (marks.predicted >= 0)), marks.names, marks.confidence
    rows = [
        [names[marks.truth[at]], names[marks.predicted[at]], f"{confidence[at]:.0%}", shown_row(test, inputs, at)]
        for at in wrong[np.argsort(-confidence[wrong], kind="stable")[:SHOWN_MISTAKES]]
    ]
    header = ["label", "prediction", "confidence", "row"]
    return Table("The surest mistakes on the test rows", header, rows, brief=False)


def _opening(table: pa.Table) -> pa.Table:
    return table.take(np.arange(0, table.num_rows, table.num_rows // OPENING_ROWS + 1))


def shown_row(table: pa.Table, inputs: Iterable[str], row: Any) -> str:
    cells = [table[role][int(row)].as_py() for role in inputs]
    return excerpt(" | ".join(" ".join(map(str, cell)) if isinstance(cell, list) else str(cell) for cell in cells))
