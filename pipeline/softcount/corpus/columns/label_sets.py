"""The column of labels, where a row may have any number of them."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from softcount.corpus.columns.column import BadRow, strings
from softcount.corpus.columns.labels import Label, without_zeros
from softcount.models.sequences import offsets_of

NO_LABELS = "[]"
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
WRITTEN_LIST = re.compile(rf"[\[({{](?:\s*(?:{QUOTED})\s*,?)+\s*[\])}}]")  # as Python or NumPy prints one
INDICATORS = ("0", "1", "false", "true")


@dataclass(frozen=True)
class LabelSet(Label):
    """A list of labels, each read as `Label` reads one. Null is an unlabelled row, and an empty list has no labels.

    A cell of text is a list written out, such as `["a", "b"]` or `[]`, or else labels with the separator between them.
    An empty cell is null.
    """

    separator: str | None = None  # None is a comma, with a refusal of cells that seem to have another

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
        for at, cell in enumerate(distinct.dictionary.to_pylist()):
            try:
                lists.append(None if not cell or cell in self.missing else self._labels_in(cell))
            except ValueError as error:
                raise BadRow(pc.index(distinct.indices, at).as_py(), str(error)) from None
        return pa.array(lists, pa.large_list(pa.large_string())).take(distinct.indices)

    def _labels_in(self, cell: str) -> list[str]:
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
        if self.separator is None and (other := re.search(r"[;|\n，；、]", cell)):
            raise ValueError(
                f"the labels {cell[:80]!r} are cut at commas. If {other[0]!r} parts them, give it as "
                "--label-separator. If it is part of a label, give --label-separator ','."
            )
        is_bracketed = re.fullmatch(r"\[[^\[\]]*\]", cell)
        return (cell[1:-1] if is_bracketed else cell).split(self.separator or ",")


def _refuse_indicators(labels: pa.Array, lengths: np.ndarray) -> None:
    """A list such as [0, 1, 0] would be read as the two labels 0 and 1."""
    is_mark = pc.is_in(pc.utf8_lower(without_zeros(labels)), pa.array(INDICATORS, labels.type))
    if lengths.max(initial=0) > 2 and pc.all(is_mark).as_py():
        raise BadRow(int(lengths.argmax()), "there is a 0 or 1 for each label. List the names of the row's own labels.")
