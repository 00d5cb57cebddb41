"""What `--precision` adds to a job: a threshold on confidence, and an account of what it accepts."""

from dataclasses import replace
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.methods.classification.validation.threshold import CERTAINTY, PrecisionCurve, fewest_rows
from softcount.models.rows import Rows
from softcount.report.summary import Table
from softcount.tasks.labelling.classifier import NEVER, Predictor
from softcount.tasks.run.workspace import Learned
from softcount.tasks.verbs.classify.decisions.held_out import HeldOutMarks

SHOWN_COVERAGES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
SOURCES = {"dev": "dev rows", "cross_validation": "held-out labelled rows"}
NOTABLE_SHARE = 0.1  # The summary says so if more labels might let this share more of the rows be accepted.
ROUNDING = 1e-9  # A threshold is lowered by this, so that the row which set it is accepted in any batch.


def with_threshold(
    predictor: Predictor, precision: float, held_out: HeldOutMarks | None, sample: Rows
) -> tuple[Predictor, dict[str, Any]]:
    """The predictor with its threshold, and the record for metrics.json. `sample` is a random part of the corpus."""
    record: dict[str, Any] = {"wanted": precision, "certainty": CERTAINTY, "threshold": None, "rows": 0, "table": []}
    if held_out is None or not held_out.weights.any():
        return replace(predictor, threshold=NEVER), record | {"more_rows": fewest_rows(precision)}
    marks = held_out.marks
    curve = PrecisionCurve.of(marks.confidence, marks.right, held_out.weights, marks.has_class)
    if predictor.membership and not held_out.has_outsiders:
        curve = replace(curve, ceiling=_share_with_class(predictor, sample, curve.thresholds))

    chosen, bounds = curve.lowest_reaching(precision), curve.bounds()
    shown = set(np.minimum(np.searchsorted(curve.coverage, SHOWN_COVERAGES), len(bounds) - 1).tolist()) - {-1}
    record |= {
        "source": held_out.source,
        "rows": int(np.count_nonzero(held_out.weights)),
        "table": [
            {
                "threshold": float(curve.thresholds[at] - ROUNDING),
                "coverage": float(curve.coverage[at]),
                "precision": float(curve.precision[at] * curve.ceiling[at]),
                "lower_bound": float(bounds[at]),
            }
            for at in sorted(shown if chosen is None else {*shown, chosen})
        ],
    }
    if chosen is None:
        return replace(predictor, threshold=NEVER), record | {"more_rows": curve.more_rows_for(precision)}
    record["threshold"] = float(curve.thresholds[chosen] - ROUNDING)
    possible = curve.coverage[curve.precision * curve.ceiling >= precision].max()
    record["coverage_if_certain"] = float(possible)
    record["coverage"] = float(curve.coverage[chosen])
    return replace(predictor, threshold=record["threshold"]), record


def _share_with_class(predictor: Predictor, sample: Rows, thresholds: Floats) -> Floats:
    """For each threshold, the share of the corpus's accepted rows that are expected to have a class."""
    assert predictor.membership
    chances = predictor.membership.chances(sample)
    confidence = predictor.decisions(*predictor.posteriors(sample), chances).confidence
    order = np.argsort(-confidence, kind="stable")
    accepted = np.searchsorted(-confidence[order], -thresholds, side="right")
    return np.asarray((np.append(0, np.cumsum(chances[order]))[accepted] + 1) / (accepted + 1))


def with_acceptance(learned: Learned) -> Learned:
    """The run, with what was accepted at the head of its summary."""
    metrics, summary = learned.metrics, learned.summary
    rows = sum(metrics["predicted"].values()) + metrics["rows"]["empty"]
    record = metrics["precision"] | {"accepted_share": sum(metrics["accepted"].values()) / max(rows, 1)}
    answer = _refusal(record) if record["threshold"] is None else _promise(record, metrics.get("test"))
    summary = replace(
        summary,
        answer=f"{answer} {summary.answer}",
        notes=[*_caveats(record), *summary.notes],
        results=[*summary.results[:1], *([_table(record)] if record["table"] else []), *summary.results[1:]],
    )
    return replace(learned, metrics=metrics | {"precision": record}, summary=summary)


def _promise(record: dict[str, Any], test: dict[str, Any] | None) -> str:
    promise = (
        f"{record['accepted_share']:.1%} of the rows are accepted. At least {_percent(record['wanted'])} of those are "
        f"right, with {record['certainty']:.0%} confidence, by {record['rows']:,} {SOURCES[record['source']]}."
    )
    if test and test["accepted"]["precision"] is not None:
        promise += " Of the test rows {share:.1%} are accepted, and {precision:.1%} of those are right.".format(
            **test["accepted"]
        )
    return promise


def _refusal(record: dict[str, Any]) -> str:
    wanted, more = _percent(record["wanted"]), record["more_rows"]
    if not record["rows"]:
        return (
            f"No row is accepted: no labelled row could be held out to show {wanted} precision. "
            f"Give a random sample as --dev. Even if all were right, it would take {more:,} rows."
        )
    start = f"No row is accepted: {record['rows']:,} {SOURCES[record['source']]} cannot show {wanted} precision."
    if more is None:
        return (
            f"{start} It takes {fewest_rows(record['wanted']):,} accepted rows even if all are right, and here the "
            "surest rows fall short of it. Ask for less, or improve the model with more labelled rows or an encoder."
        )
    return f"{start} About {more:,} more like them would, if the model does as well on those."


def _caveats(record: dict[str, Any]) -> list[str]:
    if record["threshold"] is None:
        return []
    notes = [f"A row is accepted if its confidence is {record['threshold']:.3f} or more. The model keeps that rule."]
    if record["source"] == "cross_validation":
        notes.append(
            "The precision holds for rows like the labelled ones. If those were not drawn at random, or the corpus has "
            "classes that they lack, give a random sample as --dev."
        )
    if record["coverage_if_certain"] - record["coverage"] >= NOTABLE_SHARE:
        notes.append(
            f"The threshold allows for chance in so few {SOURCES[record['source']]}. With many more, up to "
            f"{record['coverage_if_certain']:.0%} of them might be accepted, where {record['coverage']:.0%} are now."
        )
    return notes


def _table(record: dict[str, Any]) -> Table:
    rows = [
        [
            f"{line['threshold']:.3f}" + (" (chosen)" if line["threshold"] == record["threshold"] else ""),
            *(f"{line[key]:.1%}" for key in ("coverage", "precision", "lower_bound")),
        ]
        for line in record["table"]
    ]
    header = ["least confidence", "accepted", "precision", f"at least, with {record['certainty']:.0%} confidence"]
    caption = "A lower threshold accepts more rows, and more of them are wrong."
    return Table(f"Precision and coverage on the {SOURCES[record['source']]}", header, rows, caption=caption)


def _percent(share: float) -> str:
    return f"{100 * share:.6g}%"
