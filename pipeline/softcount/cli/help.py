"""What `--help` and the manual say of a verb's options: their sections, their order and their descriptions."""

from collections.abc import Iterator
from dataclasses import MISSING, Field, fields
from typing import Any, get_args

from softcount.jobs.options import (
    FeatureOptions,
    Job,
    LabelOptions,
    LearningJob,
    ReadingOptions,
    SchedulerOptions,
    TermOptions,
    TokenOptions,
)
from softcount.jobs.values import choices

MAIN, LEARNING, RUNNING = "main options", "learning", "running"

# A spec names the options that lead its help. Each other one goes in the first section that lists it, or in LEARNING.
SECTIONS: dict[str, list[str]] = {
    MAIN: [],
    "input": [
        *("text_column", "source_column", "target_column", "columns", "id_column", "date_order", "skip_bad_lines"),
        *ReadingOptions.__annotations__,
    ],
    "output": ["overwrite", "keep_columns", "probabilities", "explain", "export", "conllu", "top_words"],
    "labels": [
        *("checked", "dev", "seed_words", "class_names", "tag_column", "tree_column", "links_column"),
        *("head_column", "relation_column", "multi_label", "label_separator", "other"),
        *LabelOptions.__annotations__,
    ],
    "features": [
        *FeatureOptions.__annotations__,
        *TokenOptions.__annotations__,
        *TermOptions.__annotations__,
        *("tune_encoder", "find_stop_words", "min_count", "word_clusters"),
    ],
    "teacher": ["teacher", "teacher_rows", "endpoint", "instructions", "concurrency", "request_timeout"],
    LEARNING: [],
    RUNNING: [*SchedulerOptions.__annotations__, *LearningJob.__annotations__],
}
PATH_PLACEHOLDERS = {"data": "FILE", "file": "FILE", "output": "PATH"}


def arranged(spec: type[Job]) -> Iterator[tuple[str, Field[Any]]]:
    """Every option of a verb with its section, in the order in which the help shows them."""
    options = {field.name: field for field in fields(spec)}
    positional = [name for name in options if options[name].metadata["positional"]]
    positional.sort(key=lambda name: name != "run")  # RUN comes before DATA
    for title, names in (SECTIONS | {MAIN: [*positional, *spec.leading]}).items():
        for name in names:
            if name in options:
                yield title, options.pop(name)
    for group in spec.__mro__:  # the verb's own options come before those that it inherits
        for name in vars(group).get("__annotations__", ()):
            if name in options:
                yield LEARNING, options.pop(name)


def placeholder(field: Field[Any]) -> str:
    """The word that stands for an option's value: FILE, N for a whole number, X for any number, or its own name."""
    if field.metadata["kind"] in PATH_PLACEHOLDERS:
        return PATH_PLACEHOLDERS[field.metadata["kind"]]
    types = _types_within(field.type)
    if str not in types and (int in types or float in types):
        return "X" if float in types else "N"
    return field.name.rpartition("_")[2].upper()


def _types_within(annotation: Any) -> list[Any]:
    return [annotation, *(inner for part in get_args(annotation) for inner in _types_within(part))]


def describe(field: Field[Any]) -> str:
    """An option's help, followed by its choices and its default unless the help has given them."""
    about, _, default = field.metadata["help"].partition(" Default: ")
    sentences = [about]
    if any(f"`{choice}`" not in about for choice in choices(field)):
        sentences.append(f"One of: {', '.join(map(str, choices(field)))}.")
    if default:
        sentences.append(f"Default: {default}")
    elif field.default is MISSING and not field.metadata["positional"]:
        sentences.append("Required.")
    elif not any(field.default is nothing for nothing in (None, False, MISSING)) and field.default != ():
        shown = " ".join(field.default) if isinstance(field.default, tuple) else field.default
        sentences.append(f"Default: {'on' if shown is True else shown}.")
    return " ".join(sentences)
