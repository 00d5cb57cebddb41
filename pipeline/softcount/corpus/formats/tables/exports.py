"""The JSON records that annotation tools export, made into plain ones with a `label` or `spans`."""

from itertools import accumulate
from typing import Any

from softcount.corpus.columns.choices import choices_in
from softcount.errors import InputError

JsonObject = dict[str, Any]

SPAN_KEYS = ("entities", "label", "labels")  # under which doccano and Label Studio's short export list spans


def plain_records(records: list[JsonObject], each_annotation: bool) -> list[JsonObject]:
    """`each_annotation` gives a record for every answer, where a task has several. Otherwise answers are left out."""
    first = records[0]
    if first.keys() & {"annotations", "completions"} and all(map(_is_label_studio_task, records)):
        return _label_studio(records, each_annotation)
    if {"tokenized_text", "ner"} <= first.keys():
        return list(map(_gliner, records))
    if any("accept" in record and "answer" in record for record in records):
        return list(map(_prodigy_choice, records))
    keys = set().union(*records)
    if {"text", "answer"} <= keys and keys & {"spans", "tokens"}:
        return [_prodigy_spans(record, "spans" in keys) for record in records]
    for key in SPAN_KEYS:
        if key in keys and "spans" not in keys and any(_lists_spans(record.get(key)) for record in records):
            return [record | {"spans": record.get(key)} for record in records]
    return records


def _is_label_studio_task(record: JsonObject) -> bool:
    given = record.get("annotations") or record.get("completions") or []
    are_objects = isinstance(given, list) and all(isinstance(annotation, dict) for annotation in given)
    return are_objects and isinstance(record.get("data"), dict)


def _lists_spans(value: Any) -> bool:
    if not (isinstance(value, list) and value):
        return False
    if isinstance(value[0], dict):
        return bool(value[0].keys() & {"start", "start_offset"})
    return isinstance(value[0], list) and len(value[0]) == 3 and isinstance(value[0][0], int)


def _prodigy_spans(record: JsonObject, has_spans: bool) -> JsonObject:
    """Prodigy's tokens are objects that only repeat the text. It may leave `spans` out of a row that has none."""
    tokens = record.get("tokens")
    if isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
        record = {key: value for key, value in record.items() if key != "tokens"}
    return {"spans": []} | record if has_spans and record.get("answer") == "accept" else record


def _prodigy_choice(record: JsonObject) -> JsonObject:
    """Prodigy lists the options that were chosen under `accept`. The label column deals with its `answer`."""
    return record | {"label": record["accept"]} if isinstance(record.get("accept"), list) else record


def _gliner(record: JsonObject) -> JsonObject:
    """GLiNER's spans count tokens, and end at their last one. Here they count the characters of the joined tokens."""
    tokens, spans = record.get("tokenized_text"), record.get("ner")
    if not (isinstance(tokens, list) and isinstance(spans, list)):
        return record
    starts = list(accumulate((len(str(token)) + 1 for token in tokens), initial=0))
    if not all(_lists_spans([span]) and span[1] in range(len(tokens)) and 0 <= span[0] <= span[1] for span in spans):
        raise InputError(f"In GLiNER's format a span is a first token, a last token and a label, unlike {spans!s:.80}.")
    marked = [[starts[first], starts[last + 1] - 1, label] for first, last, label in spans]
    return {"tokens": tokens} | record | {"ner": marked, "spans": marked}


def _label_studio(tasks: list[JsonObject], each_annotation: bool) -> list[JsonObject]:
    """A task's data, its `annotator`, and a column for each question by its name. The only question is the `label`."""
    if not each_annotation:
        return [{"id": task.get("id")} | (task.get("data") or {}) for task in tasks]
    pairs = [(task, annotation) for task in tasks for annotation in _annotations(task) or [{}]]
    answers = [_choices(annotation) for _, annotation in pairs]
    spans = [_spans(annotation) for _, annotation in pairs]
    questions = list(dict.fromkeys(question for answer in answers for question in answer))
    has_spans, records = any(spans), []
    for (task, annotation), answer, marked in zip(pairs, answers, spans, strict=True):
        nothing: list[str] | None = [] if annotation else None  # no label applies, or nobody has looked
        columns: JsonObject = {question: answer.get(question, nothing) for question in questions}
        if len(questions) == 1:
            columns["label"] = columns[questions[0]]
        if has_spans:
            columns["spans"] = marked if annotation else None
        # A label that was imported with the task is what the annotators were asked to check.
        data = {name: value for name, value in (task.get("data") or {}).items() if name != "label" or not questions}
        records.append({"id": task.get("id")} | data | columns | {"annotator": _annotator(annotation, task)})
    return records


def _annotations(task: JsonObject) -> list[JsonObject]:
    """Those that were not cancelled, from the oldest to the newest, and last any that is the ground truth."""
    given = task.get("annotations") or task.get("completions") or []
    annotations = [one for one in given if not (one.get("was_cancelled") or one.get("skipped"))]
    return sorted(annotations, key=lambda one: (bool(one.get("ground_truth")), str(one.get("created_at") or "")))


def _annotator(annotation: JsonObject, task: JsonObject) -> str | None:
    """The ground truth has none, and so settles its row. Annotations that name nobody are told apart by their order."""
    if not annotation or annotation.get("ground_truth"):
        return None
    annotator = annotation.get("completed_by")
    if isinstance(annotator, dict):
        annotator = annotator.get("email") or annotator.get("id")
    if annotator is None:
        return f"annotation {[one is annotation for one in _annotations(task)].index(True) + 1}"
    return str(annotator)


def _choices(annotation: JsonObject) -> dict[str, list[str]]:
    """By question, what was chosen for the task as a whole."""
    chosen: dict[str, list[str]] = {}
    for result in annotation.get("result") or []:
        value = result.get("value") or {}
        if "start" not in value and (found := choices_in(value)) and found.chosen and found.denied is None:
            question = result.get("from_name", "label")
            chosen[question] = list(dict.fromkeys([*chosen.get(question, []), *found.chosen]))
    return chosen


def _spans(annotation: JsonObject) -> list[JsonObject]:
    values = [result.get("value") or {} for result in annotation.get("result") or []]
    spans = [value for value in values if "start" in value and value.get("labels")]
    return list({(span["start"], span.get("end"), *span["labels"]): span for span in spans}.values())
