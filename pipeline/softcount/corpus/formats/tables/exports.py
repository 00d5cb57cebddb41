"""The JSON records that annotation tools export, made into plain ones with a `label`."""

from typing import Any

Record = dict[str, Any]


def plain_records(records: list[Record]) -> list[Record]:
    first = records[0]
    if isinstance(first.get("data"), dict) and first.keys() & {"annotations", "completions"}:
        return _label_studio(records)
    if any("accept" in record and "answer" in record for record in records):
        return list(map(_prodigy_choice, records))
    return records


def _prodigy_choice(record: Record) -> Record:
    """Prodigy lists the options that were chosen under `accept`. The label column deals with its `answer`."""
    return record | {"label": record["accept"]} if isinstance(record.get("accept"), list) else record


def _label_studio(tasks: list[Record]) -> list[Record]:
    """A task's data, and a column for each question by its name. The only question is also the `label`."""
    answers = list(map(_choices, tasks))
    questions = list(dict.fromkeys(question for answer in answers for question in answer))
    records = []
    for task, answer in zip(tasks, answers, strict=True):
        nothing: list[str] | None = [] if _annotations(task) else None  # no label applies, or nobody has looked
        columns = {question: answer.get(question, nothing) for question in questions}
        if len(questions) == 1:
            columns["label"] = columns[questions[0]]
        # A label that was imported with the task is what the annotators were asked to check.
        data = {name: value for name, value in (task.get("data") or {}).items() if name != "label" or not questions}
        records.append({"id": task.get("id")} | data | columns)
    return records


def _annotations(task: Record) -> list[Record]:
    given = task.get("annotations") or task.get("completions") or []
    return [one for one in given if not (one.get("was_cancelled") or one.get("skipped"))]


def _choices(task: Record) -> dict[str, list[str]]:
    """By question, every choice that an annotator made, or only those marked as ground truth if there are any."""
    annotations = _annotations(task)
    chosen: dict[str, list[str]] = {}
    for annotation in [one for one in annotations if one.get("ground_truth")] or annotations:
        for result in annotation.get("result") or []:
            if choices := (result.get("value") or {}).get("choices"):
                question = result.get("from_name", "label")
                chosen[question] = list(dict.fromkeys([*chosen.get(question, []), *choices]))
    return chosen
