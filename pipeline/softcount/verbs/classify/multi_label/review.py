"""What the report on a multi-label run adds to its answer: the labels' counts, scores, examples and doubts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from softcount.arrays import Bools, Floats, Ints
from softcount.errors import some_of
from softcount.evaluation.checks import Finding, leaked
from softcount.evaluation.survey import Survey
from softcount.jobs.options import LabelOptions
from softcount.jobs.workspace import Learned
from softcount.labels.answers.label_sets import known_labels
from softcount.labels.groups import is_all_text
from softcount.metrics.label_sets import label_set_comparison
from softcount.report.advice import class_table, evidence_of
from softcount.report.classes import OPEN_ROWS, ClassTotals, class_counts, commonest_confusions
from softcount.report.summary import Table
from softcount.trained.multi_label import LabelSetPredictor, MultiLabelModel, labels_in
from softcount.verbs.classify.multi_label.summary import FEW_ROWS
from softcount.verbs.shared.doubts import SHOWN_ROWS, TITLE, with_file_of_doubts
from softcount.verbs.shared.encoding import Encoded
from softcount.verbs.shared.predicting import predict_corpus
from softcount.verbs.shared.review import opening_rows, shown_row, with_findings, with_profile

LEAST_DOUBT = 0.95  # the held-out probability against a label. Less would list more of the model's own mistakes


@dataclass(frozen=True)
class ScoredSets:
    """Rows with their true labels and those that they were given."""

    truth: Bools  # (rows, names)
    given: Bools  # (rows, names)
    names: Sequence[str]

    def scores(self, baseline: Bools, groups: Ints | None = None) -> dict[str, Any]:
        """Each row counts alike. `baseline` has the labels that the baseline gives."""
        survey = Survey(np.ones(len(self.truth)), np.ones(len(self.truth)), groups)
        classes = survey.of_classes(self.truth, self.given, self.names)
        return label_set_comparison(self.truth, self.given, baseline, self.names, groups) | {"classes": classes}


def reviewed(learned: Learned, data: Encoded, scored: ScoredSets | None, job: LabelOptions) -> Learned:
    """Add the predictions, the tables of labels and the examples to a run, and the corpus's profile to its model."""
    assert isinstance(learned.model, MultiLabelModel)
    model, predictor = with_profile(learned.model, data, job), learned.model.predictor
    predictions = predict_corpus(model, data, job.probabilities)
    counts = predictions.given
    results = [class_counts(counts, predictions.shares, None, {})] if predictions.shares else []
    if scored and (evidence := evidence_of(learned.metrics)):
        scores, which_rows = evidence
        totals = ClassTotals.of_label_sets(scored.truth, scored.given, scored.names)
        results += [class_table(scores["classes"], which_rows), commonest_confusions(totals, which_rows)]
    results.append(_examples(predictor, data, np.argsort([-count for count in counts.values()], kind="stable")))
    summary = replace(learned.summary, results=[table for table in results if table.rows])
    learned = replace(learned, metrics=learned.metrics | {"predicted": counts}, summary=summary)
    return replace(learned, model=model, predictions=(data.corpus, predictions.tables))


def with_checks(learned: Learned, data: Encoded) -> Learned:
    """Report faults in the test rows that would make the score look better, or worse, than it is."""
    labels = data.labels
    findings = [leaked(labels, data.inputs)] if is_all_text(data.inputs) else []  # Rows of numbers repeat by chance.
    unseen = [name for name in labels_in(labels.test) if name not in labels.classes]
    note = f"These test labels count as missed, because no labelled row has them: {some_of(list(map(repr, unseen)))}."
    findings.append(Finding({"unseen_test_labels": unseen}, note if unseen else "", serious=True))
    return with_findings(learned, findings)


def with_doubts(learned: Learned, data: Encoded, places: Ints, probabilities: Floats) -> Learned:
    """List each label that a held-out prediction contradicts. The rows have these `places` among the labelled ones."""
    truth, numbers = data.labelled.targets[places] > 0, data.labelled.rows.numbers[places]
    against = np.where(truth, 1 - probabilities, probabilities)
    against *= known_labels(data.labels.labelled, data.labels.classes)[places]
    against[:, truth.sum(axis=0) < FEW_ROWS] = 0  # A label that hardly any other row has is always a surprise.
    cells = np.argwhere(against >= LEAST_DOUBT)
    owners, labels = cells[np.argsort(-against[against >= LEAST_DOUBT], kind="stable")].T
    rows = data.labels.labelled.take(places[owners])
    names = pa.array(data.labels.classes, pa.string()).take(labels)
    kinds, chances = np.where(truth[owners, labels], "wrong", "missing"), probabilities[owners, labels]
    lines = [
        [f"{numbers[row] + 1}", names[at].as_py(), kinds[at], f"{chances[at]:.0%}", shown_row(rows, data.inputs, at)]
        for at, row in enumerate(owners[:SHOWN_ROWS])
    ]
    table = Table(TITLE, ["row", "label", "looks", "probability", "text"], lines)
    doubts = {
        "label": names,
        "answer": np.where(truth[owners, labels], "accept", "reject"),
        "looks": kinds,
        "probability": chances.astype(np.float64).round(3),
    }
    return with_file_of_doubts(learned, rows, doubts, [table], data)


def _examples(predictor: LabelSetPredictor, data: Encoded, order: Ints) -> Table:
    table, found = opening_rows(data)
    probabilities, given, _ = predictor.decide(found)
    lines = []
    for label in order[given[:, order].any(axis=0)]:
        surest = (probabilities[:, label] * given[:, label]).argmax()
        chance = f"{probabilities[surest, label]:.0%}"
        lines.append([predictor.classes[label], chance, shown_row(table, data.inputs, surest)])
    header = ["label", "probability", "row"]
    return Table("A clear example of each label", header, lines, brief=False, open_rows=OPEN_ROWS)
