"""The column of labels, where a row may have any number of them."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.choices import parsed
from softcount.corpus.columns.column import BadRow, is_text, strings
from softcount.corpus.columns.labels import Label, annotated, without_zeros
from softcount.corpus.patterns import matches
from softcount.models.sequences import offsets_of

NO_LABELS = "[]"
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
WRITTEN_LIST = re.compile(rf"[\[({{](?:\s*(?:{QUOTED})\s*,?)+\s*[\])}}]")  # as Python or NumPy prints one
ITEM = rf"{QUOTED}|-?\d+|None|null"
PLAIN_LIST = rf"^\s*\[(?:[\s\xa0]*(?:{ITEM})\s*,?)*\s*\]\s*$"
HASH = re.compile(r"(?<=[^\s,])#(?=[^\s,#])")  # as doccano joins labels, which may themselves end in one, as C# does
INDICATORS = ("0", "1", "false", "true")


@dataclass(frozen=True)
class LabelSet(Label):
    """A list of labels, each read as `Label` reads one. Null is an unlabelled row, and an empty list has no labels.

    A cell of text is a list written out, such as `["a", "b"]` or `[]`, or else labels with the separator between them.
    An empty cell is null.
    """

    separator: str | None = None  # None is a comma, with a refusal of cells that seem to have another

    def cells(self, raw: pa.Table, name: str) -> pa.Array:
        """Label Studio writes one choice as it is, commas and all, and nothing where no choice applies."""
        values = super().cells(raw, name)
        if (answered := annotated(raw)) is None or self.separator:
            return values
        if pa.types.is_nested(values.type):
            return pc.if_else(answered & np.asarray(values.is_null()), pa.scalar([], values.type), values)
        cells = pc.dictionary_encode(pc.fill_null(strings(values), ""))
        lists = [cell if cell[:1] == "[" else json.dumps([cell] * bool(cell)) for cell in cells.dictionary.to_pylist()]
        return pc.if_else(answered, pa.array(lists, pa.large_string()).take(cells.indices), strings(values))

    def convert(self, values: pa.Array) -> pa.Array:
        lists = values if pa.types.is_nested(values.type) else self._cut(values)
        rows, written = np.asarray(pc.list_parent_indices(lists)), pc.list_flatten(lists)
        labels = super().convert(written)
        lengths = np.bincount(rows, minlength=len(lists))
        _refuse_indicators(labels, lengths)
        kept = np.bincount(rows[np.asarray(labels.is_valid())], minlength=len(lists))
        # A list of nothing but missing labels, such as [-1], is an unlabelled row.
        unlabelled = np.asarray(lists.is_null()) | ((kept == 0) & ((lengths > 0) | (NO_LABELS in self.missing)))
        return pa.LargeListArray.from_arrays(offsets_of(kept), labels.drop_null(), mask=pa.array(unlabelled))

    def _cut(self, cells: pa.Array) -> pa.Array:
        """Each distinct cell is read once."""
        # `spelt` would take the cell 1,0 for the number 1.
        texts = self.spelt(cells) if pa.types.is_floating(cells.type) else pc.utf8_trim_whitespace(strings(cells))
        distinct, lists = pc.dictionary_encode(texts), []
        written = distinct.dictionary.to_pylist()
        hashed = self.separator is None and _is_joined_by_hashes(written)
        for at, cell in enumerate(written):
            try:
                lists.append(None if not cell or cell in self.missing else self._labels_in(cell, hashed))
            except ValueError as error:
                raise BadRow(pc.index(distinct.indices, at).as_py(), str(error)) from None
        return pa.array(lists, pa.large_list(pa.large_string())).take(distinct.indices)

    def _labels_in(self, cell: str, hashed: bool) -> list[str]:
        if cell.startswith("[") and cell.endswith("]"):
            with suppress(json.JSONDecodeError):
                with suppress(RecursionError):
                    items = json.loads(cell)
                    if not any(isinstance(item, list | dict) for item in items):
                        return [one if isinstance(one, str) else json.dumps(one) for one in items if one is not None]
                raise ValueError(f"{cell[:80]} is not a plain list of labels.")
        if WRITTEN_LIST.fullmatch(cell):
            with suppress(SyntaxError):
                return [ast.literal_eval(item) for item in re.findall(QUOTED, cell)]
        if re.fullmatch(r"\[[\d\s.-]+\]", cell):
            return cell[1:-1].split()
        if hashed:
            return HASH.split(cell)
        if self.separator is None and (other := re.search(r"[;|\n，；、]|(?<=\w)#(?=\w)", cell)):
            raise ValueError(
                f"the labels {cell[:80]!r} are cut at commas. If {other[0]!r} parts them, give it as "
                "--label-separator. If it is part of a label, give --label-separator ','."
            )
        is_bracketed = re.fullmatch(r"\[[^\[\]]*\]", cell)
        return (cell[1:-1] if is_bracketed else cell).split(self.separator or ",")


def written_lists(cells: pa.Array) -> pa.Array | None:
    """Lists of words or numbers, as pandas saves them to CSV. None unless every cell that is not empty holds one."""
    if not is_text(cells.type) or not matches(cells.drop_null()[:1], r"^\s*(\[|$)").all():
        return None
    is_list, blank = matches(cells, PLAIN_LIST), ~matches(cells, r"\S")
    if not ((is_list | blank).all() and matches(cells.filter(is_list), r"[^\s\[\]]").any()):
        return None
    items = (re.findall(ITEM, cell) if cell and cell.strip() else None for cell in cells.to_pylist())
    lists = [found and [None if item in ("None", "null") else str(parsed(item)) for item in found] for found in items]
    return pa.array(lists, pa.large_list(pa.large_string()))


def _is_joined_by_hashes(cells: list[str]) -> bool:
    """Whether something between the hashes of one cell is the whole of another."""
    return not {part for cell in cells if HASH.search(cell) for part in HASH.split(cell)}.isdisjoint(cells)


def _refuse_indicators(labels: pa.Array, lengths: np.ndarray) -> None:
    """A list such as [0, 1, 0] would be read as the two labels 0 and 1."""
    is_mark = pc.is_in(pc.utf8_lower(without_zeros(labels)), pa.array(INDICATORS, labels.type))
    if lengths.max(initial=0) > 2 and pc.all(is_mark).as_py():
        raise BadRow(int(lengths.argmax()), "there is a 0 or 1 for each label. List the names of the row's own labels.")
