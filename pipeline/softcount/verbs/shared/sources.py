"""What a run says of its sources of labels: a table of them, the rows that they dispute, and what its scores mean."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from softcount.arrays import Floats
from softcount.corpus.columns.column import ROW
from softcount.corpus.columns.provenance import ID
from softcount.corpus.columns.spellings import ORIGIN
from softcount.evaluation.sources import disputed, source_name
from softcount.labels.answers.table import Answers
from softcount.labels.chosen import Chosen
from softcount.models.classification.dawid_skene import FEWEST_TELLING
from softcount.report.summary import Summary, Table

SHOWN_ROWS, LISTED_ROWS = 10, 50  # of the disputed ones, in the report and in metrics.json
BRIEF_SOURCES = 10  # More are shown in the report alone.
MOSTLY_RULES = 0.25  # of the votes, beyond which a score says more of the rules than of the truth
NAMED_VOTERS = 3  # for each answer to a disputed row

RULES, ONE_CLASS_EACH, COMBINED = "rules", "sources of one class each", "combined labels"
JUDGES = {
    RULES: "the rules' own labels, and the truth may be far lower",
    ONE_CLASS_EACH: "sources that each name only one class. If those are rules, the truth may be far lower",
    COMBINED: "the sources' combined labels, some of which are wrong",
}
UNKNOWN_ACCURACY = (
    "The model is trained on the labels of rules, so its accuracy is unknown. The figures that follow are only "
    "agreement with those rules, and the truth may be far lower."
)
TO_MEASURE = "To measure the model, label a random sample and give it as --checked."
OVERSTATED_RULES = (
    "Rules that read the same words vouch for each other, and the classifier has learned from them, so their estimated "
    "accuracies and the labels' confidence are too high, often by tens of points. Use those only for ranking."
)


def disputed_rows(
    answers: Answers, doubt: Floats, describe: Callable[[int], dict[str, Any]], spell: Callable[[int], str]
) -> dict[str, Any]:
    """For metrics.json: how many rows are disputed, and those of most `doubt`, with who said what.

    `describe` gives what was made of a row, and `spell` puts an answer in words.
    """
    rows = np.flatnonzero(disputed(answers))
    listed = [
        {
            "row": answers.merged[ROW][row].as_py() + 1,
            "id": answers.merged[ID][row].as_py(),
            "file": answers.merged[ORIGIN][row].as_py(),
            **describe(row),
            "answers": {
                source_name(answers, answers.sources[at]): spell(at)
                for at in np.flatnonzero(answers.rows == row).tolist()
            },
        }
        for row in rows[np.argsort(-doubt[rows], kind="stable")[:LISTED_ROWS]].tolist()
    ]
    return {"rows": len(rows), "most": listed}


def with_sources(summary: Summary, metrics: dict[str, Any], method: str, measure: str, caption: str) -> Summary:
    """`method` ends the sentence on how disputes were settled, and `measure` heads the column of accuracies."""
    sources, disputes = metrics["sources"], metrics["disputed"]
    if len(sources) == 1:
        return summary
    note = f"The labels come from {len(sources):,} sources"
    if disputes["rows"]:
        note += f", which disagree on {disputes['rows']:,} {'row' if disputes['rows'] == 1 else 'rows'}. {method}"
    elif any(one["accuracy"] is not None for one in sources.values()):
        note += ", and no row is in dispute."
    else:
        note += ", which overlap too little to be judged, so their labels are taken as they are."
    by_rules = sum(one["rows"] for one in sources.values() if one.get("rule") and one["accuracy"])
    notes = (
        [note, OVERSTATED_RULES] if by_rules > MOSTLY_RULES * sum(one["rows"] for one in sources.values()) else [note]
    )
    tables = [_sources_table(sources, measure, caption), _disputes_table(disputes["most"][:SHOWN_ROWS])]
    tables = [table for table in tables if table.rows]
    return replace(summary, notes=[*summary.notes, *notes], tables=[*tables, *summary.tables])


def with_caveat(summary: Summary, metrics: dict[str, Any], answers: Answers) -> tuple[Summary, dict[str, Any]]:
    """A score on held-out rows whose labels are themselves in doubt must say so where it is stated."""
    if not (against := _doubtful_judges(answers, metrics["sources"])):
        return summary, metrics
    held_out = [key for key in ("cross_validation", "held_out") if key in metrics]
    is_headline = bool(held_out) and not {"test", "dev"} & metrics.keys()
    is_promise = "precision" in metrics and "dev" not in metrics
    answer = summary.answer
    if against == RULES and is_headline:
        answer = f"{UNKNOWN_ACCURACY} {TO_MEASURE}\n{answer.replace('% accuracy', '% agreement with the rules')}"
    elif is_headline or is_promise:
        first, *rest = answer.split("\n")
        what = "The precision" if not is_headline else "That, like the precision," if is_promise else "That"
        answer = "\n".join([first, f"{what} is agreement with {JUDGES[against]}. {TO_MEASURE}", *rest])
    return replace(summary, answer=answer), metrics | {key: metrics[key] | {"against": against} for key in held_out}


def _doubtful_judges(answers: Answers, sources: dict[str, Any]) -> str | None:
    """What the labels of the held-out rows are, as a key of `JUDGES`, unless there is no cause to doubt them."""
    is_check = Chosen.in_table(answers.merged).is_check
    judges = is_check | ~is_check.any()
    rules = [at for at, name in enumerate(answers.names) if sources.get(name, {}).get("rule")]
    by_rule = np.isin(answers.sources, rules)[judges[answers.rows] & answers.counted]
    if by_rule.mean() > MOSTLY_RULES:
        overlap = max(sources[answers.names[at]]["shared_rows"] for at in rules) >= FEWEST_TELLING
        return RULES if overlap else ONE_CLASS_EACH
    return COMBINED if np.any(judges & disputed(answers)) else None


def _sources_table(sources: dict[str, Any], measure: str, caption: str) -> Table:
    rows = [
        [
            name + " (rule)" * one.get("rule", False),
            f"{one['rows']:,}",
            f"{one['coverage']:.0%}" if one["coverage"] >= 0.01 else "under 1%",
            "cannot tell" if one["accuracy"] is None else f"{one['accuracy']:.0%}",
            "; ".join(
                f"{mistake['said']} for {mistake['true']} ({mistake['rows']:,.0f})" for mistake in one["confusions"][:2]
            ),
        ]
        for name, one in sources.items()
    ]
    header = ["source", "rows", "coverage", measure, "usual confusions (times)"]
    brief = len(rows) <= BRIEF_SOURCES and any(one["accuracy"] is not None for one in sources.values())
    return Table("The sources of labels", header, rows, brief, caption, open_rows=BRIEF_SOURCES)


def _disputes_table(listed: Sequence[dict[str, Any]]) -> Table:
    rows = [
        [one["id"] or f"row {one['row']}", _who_said_what(one["answers"]), _taken(one), one["text"]] for one in listed
    ]
    return Table("The most disputed rows", ["id", "answers", "taken as", "text"], rows, brief=False)


def _who_said_what(answers: dict[str, str]) -> str:
    voters: dict[str, list[str]] = {}
    for source, said in answers.items():
        voters.setdefault(said, []).append(source)
    return "; ".join(
        f"{said} ({', '.join(names) if len(names) <= NAMED_VOTERS else f'{len(names)} sources'})"
        for said, names in sorted(voters.items(), key=lambda pair: -len(pair[1]))
    )


def _taken(row: dict[str, Any]) -> str:
    return str(row["label"]) + (f" ({row['confidence']:.0%})" if "confidence" in row else "")
