"""What was kept, and what that cost or gained, in words."""

from typing import Any

import numpy as np
import pyarrow as pa

from softcount.report.classes import BRIEF_CLASSES
from softcount.report.summary import Summary, Table, gain_in_points
from softcount.verbs.condense.spec import Spec
from softcount.verbs.shared.review import shown_row

SHOWN_PROTOTYPES = 60


def summarise(job: Spec, metrics: dict[str, Any], prototypes: pa.Table) -> Summary:
    rows, kept = metrics["rows"], metrics["kept"]
    answer = f"Kept {kept['rows']:,} rows, from {rows['labelled']:,} labelled and {rows['unlabelled']:,} unlabelled."
    notes = [f"{job.method}: {len(kept['classes'])} classes; a row's {job.k} nearest prototypes vote."]
    offered = rows["labelled"]
    if job.method == "scnn" or job.keep_pseudo_labels:
        offered += rows["unlabelled"]
    if kept["rows"] == kept["budget"] < offered:
        notes.append(f"The budget of {kept['budget']:,} rows is full. A larger --budget may be more accurate.")
    if job.method == "scnn" and rows["unlabelled"] and not any(c["pseudo_labelled"] for c in kept["classes"].values()):
        notes.append("No pseudo-labelled row was both sure enough and needed. A lower --threshold offers more.")
    if rows["empty"]:
        notes.append(f"{rows['empty']:,} rows are empty or hold nothing known, and have no prediction.")
    verdict = _verdict(job, metrics["test"]) if "test" in metrics else "Give --test to see how well they classify."
    return Summary(f"{answer} {verdict}", notes, [_by_class(kept["classes"]), _some(prototypes)])


def _verdict(job: Spec, test: dict[str, Any]) -> str:
    comparisons = [f"{test['teacher_accuracy']:.1%} for the teacher"] if job.teacher else []
    if "baseline_accuracy" in test and (job.method != "knn" or job.budget):
        comparisons.append(
            f"{test['baseline_accuracy']:.1%} for k-NN on all the labelled rows ({gain_in_points(test)})"
        )
    against = f", against {' and '.join(comparisons)}" if comparisons else ""
    return f"They give {test['accuracy']:.1%} accuracy on {test['rows']:,} test rows{against}."


def _by_class(classes: dict[str, dict[str, int]]) -> Table:
    rows = [[name, *(f"{n:,}" for n in (sum(counts.values()), *counts.values()))] for name, counts in classes.items()]
    return Table("Rows kept", ["class", "kept", "labelled", "pseudo-labelled"], rows, brief=len(rows) <= BRIEF_CLASSES)


def _some(prototypes: pa.Table) -> Table:
    some = range(0, len(prototypes), int(np.ceil(len(prototypes) / SHOWN_PROTOTYPES)))
    header, content = prototypes.column_names[:3], prototypes.column_names[3:]
    rows = [[*(str(prototypes[name][at]) for name in header), shown_row(prototypes, content, at)] for at in some]
    return Table("Some of the prototypes; kept/ has them all", [*header, "row"], rows, brief=False)
