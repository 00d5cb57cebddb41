"""A multi-label run's result in words and tables."""

from typing import Any

import numpy as np

from softcount.errors import some_of
from softcount.report.advice import (
    HELD_OUT,
    ONLY_ROWS_ALIKE,
    NextStep,
    check_notes,
    check_provisos,
    class_findings,
    evidence_of,
    gain_verdict,
)
from softcount.report.classes import OPEN_ROWS
from softcount.report.summary import Summary, Table, gain_in_points
from softcount.verbs.shared.encoding import Encoded

FEW_ROWS = 3  # A label with fewer labelled rows than this is pointed out.


def summarise(run: str | None, metrics: dict[str, Any], data: Encoded, labels_a_row: float) -> Summary:
    """`labels_a_row` is the mean number that the corpus's rows are given."""
    rows, classes, counts = metrics["rows"], data.labels.classes, data.labelled.targets.sum(axis=0).astype(int)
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
    if "dev" in metrics and "test" not in metrics:
        notes.append("The dev rows also set the blend's few weights, so new rows may score a little lower.")
    notes += check_notes(metrics["how_chosen"])

    lines = [
        [classes[at], f"{counts[at]:,}", f"{metrics['thresholds'][classes[at]]:.2f}"]
        for at in np.argsort(-counts, kind="stable")
    ]
    header, caption = ["label", "labelled rows", "threshold"], "A label is given if its probability reaches this."
    table = Table("Each label's threshold", header, lines, brief=False, caption=caption, open_rows=OPEN_ROWS)
    return Summary(_answer(run, metrics), [*notes, *data.labels.notes], [table])


def _answer(run: str | None, metrics: dict[str, Any]) -> str:
    """A line each for how good the model is, what the corpus or a teacher gained, and what to do next."""
    step, of_teacher = NextStep(run, metrics["rows"]["labelled"]), evidence_of(metrics.get("teacher", {}))
    if not (evidence := evidence_of(metrics)):
        if of_teacher:
            return f"The teacher has {_result(*of_teacher)}. Give --test to measure its student."
        return f"The model is trained, but nothing says how good it is.\n{step.unjudged()}"
    scores, rows = evidence
    quality = [f"The {'student' if 'teacher' in metrics else 'model'} has {_result(scores, rows)}."]
    quality += [f"Its teacher has {_result(*of_teacher)}."] if of_teacher else []
    quality += [ONLY_ROWS_ALIKE] if rows == HELD_OUT else check_provisos(metrics["how_chosen"])
    gain = "That is from the labels alone."
    if metrics["used_corpus"]:
        sources = "the teacher" if "teacher" in metrics else "the unlabelled data"
        gain = (
            f"{gain_verdict(sources, scores['gain_interval'])}: the labels alone give micro-F1 "
            f"{scores['baseline_micro_f1']:.1%} ({gain_in_points(scores, 'micro_f1')}) and macro-F1 "
            f"{scores['baseline_macro_f1']:.1%}."
        )
    advice = step.for_classifier(scores["micro_f1_interval"], scores, rows)
    return "\n".join([" ".join([*quality, *class_findings(scores["classes"], rows)]), gain, advice])


def _result(scores: dict[str, Any], rows: str) -> str:
    interval = " (95% interval {:.1%} to {:.1%})".format(*ends) if (ends := scores.get("micro_f1_interval")) else ""
    figures = f"micro-F1 {scores['micro_f1']:.1%}{interval} and macro-F1 {scores['macro_f1']:.1%}"
    return f"{figures} on {scores['rows']:,} {rows}"
