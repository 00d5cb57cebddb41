"""What a run says of its language model: how good it is, or else how far the student follows it, and what it cost."""

from dataclasses import replace
from typing import Any

from softcount.labels.language_model.prompt import ROW_CHARACTERS
from softcount.report.advice import NextStep, evidence_of
from softcount.report.summary import Summary


def beside_language_model(summary: Summary, metrics: dict[str, Any], run: str | None) -> Summary:
    """If the model's labels were learned, the usual line on the gain is left out, since the baseline has them too."""
    teacher, (quality, *_, next_step) = metrics["teacher"], summary.answer.split("\n")
    student = f"The student has {quality}" if evidence_of(metrics) else "The student's accuracy is unknown."
    if not metrics["rows"]["model_labelled"]:
        lines = [_left_out(teacher), summary.answer]
    elif "check_rows" in teacher:
        lines = [student, _comparison(teacher, metrics.get("cross_validation")), next_step]
    elif evidence_of(metrics):
        unknown = "The teacher's own accuracy is unknown, since only check rows measure it."
        lines = [student, f"{unknown} {_agreement(teacher)}".strip(), next_step]
    else:
        lines = [_agreement(teacher) or student, NextStep(run, metrics["rows"]["labelled"]).get_checks()]
    return replace(
        summary, answer="\n".join(lines), notes=[*_account(teacher, metrics["rows"]["labelled"]), *summary.notes]
    )


def _left_out(teacher: dict[str, Any]) -> str:
    scores = teacher["contest"]
    return (
        f"The teacher's labels were left out, since people's alone did better. On {scores['rows']:,} of people's rows "
        f"it was right for {scores['teacher']:.1%}, and the baseline for {scores['with_teacher']:.1%} with its labels "
        f"and {scores['alone']:.1%} without. Mend its prompt, or try another model. If those rows are few, it may be "
        "chance, so label more."
    )


def _agreement(teacher: dict[str, Any]) -> str:
    if teacher["agreement"] is None:
        return ""
    low, high = teacher["agreement_interval"]
    return (
        f"The student's agreement with its teacher is {teacher['agreement']:.1%}, on {teacher['agreement_rows']:,} "
        f"held-out model-labelled rows (95% interval {low:.1%} to {high:.1%}). That is not accuracy: both may be wrong "
        "together, and the student may be right where they differ."
    )


def _comparison(teacher: dict[str, Any], student: dict[str, Any] | None) -> str:
    own = teacher["check_rows"]
    low, high = own["accuracy_interval"]
    line = (
        f"Its teacher has {own['accuracy']:.1%} accuracy on {own['rows']:,} check rows (95% interval {low:.1%} to "
        f"{high:.1%})."
    )
    if not (student and "people_alone" in teacher):
        return line
    alone = teacher["people_alone"]["accuracy"]
    line += f" People's labels alone give {alone:.1%}."
    if alone > student["accuracy"]:
        return f"{line} The teacher does not seem to help, so mend its prompt, try another, or leave out --teacher."
    if low > student["accuracy"]:
        return f"{line} A larger --teacher-rows may bring the student nearer to it."
    return line


def _account(teacher: dict[str, Any], labelled: int) -> list[str]:
    reused = f", and reused {teacher['reused']:,} saved answers" if teacher["reused"] else ""
    notes = [
        f"This run sent {teacher['requests']:,} rows to {teacher['name']}{reused}. "
        f"The answers are in {teacher['file']}. "
        "The same prompt reuses them, with any --out. The saved model does not need the teacher."
    ]
    if "contest" in teacher and "weight" in teacher:
        notes.append(
            f"It gave people's label to {teacher['contest']['teacher']:.1%} of {teacher['contest']['rows']:,} of their "
            f"rows. So each of its own labels counts for {teacher['weight']:.2f} of a person's."
        )
    if labelled and "contest" not in teacher:
        notes.append("Too few of people's rows were held out to tell whether their labels would do better without it.")
    if invalid := teacher["invalid"]:
        notes.append(f"{invalid:,} of its {teacher['rows']:,} answers were none of the classes, and gave no label.")
    if failed := teacher["failed"]:
        notes.append(f"{failed:,} rows got no reply. The same command again would make up for them.")
    if cut := teacher["cut"]:
        notes.append(f"It saw only the first {ROW_CHARACTERS:,} characters of {cut:,} rows.")
    return notes
