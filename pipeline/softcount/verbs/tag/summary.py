"""The printed summary of `tag`: its accuracy or span F1, and what the raw text gained."""

from typing import Any

from softcount.methods.tagging.auto import TEACHER
from softcount.methods.tagging.measures import ACCURACY, SpanF1
from softcount.report.advice import (
    CHECKS,
    CLOSE_ENOUGH,
    ONLY_ROWS_ALIKE,
    NextStep,
    check_notes,
    check_provisos,
    class_findings,
    class_table,
    gain_verdict,
)
from softcount.report.summary import Summary, Table
from softcount.verbs.tag.entities import summary as entities
from softcount.verbs.tag.spec import Spec

EVIDENCE = {"test": "test", "dev": "dev", "cross_validation": "check", "held_out": "held-out"}  # the strongest first


def summarise(job: Spec, metrics: dict[str, Any]) -> Summary:
    of_spans = "scheme" in metrics
    what = f"{len(metrics['tags'])} tags"
    if of_spans:
        count = len(metrics["types"])
        what = f"{count} {'type' if count == 1 else 'types'} of entity in {metrics['scheme']} tags"
    notes = [
        f"{job.method}: {what}, from {metrics['tagged_sentences']:,} tagged sentences and "
        f"{metrics['raw_tokens']:,} raw tokens ({metrics['stop_reason']})."
    ]
    if metrics.get("kept_round", len(metrics["rounds"])) < len(metrics["rounds"]):
        notes.append(f"Round {metrics['kept_round']} tagged held-out sentences best, and is the one that was kept.")
    if metrics["skipped_lines"]:
        notes.append(f"{metrics['skipped_lines']:,} bad lines were skipped.")
    if odd := metrics.get("tags_outside_scheme"):
        notes.append(f"Most tags mark entities, but these do not, so all are scored by token: {', '.join(odd)}.")
    if not job.states and all(tag.isdigit() for tag in metrics["tags"]):
        notes.append(
            "The tags are numbers, and so are scored by token. If they mark entities, write them as B-PER and so on."
        )
    notes += entities.entity_notes(metrics) if of_spans else []
    notes += [*check_provisos(metrics["how_chosen"]), *check_notes(metrics["how_chosen"])]
    tables = _steps(metrics)
    if tables and of_spans:
        notes.append("A step is kept unless it lowers F1 by more than a standard error.")
    for name, kind in EVIDENCE.items():
        if scores := metrics.get(name):
            if seen := scores.get("seen_sentences"):
                notes.append(f"The tagged sentences include {seen:,} of the {kind} ones, which inflates the score.")
            if name in ("dev", "held_out") and (tables or of_spans or "kept_round" in metrics):
                notes.append(f"The {kind} sentences also chose what was kept, so the result is slightly optimistic.")
            if teacher := scores.get("teacher_f1", scores.get("teacher_accuracy")):
                notes.append(f"The teacher, which needs the encoder, scores {teacher:.1%} on the {kind} sentences.")
            if "classes" in scores:
                tables = [class_table(scores["classes"], CHECKS), *tables]
            elif of_spans:
                tables = [*entities.by_type(scores, kind), *tables]
            elif scores.get("unknown_accuracy") is not None and metrics["tagged_tokens"]:
                share, accuracy = scores["unknown_tokens"] / scores["tokens"], scores["unknown_accuracy"]
                notes.append(f"Words with no tagged example are {share:.1%} of those tokens; {accuracy:.2%} are right.")
            return Summary(
                _answer(job, scores, kind, metrics) + _advice(job, scores, kind, metrics["tagged_sentences"]),
                notes,
                tables,
            )
    return Summary("The tagger is trained, but nothing says how good it is. Give --test.", notes, tables)


def _advice(job: Spec, scores: dict[str, Any], kind: str, sentences: int) -> str:
    """What follows the answer: any types that fail, and the next step."""
    step = NextStep(job.out, sentences, "jsonl")
    if kind == "held-out":
        return f" {ONLY_ROWS_ALIKE}" + (f"\n{step.get_checks()}" if job.data else "")
    if kind != "check":
        return ""
    if "f1" not in scores:
        return f"\n{step.stop_or_label(scores['accuracy_interval'], scores, '--random')}"
    findings = "".join(f" {sentence}" for sentence in class_findings(scores["classes"], CHECKS))
    return f"{findings}\n{step.stop_or_label(scores['f1_interval'], scores)}"


def _steps(metrics: dict[str, Any]) -> list[Table]:
    key, name = (SpanF1.key, " F1") if "scheme" in metrics else (ACCURACY.key, "")
    rows = []
    for record in metrics["rounds"]:
        if "step" in record:
            verdict = "kept" if record["kept"] else "dropped"
            rows.append([record["step"], f"{record[key]:.2%}", "teaches" if record["step"] == TEACHER else verdict])
    header = ["step", ("dev" if "dev" in metrics else "held out") + name, "verdict"]
    return [Table("Steps", header, rows)] if len(rows) > 1 else []


def _answer(job: Spec, scores: dict[str, Any], kind: str, metrics: dict[str, Any]) -> str:
    if "f1" in scores:
        measure, result = "f1", entities.result(scores, kind)
    else:
        measure, result = "accuracy", f"{scores['accuracy']:.2%} accuracy on {scores['tokens']:,} {kind} tokens"
    if kind == "check":
        result = result.replace(f"{kind} ", "") + " of {rows:,} check rows".format(**scores)
        result += " (95% interval {:.1%} to {:.1%})".format(*scores[f"{measure}_interval"])
    if f"baseline_{measure}" not in scores:
        if job.states:
            return f"{result}, with each state read as its commonest true tag."
        return f"{result}, from a dictionary."
    if metrics["stop_reason"] == "labelled rows only" and scores[measure] == scores[f"baseline_{measure}"]:
        if measure == "f1":
            return f"{result}, from the tagged sentences alone."
        return f"From the tagged sentences alone: {result}."
    verdict = gain_verdict(_sources(job, metrics), scores["gain_interval"], CLOSE_ENOUGH if measure == "f1" else 0.01)
    if measure == "f1":
        return f"{result}, {entities.comparison(scores)}. {verdict}."
    errors = 1 - scores["baseline_accuracy"]
    change = (scores["accuracy"] - scores["baseline_accuracy"]) / errors if errors else 0
    return (
        f"{verdict}: {result}, against {scores['baseline_accuracy']:.2%} from the tagged sentences alone "
        f"({abs(change):.1%} {'more' if change < 0 else 'fewer'} errors; p = {scores['p_value']:.2g})."
    )


def _sources(job: Spec, metrics: dict[str, Any]) -> str:
    """What the tagger learned from, beside the tagged sentences. If `auto` kept no step, it is all that was tried."""
    steps = [record for record in metrics["rounds"][1:] if "step" in record]
    dropped = {one["step"] for one in steps if not one["kept"]} if any(one["kept"] for one in steps) else set()
    given = {
        "the raw text": metrics["raw_tokens"] or job.word_clusters,
        "the dictionary": job.dictionary and job.method != "baum-welch" and "dictionary" not in dropped,
        "the encoder": (job.encoder or job.teacher) and not dropped & {"encoder", "student"},
    }
    return " and ".join(name for name, used in given.items() if used) or "the method"
