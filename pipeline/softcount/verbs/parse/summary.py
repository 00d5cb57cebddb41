"""The printed summary of `parse`: its attachment scores, and what the raw text added."""

from typing import Any

from softcount.jobs.options import LEARNED
from softcount.methods.parsing.auto import TRI_TRAINING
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
        notes.append(f"The labelled sentences include {seen:,} of the {kind} ones, which inflates the score.")
    if name != "test" and tables:
        notes.append(f"The {kind} sentences also chose what was kept, so the gain is slightly optimistic.")
    if name == "held_out":
        notes.append("The saved parser learned from all of the trees, and those that were scored from only some.")
    notes += long_row_notes(scores["long_sentences"], f"{kind} sentences")
    return Summary(_answer(metrics, scores, kind), notes, [*tables, _relations(scores["relations"], kind)])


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


def _answer(metrics: dict[str, Any], scores: dict[str, Any], kind: str) -> str:
    result = f"LAS {scores['las']:.1%} and UAS {scores['uas']:.1%} on {scores['words']:,} {kind} words"
    used = {*metrics["features"], *(record["step"] for record in metrics["rounds"] if record["kept"])}
    sources = ["the raw text"] if used & {*LEARNED, TRI_TRAINING} else []
    sources += ["the encoder"] if "encoder" in used else []
    if not sources:
        return f"From the trees alone{', since no further step helped' if metrics['rounds'][1:] else ''}: {result}."
    return (
        f"{gain_verdict(' and '.join(sources), scores['gain_interval'], LITTLE)}: {result}, against LAS "
        f"{scores['baseline_las']:.1%} from the trees alone ({gain_in_points(scores, 'las')})."
    )


def _steps(metrics: dict[str, Any]) -> list[Table]:
    rows = [
        [one["step"], f"{one['held_out_las']:.2%}", "kept" if one["kept"] else "dropped"] for one in metrics["rounds"]
    ]
    header = ["step", "dev LAS" if "dev" in metrics else "held-out LAS", "verdict"]
    return [Table("Steps", header, rows)] if len(rows) > 1 else []


def _relations(relations: dict[str, Any], kind: str) -> Table:
    rows = []
    for name, one in relations.items():
        precision = f"{one['precision']:.1%}" if one["predicted_words"] else ""
        recall = f"{one['recall']:.1%}" if one["words"] else ""
        rows.append([name, f"{one['words']:,}", precision, recall, f"{one['f1']:.1%}"])
    return Table(
        f"The relations in the {kind} sentences, the commonest first",
        ["relation", "words", "precision", "recall", "F1"],
        rows,
        brief=False,
        caption="A word is right if both its head and its relation are. The bars show F1.",
        open_rows=OPEN_ROWS,
        bars=[one["f1"] for one in relations.values()],
    )
