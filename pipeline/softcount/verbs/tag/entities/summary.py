"""The printed summary of `tag` for entities: span F1 first."""

from collections.abc import Sequence
from typing import Any

from softcount.labels.tags.annotations import CUT, OVERLAP, SPACES, STRAY
from softcount.report.summary import Table, gain_in_points

SHOWN_ROWS = 8
OUTCOMES = {  # of each problem, in training and in scoring
    CUT: ("Its tokens were left without tags.", "It counts as missed."),
    OVERLAP: ("It was left out, and the longer or earlier one kept.",) * 2,
    SPACES: ("It was read without them.",) * 2,
    STRAY: ("It was read as a span that starts there.",) * 2,
}


def result(scores: dict[str, Any], kind: str) -> str:
    detail = f"precision {scores['precision']:.1%}, recall {scores['recall']:.1%}"
    return f"F1 {scores['f1']:.1%} ({detail}) on {scores['spans']:,} {kind} spans"


def comparison(scores: dict[str, Any]) -> str:
    return f"against {scores['baseline_f1']:.1%} from the tagged sentences alone ({gain_in_points(scores, 'f1')})"


def by_type(scores: dict[str, Any], kind: str) -> list[Table]:
    rows = [
        [name, f"{one['spans']:,}", *(f"{one[measure]:.1%}" for measure in ("precision", "recall", "f1"))]
        for name, one in scores["types"].items()
    ]
    return [Table(f"The {kind} spans by type", ["type", "spans", "precision", "recall", "F1"], rows)] if rows else []


def entity_notes(metrics: dict[str, Any]) -> list[str]:
    notes = []
    if not metrics["calibrated"]:
        notes.append("No tagged span could be held out, so `confidence` is not calibrated. Give --dev for that.")
    if others := metrics.get("dictionary", {}).get("other_types"):
        notes.append(
            f"No tagged span has the dictionary's types {', '.join(others[:SHOWN_ROWS])}, so their names serve only "
            "as features."
        )
    notes += _fault_notes("labelled", metrics["span_faults"])
    for name in ("dev", "test"):
        notes += _fault_notes(name, metrics.get(name, {}).get("span_faults", ()))
    return notes


def _fault_notes(source: str, faults: Sequence[dict[str, Any]]) -> list[str]:
    notes = []
    for problem, (in_training, in_scoring) in OUTCOMES.items():
        found = [fault for fault in faults if fault["problem"] == problem]
        if found:
            shown = ", ".join(f"row {fault['row']} ({fault['text'][:30]!r})" for fault in found[:SHOWN_ROWS])
            rest = ", and others that metrics.json lists" if len(found) > SHOWN_ROWS else ""
            count = "once" if len(found) == 1 else f"{len(found):,} times"
            outcome = in_training if source == "labelled" else in_scoring
            notes.append(f"A {source} span {problem}, {count}: {shown}{rest}. {outcome}")
    return notes
