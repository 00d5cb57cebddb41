"""What the report on any classifier adds to its answer: the classes, mistakes, example rows and checks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from softcount.arrays import Ints, Matrix
from softcount.corpus.columns.column import Text
from softcount.corpus.sample import cells_of
from softcount.evaluation import checks
from softcount.features.dense.measurements import Fields, Vectors
from softcount.features.text.bags import Analyser
from softcount.features.text.terms import Terms
from softcount.jobs.options import LabelOptions, TokenOptions
from softcount.jobs.workspace import Learned
from softcount.labels.keys import row_keys
from softcount.metrics.words import telling_terms
from softcount.models.rows import Rows
from softcount.report.advice import class_table, evidence_of
from softcount.report.classes import OPEN_ROWS, ClassTotals, class_counts, commonest_confusions
from softcount.report.figures import Figure
from softcount.report.scores import GRID_CLASSES, calibration_curve, confusion_grid
from softcount.report.summary import Table
from softcount.trained.classifier import ClassifierModel, ScoredRows
from softcount.trained.multi_label import MultiLabelModel
from softcount.trained.profile import CorpusProfile, Profiler, text_roles
from softcount.verbs.shared.encoding import Encoded, Shard
from softcount.verbs.shared.predicting import predict_corpus
from softcount.verbs.shared.tokenising import tokeniser
from softcount.verbs.shared.typical_rows import excerpt, shortened

M = TypeVar("M", ClassifierModel, MultiLabelModel)

SHOWN_WORDS = 8
SHOWN_MISTAKES = 8
OPENING_ROWS, ROWS_A_CLASS = 500, 20  # of the first shard, from which examples are taken


def reviewed(
    learned: Learned,
    data: Encoded,
    sample: Rows,
    marks: ScoredRows | None,
    job: LabelOptions,
    held_out: ScoredRows | None = None,
) -> Learned:
    """Add the predictions, the tables of classes, the examples and the checks to a run.

    `sample` is a random part of the unlabelled rows. `marks` are the scored test rows. Without those, the tables of
    classes show the `held_out` rows.
    """
    model, labels, summary = learned.model, data.labels, learned.summary
    assert isinstance(model, ClassifierModel)
    textual = any(isinstance(column, Text) for column in data.inputs.values())  # rows of numbers repeat by chance
    findings = [checks.conflicts(labels, data.inputs)] if textual else []
    findings.append(checks.categories(data.inputs))
    if marks:
        findings += [checks.leaked(labels, data.inputs, marks.right)] if textual else []
        findings += [] if model.unnamed else [checks.unseen_labels(labels, labels.test)]
    words: dict[str, str] = {}
    if (terms := shown_terms(data, sample)) and len(sample):
        name, vocabulary = terms
        if name == next(iter(data.encoder.steps)):
            own = data.labelled
            real = own.rows.matrices[name][own.is_first & ~own.is_seed & (own.sample_weights > 0)]
            bias = checks.bias(real, sample.matrices[name], vocabulary, job.seed)
            # Beside rows of no class, it would mislead to say that the labelled rows are like the corpus or are not.
            findings.append(replace(bias, note="", detail="") if model.predictor.membership else bias)
        predicted, names = model.predictor.decide(sample).predicted, model.predictor.labels
        words = dict(zip(names, telling_words(sample.matrices[name], predicted, len(names), vocabulary), strict=True))

    predictions = predict_corpus(model, data, job.probabilities)
    counted = {"predicted": predictions.given}
    if model.predictor.threshold is not None:
        counted["accepted"] = predictions.accepted

    results: list[Table | Figure] = []
    if predictions.shares:
        results.append(class_counts(predictions.given, predictions.shares, counted.get("accepted"), words))
    if (shown := marks or held_out) and (evidence := evidence_of(learned.metrics)):
        results += _by_class(shown, *evidence)
    results.append(_examples(model, data, sorted(model.predictor.classes, key=lambda name: -predictions.given[name])))
    figures: list[Figure] = []
    if marks:
        results.append(_mistakes(marks, labels.test, data.inputs))
        figures += calibration_curve(marks.truth, np.where(marks.has_class, marks.predicted, -1), marks.confidence)
    summary = replace(
        summary,
        notes=[*summary.notes, *labels.notes],
        figures=[*summary.figures, *figures],
        results=[part for part in results if not isinstance(part, Table) or part.rows],
    )
    learned = replace(learned, metrics=learned.metrics | counted, summary=summary)
    learned = replace(learned, model=with_profile(model, data, job), predictions=(data.corpus, predictions.tables))
    return with_findings(learned, findings)


def with_profile(model: M, data: Encoded, job: TokenOptions) -> M:
    """The model with what it needs to tell whether later rows are like its corpus, or are rows that it learned from."""
    measured = [name for name, step in data.encoder.steps.items() if isinstance(step, Fields | Vectors)]
    profiler = Profiler(text_roles(data.inputs), Analyser(tokeniser(job)), data.encoder.only(measured))
    keys = np.unique(row_keys(data.labels.labelled, data.inputs))
    if not (profiler.roles or measured):
        return replace(model, labelled_keys=keys)
    return replace(model, corpus=CorpusProfile.of(profiler, data.glimpse), labelled_keys=keys)


def with_findings(learned: Learned, findings: Sequence[checks.Finding]) -> Learned:
    """Add the findings to the run's `checks`, and their notes to its summary."""
    summary, noted = learned.summary, [one for one in findings if one.note]
    serious = " ".join(one.note for one in noted if one.serious)
    quality, *rest = summary.answer.split("\n")
    summary = replace(
        summary,
        answer="\n".join([f"{quality} {serious}".rstrip(), *rest]),
        notes=[*summary.notes, *(one.note for one in noted if not one.serious)],
        details=[*summary.details, *(one.detail for one in findings if one.detail)],
    )
    found = {key: value for one in findings for key, value in one.metrics.items()}
    return replace(learned, metrics=learned.metrics | {"checks": found}, summary=summary)


def shown_terms(data: Encoded, sample: Rows) -> tuple[str, pa.Array] | None:
    """The name of the first features that are terms, and those terms."""
    for name, step in data.encoder.steps.items():
        if isinstance(step, Terms) and name in sample.matrices:
            return name, step.vocabulary.terms
    return None


def telling_words(matrix: Matrix, groups: Ints, size: int, terms: pa.Array) -> list[str]:
    """For each group of rows, the words that set it apart from all the other rows."""
    return [", ".join(terms.take(found).to_pylist()) for found in telling_terms(matrix, groups, size, SHOWN_WORDS)]


def _by_class(marks: ScoredRows, scores: dict[str, Any], which_rows: str) -> list[Table | Figure]:
    totals = ClassTotals.of_labels(marks.truth, marks.predicted, marks.names)
    parts: list[Table | Figure] = [class_table(scores["classes"], which_rows), commonest_confusions(totals, which_rows)]
    if 2 < len(marks.names) <= GRID_CLASSES:
        parts.append(confusion_grid(marks.truth, marks.predicted, marks.names, which_rows))
    return parts


def _examples(model: ClassifierModel, data: Encoded, classes: Sequence[str]) -> Table:
    table, found = opening_rows(data)
    decided, rows = model.predictor.decide(found), []
    for name in classes:
        if len(members := np.flatnonzero(decided.predicted == model.predictor.classes.index(name))):
            surest = members[decided.confidence[members].argmax()]
            rows.append([name, f"{decided.confidence[surest]:.0%}", shown_row(table, data.inputs, surest)])
    header = ["class", "confidence", "row"]
    return Table("A clear example of each class", header, rows, brief=False, open_rows=OPEN_ROWS)


def _mistakes(marks: ScoredRows, test: pa.Table, inputs: Iterable[str]) -> Table:
    wrong, names, confidence = np.flatnonzero(~marks.right & marks.has_class), marks.names, marks.confidence
    rows = [
        [names[marks.truth[at]], names[marks.predicted[at]], f"{confidence[at]:.0%}", shown_row(test, inputs, at)]
        for at in wrong[np.argsort(-confidence[wrong], kind="stable")[:SHOWN_MISTAKES]]
    ]
    header = ["label", "prediction", "confidence", "row"]
    return Table("The surest mistakes on the test rows", header, rows, brief=False)


def opening_rows(data: Encoded) -> tuple[pa.Table, Rows]:
    """Some rows of the first shard, as they were read and as they are encoded."""
    size = max(OPENING_ROWS, ROWS_A_CLASS * len(data.labels.classes))
    return data.corpus.read(*data.inputs).zip(data.shards).first().gather("examples", _opening, size)[0]


def _opening(both: tuple[pa.Table, Shard], size: int) -> tuple[pa.Table, Rows]:
    table, shard = both
    rows = (shard.unlabelled if len(shard.unlabelled) else shard.others).thinned(size)
    return cells_of(rows, table), rows


def shown_row(table: pa.Table, inputs: Iterable[str], row: Any) -> str:
    """An excerpt of what the model reads of one row."""
    cells = [table[role][int(row)].as_py() for role in inputs]
    return shortened(" | ".join(map(_shown_cell, cells)))


def _shown_cell(cell: Any) -> str:
    values = cell if isinstance(cell, list) else [cell]
    return excerpt(cell) if all(isinstance(value, str) for value in values) else " ".join(map(str, values))
