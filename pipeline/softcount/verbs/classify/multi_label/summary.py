"""A multi-label run's result in words and tables."""

from typing import Any

import numpy as np

from softcount.errors import some_of
from softcount.report.classes import OPEN_ROWS
from softcount.report.summary import Summary, Table
from softcount.verbs.shared.encoding import Encoded

EVIDENCE = {  # by its key in metrics.json, the most telling first
    "test": "on {rows:,} test rows",
    "dev": "on {rows:,} dev rows",
    "cross_validation": "on {rows:,} held-out labelled rows",
}
FEW_ROWS = 3  # A label with fewer labelled rows than this is pointed out.


def summarise(metrics: dict[str, Any], data: Encoded, labels_a_row: float) -> Summary:
    """`labels_a_row` is the mean number that the corpus's rows are given."""
    rows, classes, counts = metrics["rows"], data.labels.classes, data.labelled.targets.sum(axis=0).astype(int)
    evidence = next((name for name in EVIDENCE if name in metrics), None)
    learned_from = f" and {rows['unlabelled']:,} unlabelled rows" if metrics["used_corpus"] else ""
    notes = [
        f"{metrics['method']}: {len(classes)} labels, from {rows['labelled']:,} labelled rows{learned_from}. "
        f"A labelled row has {counts.sum() / rows['labelled']:.1f} labels on average, "
        f"and a predicted one {labels_a_row:.1f}."
    ]
    if teacher := metrics.get("teacher"):
        notes.append(f"The teacher, {teacher['name']}, saw {teacher['rows']:,} rows. The saved model does not need it.")
    elif not metrics.keys() & {"dev", "cross_validation"}:
        notes.append("No labelled row was held out, so the probabilities and thresholds are not calibrated.")
    if rare := [repr(name) for name, count in zip(classes, counts, strict=True) if count < FEW_ROWS]:
        notes.append(f"These labels have fewer than {FEW_ROWS} labelled rows, and may be misspelt: {some_of(rare)}.")
    if evidence == "dev":
        notes.append("The dev rows also set the blend's few weights, so new rows may score a little lower.")
    if evidence == "cross_validation":
        notes.append(
            "Cross-validation cannot show the labels that no labelled row has. Give --test where that matters."
        )

    lines = [
        [classes[at], f"{counts[at]:,}", f"{metrics['thresholds'][classes[at]]:.2f}"]
        for at in np.argsort(-counts, kind="stable")
    ]
    header, caption = ["label", "labelled rows", "threshold"], "A label is given if its probability reaches this."
    table = Table("Each label's threshold", header, lines, brief=False, caption=caption, open_rows=OPEN_ROWS)
    return Summary(_answer(metrics, evidence), [*notes, *data.labels.notes], [table])


def _answer(metrics: dict[str, Any], evidence: str | None) -> str:
    teacher = metrics.get("teacher", {})
    if not evidence and "cross_validation" in teacher:
        return f"The teacher has {_result(teacher, 'cross_validation')}. Give --test to measure its student."
    if not evidence:
        return "The model is trained, but nothing says how good it is. Give --test, or label more rows."
    scores, result = metrics[evidence], _result(metrics, evidence)
    if not metrics["used_corpus"]:
        return f"From the labels alone: {result}."
    gain, (low, high) = scores["micro_f1"] - scores["baseline_micro_f1"], scores["gain_interval"]
    figures = (
        f"{result}, against {scores['baseline_micro_f1']:.1%} and {scores['baseline_macro_f1']:.1%} from the labels "
        f"alone ({100 * gain:+z.1f} points of micro-F1; 95% interval {100 * low:+z.1f} to {100 * high:+z.1f})"
    )
    if teacher:
        return f"The student has {figures}. Its teacher has {_result(teacher, evidence)}."
    verdict = "helped" if low > 0 else "did harm" if high < 0 else "made no clear difference"
    return f"The unlabelled data {verdict}: {figures}."


def _result(metrics: dict[str, Any], evidence: str) -> str:
    scores = metrics[evidence]
    interval = " (95% interval {:.1%} to {:.1%})".format(*ends) if (ends := scores.get("micro_f1_interval")) else ""
    figures = f"micro-F1 {scores['micro_f1']:.1%}{interval} and macro-F1 {scores['macro_f1']:.1%}"
    return f"{figures} {EVIDENCE[evidence].format(**scores)}"
