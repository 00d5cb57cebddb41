"""The printed summary of `parse`: its attachment scores, and what the raw text added."""

from typing import Any

from softcount.methods.parsing.parser import LONGEST_SENTENCE
from softcount.report.advice import gain_verdict
from softcount.report.classes import OPEN_ROWS
from softcount.report.summary import Summary, Table, gain_in_points
from softcount.trained.parser import long_row_notes
from softcount.verbs.parse.spec import Spec

EVIDENCE = {"test": "test", "dev": "dev", "held_out": "held-out"}  # the strongest first
LITTLE = 0.01  # of LAS


def summarise(job: Spec, metrics: dict[str, Any]) -> Summary:
    notes, tables = _input_notes(job, metrics), _steps(metrics)
    name = next((name for name in EVIDENCE if name in metrics), None)
    if name is None:
        return Summary("The parser is trained, but nothing says how good it is. Give --test.", notes, tables)
    scores, kind = metrics[name], EVIDENCE[name]
    if scores["tag_accuracy"] is not None:
        notes.append(
            f"The parser tags the {kind} words itself, and gets {scores['tag_accuracy']:.1%} of the tags right."
        )
    if seen := scores.get("seen_sentences"):
        notes.append(f"{seen:,} {kind} sentences are also among the labelled ones, which inflates the score.")
    if name != "test" and tables:
        notes.append(f"The {kind} sentences also chose what was kept, so the gain is slightly optimistic.")
    if name == "held_out":
        notes.append("The saved parser learned from all of the trees, and those that were scored from only some.")
    notes += long_row_notes(scores["long_sentences"], f"{kind} sentences")
    return Summary(_answer(job, metrics, scores, kind), notes, [*tables, _relations(scores["relations"], kind)])


def _input_notes(job: Spec, metrics: dict[str, Any]) -> list[str]:
    notes = [
        f"{job.method}: {len(metrics['relations'])} relations and {len(metrics['tags'])} tags, from "
        f"{metrics['trees']:,} trees and {metrics['raw_tokens']:,} raw tokens ({metrics['stop_reason']})."
    ]
    if skipped := metrics["skipped_lines"]:
        notes.append(f"{skipped:,} bad lines were skipped. A sentence that has one counts as having no tree.")
    if left_out := metrics["rows_without_trees"]:
        notes.append(f"Left out {left_out:,} of the labelled, dev and test sentences, for having no tree.")
    if long := metrics["long_trees"]:
        notes.append(f"Learned no heads from {long:,} of the trees, for having over {LONGEST_SENTENCE} words.")
    return notes + long_row_notes(metrics["long_sentences"], "rows of DATA")


def _answer(job: Spec, metrics: dict[str, Any], scores: dict[str, Any], kind: str) -> str:
    result = f"LAS {scores['las']:.1%} and UAS {scores['uas']:.1%} on {scores['words']:,} {kind} words"
    if metrics["stop_reason"] == "labelled rows only":
        return f"From the trees alone: {result}."
    steps = {record["step"]: record["kept"] for record in metrics["rounds"][1:]}
    if steps and not any(steps.values()):
        return f"From the trees alone, since no further step helped: {result}."
    used = {
        "the raw text": steps.get("word representations", bool(job.representations or job.word_clusters) and not steps)
        or steps.get("tri-training"),
        "the encoder": job.encoder and steps.get("encoder", True),
    }
    verdict = gain_verdict(
        " and ".join(name for name in used if used[name]) or "the method", scores["gain_interval"], LITTLE
    )
    return (
        f"{verdict}: {result}, against LAS {scores['baseline_las']:.1%} from the trees alone "
        f"({gain_in_points(scores, 'las')})."
    )


def _steps(metrics: dict[str, Any]) -> list[Table]:
    rows = [
        [one["step"], f"{one['held_out_las']:.2%}", "kept" if one["kept"] else "dropped"] for one in metrics["rounds"]
    ]
    header = ["step", "dev LAS" if "dev" in metrics else "held-out LAS", "verdict"]
    return [Table("Steps", header, rows)] if len(rows) > 1 else []


def _relations(relations: dict[str, Any], kind: str) -> Table:
    def share(value: float, of: int) -> str:
        return f"{value:.1%}" if of else ""

    rows = [
        [
            name,
            f"{one['words']:,}",
            share(one["precision"], one["predicted_words"]),
            share(one["recall"], one["words"]),
            f"{one['f1']:.1%}",
        ]
        for name, one in relations.items()
    ]
    return Table(
        f"The relations in the {kind} sentences, the commonest first",
        ["relation", "words", "precision", "recall", "F1"],
        rows,
        brief=False,
        caption="A word is right if both its head and its relation are. The bars show F1.",
        open_rows=OPEN_ROWS,
        bars=[one["f1"] for one in relations.values()],
    )
