"""Cells that hold an answer as an object: Label Studio's choices, taxonomies and ratings, and spaCy's `cats`."""

import ast
import json
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import BadRow, is_text
from softcount.corpus.patterns import matches

WRITTEN_OBJECT = r"""^\s*(\[\s*)?\{\s*['"][^\n]*['"]\s*:"""
LEVELS = " > "  # between the levels of a taxonomy, whose leaves alone may share a name
CAT = {"label", "value"}  # the keys of each of the `cats` in spaCy's JSON for training
NAMES = pa.large_list(pa.large_string())


@dataclass(frozen=True)
class Choices:
    chosen: list[str]
    denied: list[str] | None = None  # None denies every other label


def choices_in(value: Any) -> Choices | None:
    """What an object, or a list of them, says. None if it is no answer of a known kind."""
    if isinstance(value, list) and value and all(isinstance(one, dict) and one.keys() == CAT for one in value):
        return choices_in({str(one["label"]): one["value"] for one in value})
    if isinstance(value, list):
        parts = [part for part in map(choices_in, value) if part]
        return Choices([name for part in parts for name in part.chosen]) if len(parts) == len(value) else None
    if not isinstance(value, dict):
        return None
    given = {key: item for key, item in value.items() if item is not None}
    if isinstance(given.get("choices"), list):  # Nested choices are paths, as a taxonomy's are.
        return Choices(_deepest(given["choices"]))
    if isinstance(given.get("taxonomy"), list):
        return Choices(_deepest(given["taxonomy"]))
    if given.keys() in ({"rating"}, {"number"}):
        return Choices([str(number) for number in given.values()])
    if all(isinstance(item, int | float) and 0 <= item <= 1 for item in given.values()):
        chosen = [name for name, score in given.items() if score >= 0.5]
        return Choices(chosen, denied=[name for name in given if name not in chosen])
    return None


def _deepest(paths: list[Any]) -> list[str]:
    names = [LEVELS.join(map(str, path)) if isinstance(path, list) else str(path) for path in paths]
    return [name for name in names if not any(other.startswith(name + LEVELS) for other in names)]


def holds_objects(values: pa.Array) -> bool:
    if is_text(values.type):
        return bool(matches(values, WRITTEN_OBJECT).any())
    kind = getattr(values.type, "value_type", values.type)
    return bool(pa.types.is_struct(kind) or pa.types.is_map(values.type))


def chosen_labels(values: pa.Array) -> pa.Array:
    """Lists of labels in place of objects. Text stays text, in which they are lists written out."""
    if not is_text(values.type):
        return pa.array([found and found.chosen for found in _of_objects(values)], NAMES)
    distinct = pc.dictionary_encode(values)
    cells = distinct.dictionary.to_pylist()
    pairs = zip(cells, map(choices_in_text, cells), strict=True)
    written = [json.dumps(found.chosen, ensure_ascii=False) if found else cell for cell, found in pairs]
    return pa.array(written, values.type).take(distinct.indices)


def denied_labels(values: pa.Array) -> pa.Array:
    """The labels that each object says no to, or null if it speaks of all labels."""
    if not is_text(values.type):
        return pa.array([found and found.denied for found in _of_objects(values)], NAMES)
    distinct = pc.dictionary_encode(values)
    denied = [found and found.denied for found in map(choices_in_text, distinct.dictionary.to_pylist())]
    return pa.array(denied, NAMES).take(distinct.indices)


def _of_objects(values: pa.Array) -> list[Choices | None]:
    answers: list[Choices | None] = []
    for row, cell in enumerate(values.to_pylist(maps_as_pydicts="lossy")):
        found = choices_in(cell)
        if cell is not None and found is None:
            raise BadRow(row, f"{str(cell)[:80]} is no label. Name the column of labels with --label-column.")
        answers.append(None if found == Choices([], []) else found)
    return answers


def choices_in_text(cell: str) -> Choices | None:
    return choices_in(parsed(cell)) if "{" in cell else None


def parsed(cell: str) -> Any:
    """The value that a cell spells as JSON or as Python prints it, or else the cell itself."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(cell.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return cell
