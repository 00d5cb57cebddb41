"""The JSON records that annotation tools export, made into plain ones with a `label` or `spans`."""

from typing import Any

Record = dict[str, Any]

SPAN_KEYS = ("entities", "label", "labels")  # under which doccano and Label Studio's short export list spans


def plain_records(records: list[Record]) -> list[Record]:
    first = records[0]
    if isinstance(first.get("data"), dict) and first.keys() & {"annotations", "completions"}:
        return _label_studio(records)
    if any("accept" in record and "answer" in record for record in records):
        return list(map(_prodigy_choice, records))
    keys = set().union(*records)
    if {"text", "answer"} <= keys and keys & {"spans", "tokens"}:
        return [_prodigy_spans(record, "spans" in keys) for record in records]
    for key in SPAN_KEYS:
        if key in keys and "spans" not in keys and any(_lists_spans(record.get(key)) for record in records):
            return [record | {"spans": record.get(key)} for record in records]
    return records


def _lists_spans(value: Any) -> bool:
    if not (isinstance(value, list) and value):
        return False
    if isinstance(value[0], dict):
        return bool(value[0].keys() & {"start", "start_offset"})
    return isinstance(value[0], list) and len(value[0]) == 3 and isinstance(value[0][0], int)


def _prodigy_spans(record: Record, has_spans: bool) -> Record:
    """Prodigy's tokens are objects that only repeat the text. It may leave `spans` out of a row that has none."""
    tokens = record.get("tokens")
    if isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
        record = {key: value for key, value in record.items() if key != "tokens"}
    return {"spans": []} | record if has_spans and record.get("answer") == "accept" else record


def _prodigy_choice(record: Record) -> Record:
    """Prodigy lists the options that were chosen under `accept`. The label column deals with its `answer`."""
    return record | {"label": record["accept"]} if isinstance(record.get("accept"), list) else record


def _label_studio(tasks: list[Record]) -> list[Record]:
    """A task's data, and a column for each question by its name. The only question is also the `label`."""
    answers = list(map(_choices, tasks))
    questions = list(dict.fromkeys(question for answer in answers for question in answer))
    spans, records = list(map(_spans, tasks)), []
    has_spans = any(spans)
    for task, answer, marked in zip(tasks, answers, spans, strict=True):
        nothing: list[str] | None = [] if _annotations(task) else None  # no label applies, or nobody has looked
        columns: Record = {question: answer.get(question, nothing) for question in questions}
        if len(questions) == 1:
            columns["label"] = columns[questions[0]]
        if has_spans:
            columns["spans"] = marked
        # A label that was imported with the task is what the annotators were asked to check.
        data = {name: value for name, value in (task.get("data") or {}).items() if name != "label" or not questions}
        records.append({"id": task.get("id")} | data | columns)
    return records


def _annotations(task: Record) -> list[Record]:
    """Those that were not cancelled, or only those marked as ground truth if there are any."""
    given = task.get("annotations") or task.get("completions") or []
    annotations = [one for one in given if not (one.get("was_cancelled") or one.get("skipped"))]
    return [one for one in annotations if one.get("ground_truth")] or annotations


def _choices(task: Record) -> dict[str, list[str]]:
    """By question, every choice that an annotator made."""
    chosen: dict[str, list[str]] = {}
    for annotation in _annotations(task):
        for result in annotation.get("result") or []:
            if choices := (result.get("value") or {}).get("choices"):
                question = result.get("from_name", "label")
                chosen[question] = list(dict.fromkeys([*chosen.get(question, []), *choices]))
    return chosen


def _spans(task: Record) -> list[Record] | None:
    """Every span that an annotator marked, once, or None if nobody has annotated the task."""
    if not (annotations := _annotations(task)):
        return None
    values = [result.get("value") or {} for one in annotations for result in one.get("result") or []]
    spans = [value for value in values if "start" in value and value.get("labels")]
    return list({(span["start"], span.get("end"), *span["labels"]): span for span in spans}.values())
