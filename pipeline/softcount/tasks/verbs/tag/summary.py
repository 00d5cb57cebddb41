"""The printed summary of `tag`: its accuracy, and what the raw text gained."""

from typing import Any

from softcount.report.summary import Summary, Table
from softcount.tasks.verbs.tag.spec import Spec

EVIDENCE = {"test": "test", "dev": "dev", "held_out": "held-out"}  # the strongest first


def summarise(job: Spec, metrics: dict[str, Any]) -> Summary:
    notes = [
        f"{job.method}: {len(metrics['tags'])} tags, from {metrics['tagged_sentences']:,} tagged sentences and "
        f"{metrics['raw_tokens']:,} raw tokens ({metrics['stop_reason']})."
    ]
    if metrics.get("kept_round", len(metrics["rounds"])) < len(metrics["rounds"]):
        notes.append(f"Round {metrics['kept_round']} tagged held-out sentences best, and is the one that was kept.")
    if metrics["skipped_lines"]:
        notes.append(f"{metrics['skipped_lines']:,} bad lines were skipped.")
    steps = [
        [record["step"], f"{record['held_out_accuracy']:.2%}", "kept" if record["kept"] else "dropped"]
        for record in metrics["rounds"]
        if "step" in record
    ]
    tables = [Table("Steps", ["step", "dev" if "dev" in metrics else "held out", "verdict"], steps)] if steps else []
    for name, kind in EVIDENCE.items():
        if scores := metrics.get(name):
            if seen := scores.get("seen_sentences"):
                notes.append(f"{seen:,} {kind} sentences are also among the tagged ones, which inflates the score.")
            if name != "test" and (steps or "kept_round" in metrics):
                notes.append(f"The {kind} sentences also chose what was kept, so the gain is slightly optimistic.")
            if scores.get("unknown_accuracy") is not None and metrics["tagged_tokens"]:
                share, accuracy = scores["unknown_tokens"] / scores["tokens"], scores["unknown_accuracy"]
                notes.append(f"Words with no tagged example are {share:.1%} of those tokens; {accuracy:.2%} are right.")
            return Summary(_answer(job, scores, kind, metrics["stop_reason"]), notes, tables)
    return Summary("The tagger is trained, but nothing says how good it is. Give --test.", notes, tables)


def _answer(job: Spec, scores: dict[str, Any], kind: str, stop_reason: str) -> str:
    result = f"{scores['accuracy']:.2%} accuracy on {scores['tokens']:,} {kind} tokens"
    if "baseline_accuracy" not in scores:
        if job.states:
            return f"{result}, with each state read as its commonest true tag."
        return f"{result}, from a dictionary."
    if stop_reason == "labelled rows only" and scores["accuracy"] == scores["baseline_accuracy"]:
        return f"From the tagged sentences alone: {result}."
    change, (low, high) = scores["error_reduction"] or 0, scores["gain_interval"]
    figures = (
        f"{result}, against {scores['baseline_accuracy']:.2%} from the tagged sentences alone "
        f"({abs(change):.1%} {'more' if change < 0 else 'fewer'} errors; p = {scores['p_value']:.2g})."
    )
    if low > 0:
        return f"The raw text helped: {figures}"
    if high < 0:
        return f"The raw text did harm: {figures}"
    return f"The raw text made no clear difference: {figures}"
